"""The one tracking loop: plan, infer, commit, for any number of targets in a frame."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from skyfollow.box import Box
from skyfollow.runtime.crops import Crop
from skyfollow.runtime.model import STRIDE, Model, Response
from skyfollow.tracking.claims import SAME_OBJECT, conceding, is_taken
from skyfollow.tracking.clock import Clock
from skyfollow.tracking.frame import Frame
from skyfollow.tracking.inputs import MOST_TARGETS, checked_box, checked_time
from skyfollow.tracking.result import Look, Result, State
from skyfollow.tracking.rule import Rule, Sighting, Track, describe
from skyfollow.tracking.rules import make_rule


class Loop:
    """Maps tracks and a frame to new tracks. It keeps nothing between calls."""

    def __init__(self, model: Model, rule: Rule | None = None) -> None:
        self.model, self.rule = model, rule or make_rule(model.rule)
        model.prepare(self.rule.sides(model))

    def start(
        self, pixels: np.ndarray, box: Iterable[float], time: float | None = None, known: Track | None = None
    ) -> Track:
        """A track of the target in `box`. With `known`, it corrects that track and keeps its memory."""
        frame = Frame(pixels)
        box = checked_box(box, frame.pixels)
        template, memory = self.rule.start(self.model, frame, box, known and known.memory)
        clock = Clock(checked_time(time), known.clock.interval if known else None)
        return Track(Result(box, 1.0, State.TRACKING), template, clock, frame.size, memory)

    def advance(self, tracks: Sequence[Track], pixels: np.ndarray, time: float | None = None) -> list[Track]:
        """Each track after this frame. No two of them are found on one object."""
        if len(tracks) > MOST_TARGETS:
            raise ValueError(f"{len(tracks)} targets are more than the limit of {MOST_TARGETS}")
        frame = Frame(pixels)
        tracks, responses, seen = self._look(tracks, frame, checked_time(time), may_glance=True)
        chosen = [self.rule.commit(track, frame, found) for track, found in zip(tracks, seen, strict=True)]
        if len(tracks) > 1:
            self._separate(tracks, frame, seen, chosen)
        return [_with_looks(track, looked) for track, looked in zip(chosen, responses, strict=True)]

    def absent(self, track: Track, pixels: np.ndarray, time: float | None = None) -> Track:
        """The track after a frame that a person says the target is not in. What looks like it there is a look-alike."""
        frame = Frame(pixels)
        (track,), (responses,), _ = self._look([track], frame, checked_time(time), may_glance=False)
        proposed = (self.rule.propose(self.model, track, response) for response in responses)
        seen = [sighting for found in proposed if found for sighting in describe(self.model, frame, found)]
        return _with_looks(self.rule.reject(track, frame, seen), responses)

    def _look(
        self, tracks: Sequence[Track], frame: Frame, time: float | None, may_glance: bool
    ) -> tuple[list[Track], list[list[Response]], list[list[Sighting]]]:
        """Plan and infer, and once more for the tracks that the first look left in doubt."""
        model, rule = self.model, self.rule
        tracks = [rule.predict(_arrive(track, frame, time), frame) for track in tracks]
        seen = [[found] if may_glance and (found := rule.glance(model, track, frame)) else [] for track in tracks]
        responses = [[sighting.response for sighting in found] for found in seen]
        plans = [[] if found else rule.plan(model, track, frame) for track, found in zip(tracks, seen, strict=True)]
        self._infer(tracks, frame, plans, responses, seen)
        replanned = [rule.replan(model, track, frame, found) for track, found in zip(tracks, seen, strict=True)]
        tracks = [track for track, _ in replanned]
        self._infer(tracks, frame, [crops for _, crops in replanned], responses, seen)
        return tracks, responses, seen

    def _infer(
        self,
        tracks: Sequence[Track],
        frame: Frame,
        plans: list[list[Crop]],
        responses: list[list[Response]],
        seen: list[list[Sighting]],
    ) -> None:
        """Search all planned crops at once, and add to each track's `responses` and `seen`."""
        owners = [index for index, crops in enumerate(plans) for _ in crops]
        if not owners:
            return
        crops, templates = [crop for plan in plans for crop in plan], [tracks[index].template for index in owners]
        answers = list(zip(owners, self.model.search(frame.pixels, crops, templates), strict=True))
        proposals = [self.rule.propose(self.model, tracks[index], response) for index, response in answers]
        for (index, response), found in zip(answers, proposals, strict=True):  # each stage's code stays in the cache
            if found and self.rule.wants_description(tracks[index], found):
                found = describe(self.model, frame, found)
            responses[index].append(response)
            seen[index] += found

    def _separate(self, tracks: Sequence[Track], frame: Frame, seen: list[list[Sighting]], chosen: list[Track]) -> None:
        """Where two tracks chose one object, the one that was there already, or is surer, keeps it."""
        claims = [(old.result.found, new.result.score) for old, new in zip(tracks, chosen, strict=True)]
        taken: list[Box] = []
        for index in sorted(range(len(tracks)), key=claims.__getitem__, reverse=True):
            if chosen[index].result.found and is_taken(chosen[index].result.box, taken):
                chosen[index] = self._choose_again(tracks[index], frame, seen[index], taken)
            if chosen[index].result.found:
                taken.append(chosen[index].result.box)

    def _choose_again(self, track: Track, frame: Frame, seen: list[Sighting], taken: list[Box]) -> Track:
        free, held = list[Sighting](), list[Sighting]()
        for sighting in seen:  # by a stricter measure, since a rule's box is not quite its sighting's
            (held if is_taken(sighting.box, taken, 0.8 * SAME_OBJECT) else free).append(sighting)
        again = self.rule.commit(track, frame, free)
        if again.result.found and is_taken(again.result.box, taken):
            again = self.rule.commit(track, frame, [])
        return replace(again, result=conceding(again.result, [(s.box, s.match) for s in held]))


def _arrive(track: Track, frame: Frame, time: float | None) -> Track:
    """The track at the new frame's time and size."""
    result = track.result
    if frame.size != track.frame_size:
        x, y = (new / old for new, old in zip(frame.size, track.frame_size, strict=True))
        velocity = result.velocity[0] * x, result.velocity[1] * y
        result = replace(result, box=frame.confine(result.box.scaled(x, y)), velocity=velocity)
    return Track(result, track.template, track.clock.tick(time), frame.size, track.memory)


def _with_looks(track: Track, responses: list[Response]) -> Track:
    looks = []
    for crop, _, scores, _, _ in responses:
        span = len(scores) * STRIDE / crop.scale  # the cells lie around the crop's centre
        heat = scores[..., 0] if scores.shape[2] == 1 else scores.max(2)
        looks.append(Look(crop.area, heat, Box.around(crop.x, crop.y, span, span)))
    r = track.result
    result = Result(r.box, r.score, r.state, r.velocity, r.candidates, tuple(looks))
    return Track(result, track.template, track.clock, track.frame_size, track.memory)
