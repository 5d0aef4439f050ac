"""SiamReID's rule (section 3.2): among the matcher's candidates, take the nearest in appearance plus position."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from skyfollow.box import Box
from skyfollow.runtime.crops import Crop
from skyfollow.runtime.model import Model, Response
from skyfollow.tracking.appearance import picture_of
from skyfollow.tracking.frame import Frame
from skyfollow.tracking.result import Candidate, Result, State
from skyfollow.tracking.rule import Rule, Sighting, Track, describe
from skyfollow.tracking.rules.published import check_ranges, eased, moved_to

EPSILON = 1e-6  # of eq. 3
MOST_PICTURES = 8


class Dictionary(NamedTuple):
    """The target's saved features. Only their mean is ever used, so their sum stands for all of them."""

    total: np.ndarray  # [D]
    pictures: tuple[np.ndarray, ...]  # of the first and the latest ones, to show
    unsaved: int = 0  # frames tracked since the last one was saved
    lost: int = 0  # frames since the target was seen

    def saving(self, sighting: Sighting) -> "Dictionary":
        pictures = (self.pictures[0], *self.pictures[1:][2 - MOST_PICTURES :], picture_of(sighting))
        return Dictionary(self.total + _identity(sighting), pictures)


@dataclass(frozen=True)
class SiamReidRule(Rule[Dictionary]):
    """The paper gives none of these values."""

    least_match: float = 0.3  # the matcher's score from which a box is a candidate
    most_overlap: float = 0.4  # IoU with a better candidate, above which a box is dropped
    most_candidates: int = 6  # from one crop
    save_gap: int = 10  # tracked frames between saved features
    most_distance: float = 0.5  # 1 − cosine: where the chosen candidate is farther in appearance, the target is lost
    growth: float = 1.15  # of the search area's side, each lost frame
    most_crops: int = 9  # a frame; a search area that needs more is covered over several frames
    size_rate: float = 0.32  # how far the size moves toward a perfect match's, each frame

    def __post_init__(self) -> None:
        check_ranges(self, least_match=(0.0, 1), most_overlap=(0.0, 1), most_distance=(0.0, 2), size_rate=(0.0, 1))
        check_ranges(self, most_candidates=(1, 256), save_gap=(1, math.inf), growth=(1.0, 100), most_crops=(1, 4096))

    def start(self, model: Model, frame: Frame, box: Box, known: Dictionary | None) -> tuple[np.ndarray, Dictionary]:
        template = model.template(frame.pixels, box)
        (response,) = model.search(frame.pixels, [model.crop.around(box)], [template])
        (target,) = describe(model, frame, [Sighting(box, 1.0, response)])
        return template, known.saving(target) if known else Dictionary(_identity(target), (picture_of(target),))

    def plan(self, model: Model, track: Track[Dictionary], frame: Frame) -> list[Crop]:
        """The search area grows as more crops of one size, so that the matcher sees the target at its usual scale."""
        usual, lost = model.crop.around(track.result.box), track.memory.lost
        if not lost:
            return [usual]
        reach = (usual.side - model.crop.unit / 2) / usual.scale  # the span in which one crop finds a centre
        span = reach * math.exp(min(lost * math.log(self.growth), 20))
        xs, ys = (_centres(at, span, reach, limit) for at, limit in zip(usual[:2], frame.size, strict=True))
        count = len(xs) * len(ys)
        turns = (divmod((lost * self.most_crops + n) % count, len(xs)) for n in range(min(count, self.most_crops)))
        return [usual._replace(x=xs[column], y=ys[row]) for row, column in turns]

    def propose(self, model: Model, track: Track[Dictionary], response: Response) -> list[Sighting]:
        scores, corners = response.scores.ravel(), response.boxes.reshape(-1, 4)
        ranking = scores
        if "centreness" in response.extras:  # such a head scores all of an object alike, and boxes its middle best
            ranking = scores * (1 + np.tanh(response.extras["centreness"].ravel() / 2))
        passed, found = np.flatnonzero(scores >= self.least_match), list[Sighting]()
        for index in passed[np.argsort(-ranking[passed], kind="stable")]:
            box = response.crop.to_frame(*corners[index].tolist())
            if min(box.w, box.h) > 0 and all(box.iou(other.box) <= self.most_overlap for other in found):
                found.append(Sighting(box, float(scores[index]), response))
                if len(found) == self.most_candidates:
                    break
        return found

    def commit(self, track: Track[Dictionary], frame: Frame, seen: Sequence[Sighting]) -> Track[Dictionary]:
        memory, before = track.memory, track.result.box
        lost = replace(track, memory=memory._replace(lost=memory.lost + 1), result=Result(before, 0.0, State.LOST))
        if not seen:
            return lost
        mean = memory.total / max(float(np.linalg.norm(memory.total)), EPSILON)
        distances = appearance = 1 - np.stack([_identity(sighting) for sighting in seen]) @ mean  # eq. 1
        if not memory.lost:
            away = np.array([sighting.box.distance(before) for sighting in seen])  # eq. 2
            distances = appearance + (away - away.min()) / (away.max() - away.min() + EPSILON)  # eq. 3
        best = int(distances.argmin())
        is_found = appearance[best] <= self.most_distance
        rejected = tuple(
            Candidate(s.box, s.match, 1 - float(d), "less alike" if d >= appearance[best] else "farther away")
            for index, (s, d) in enumerate(zip(seen, appearance, strict=True))
            if index != best or not is_found
        )
        if not is_found:
            return replace(lost, result=replace(lost.result, candidates=rejected))
        chosen, unsaved = seen[best], memory.unsaved + 1
        memory = memory.saving(chosen) if unsaved >= self.save_gap else memory._replace(unsaved=unsaved, lost=0)
        box = frame.confine(eased(before, chosen.box, self.size_rate * chosen.match))
        result = replace(moved_to(track, box, chosen.match, State.TRACKING), candidates=rejected)
        return replace(track, memory=memory, result=result)

    def views(self, memory: Dictionary) -> list[np.ndarray]:
        return list(memory.pictures)


def _identity(sighting: Sighting) -> np.ndarray:
    if sighting.identity is None:
        raise ValueError("the siamreid rule needs a model with an embedder")
    return sighting.identity


def _centres(at: float, span: float, reach: float, limit: int) -> list[float]:
    """Evenly spaced crops that together reach the part of `span` around `at` that lies in the frame."""
    low, high = max(at - span / 2, 0), min(at + span / 2, limit)
    count = max(math.ceil((high - low) / reach - EPSILON), 1)
    return [low + (n + 0.5) * (high - low) / count for n in range(count)]
