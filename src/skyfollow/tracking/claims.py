"""No two targets are found on one object."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from skyfollow.box import Box
from skyfollow.tracking.result import Candidate, Result, State

SAME_OBJECT = 0.6  # IoU above which two targets' boxes are on one object


def is_taken(box: Box, taken: Iterable[Box], overlap: float = SAME_OBJECT) -> bool:
    return any(box.iou(other) > overlap for other in taken)


def conceding(result: Result, matches: Iterable[tuple[Box, float]]) -> Result:
    """The result, with these boxes and their scores as candidates that went to another target."""
    others = (Candidate(box, match, None, "another target") for box, match in matches)
    return replace(result, candidates=(*result.candidates, *others))


def joined(forward: Mapping[int, Result], backward: Mapping[int, Result]) -> dict[int, Result]:
    """One frame's results from both directions, by id. An object that both claim stays with the forward track."""
    results, taken = dict(forward), [result.box for result in forward.values() if result.found]
    for number, result in backward.items():
        if result.found and is_taken(result.box, taken):
            result = conceding(replace(result, score=0.0, state=State.LOST), [(result.box, result.score)])
        results.setdefault(number, result)
    return dict(sorted(results.items()))
