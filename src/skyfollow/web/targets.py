"""A target: the marks that a person made, and the stretch of results that runs from each.

A stretch shows only as far as the next mark, and is never rewritten. So a correction hides the results that it
replaces, touches nothing else, and is undone by taking its mark away.
"""

import secrets
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

from skyfollow.box import Box
from skyfollow.media.drawing import LEAST_MATCH
from skyfollow.tracking.result import Candidate, Result, State
from skyfollow.tracking.rule import Track

Kind = Literal["box", "absent", "gone"]  # it is here; it is not in this frame; it is not seen until the next mark
Step = Literal[1, -1]
Rejected = tuple[float, float, float, float, float, str]  # x, y, w, h, match, reason
# x, y, w, h, score, state, velocity (2), the frame's width and height, and the look-alikes of the annotated video
Sample = tuple[float, float, float, float, float, State, float, float, int, int, tuple[Rejected, ...]]
COLOURS = ("#3ddc97", "#4cc3ff", "#ff8fd0", "#ff9f45", "#c6e84f", "#5ee7e7", "#d9b38c", "#9db4ff")
MOST_KEPT = 512  # tracks in a stretch, of some tens of kilobytes each


def sample_of(result: Result, size: tuple[int, int]) -> Sample:
    rejected = tuple((*map(float, (*c.box, c.match)), c.reason) for c in result.candidates if c.match >= LEAST_MATCH)
    numbers = *map(float, (*result.box, result.score)), result.state, *map(float, result.velocity)
    return (*numbers, *size, rejected)  # type: ignore[return-value]


def result_of(sample: Sample) -> Result:
    candidates = tuple(Candidate(Box(*one[:4]), one[4], None, one[5]) for one in sample[10])
    return Result(Box(*sample[:4]), sample[4], sample[5], sample[6:8], candidates)


@dataclass(eq=False)
class Stretch:
    frame: int  # of its mark
    step: Step  # the direction in which it is tracked
    kind: Kind
    box: Box | None = None
    samples: list[Sample | None] = field(default_factory=list)  # from the mark on; None where a frame is damaged
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    is_wanted: bool = False  # whether it is to be tracked as far as it has room
    kept: dict[int, Track] = field(default_factory=dict)  # by distance from the mark, to go on from
    latest: tuple[int, Track] | None = None
    _spacing: int = 16  # frames between kept tracks

    def frame_at(self, offset: int) -> int:
        return self.frame + offset * self.step

    def offset_of(self, frame: int) -> int:
        return (frame - self.frame) * self.step

    @property
    def next_offset(self) -> int:
        """Tracks are not saved, so a stretch from a file goes on by running again from its mark."""
        return self.latest[0] + 1 if self.latest else 0

    def record(self, offset: int, track: Track, result: Result) -> None:
        if offset >= len(self.samples):
            self.samples += [None] * (offset - len(self.samples)) + [sample_of(result, track.frame_size)]
        if offset % self._spacing == 0:
            self.kept[offset] = track
            if len(self.kept) > MOST_KEPT:
                self._spacing *= 2
                self.kept = {at: kept for at, kept in self.kept.items() if at % self._spacing == 0}
        self.latest = offset, track


@dataclass(frozen=True)
class Target:
    """The first box is its origin, with a stretch each way. Every other stretch runs away from the origin."""

    id: int
    name: str  # empty until a person gives one
    colour: str
    origin: int  # frame
    stretches: tuple[Stretch, ...]

    @classmethod
    def begin(cls, id: int, colour: str, frame: int, box: Box) -> "Target":
        return cls(id, "", colour, frame, (Stretch(frame, 1, "box", box), Stretch(frame, -1, "box", box)))

    @property
    def is_corrected(self) -> bool:
        return len(self.stretches) > 2

    @property
    def box(self) -> Box:
        box = self.side(1)[0].box
        assert box is not None
        return box

    def side(self, step: int) -> list[Stretch]:
        """The stretches of one direction, from the origin outward."""
        return sorted((s for s in self.stretches if s.step == step), key=lambda stretch: stretch.frame * step)

    def rooms(self, count: int) -> dict[Stretch, int]:
        """How many frames each stretch has before the next mark, or the end of a video of `count` frames."""
        rooms = {}
        for step, end in ((1, count), (-1, -1)):
            side = self.side(step)
            for stretch, following in zip(side, [*(s.frame for s in side[1:]), end], strict=True):
                rooms[stretch] = stretch.offset_of(following)
        return rooms

    def stretch_at(self, frame: int) -> Stretch:
        return next(s for s in reversed(self.side(1 if frame >= self.origin else -1)) if s.offset_of(frame) >= 0)

    def before(self, stretch: Stretch) -> Stretch | None:
        """The stretch that was tracked up to this one's mark."""
        return next((first for first, second in pairwise(self.side(stretch.step)) if second is stretch), None)

    def marked(self, frame: int, kind: Kind | None, box: Box | None) -> "Target":
        """With this frame's mark set, or taken away if `kind` is None. A target that has results is tracked on."""
        others = tuple(stretch for stretch in self.stretches if stretch.frame != frame)
        if frame == self.origin:
            if kind != "box":
                raise ValueError("this is the target's first box: move it, or delete the target")
            pair = (self.side(step)[0] for step in (1, -1))
            moved = (Stretch(frame, s.step, kind, box, is_wanted=s.is_wanted or bool(s.samples)) for s in pair)
            return replace(self, stretches=(*moved, *others))
        is_tracked = any(stretch.samples for stretch in self.stretches)
        if kind is None:
            return replace(self, stretches=others)
        stretch = Stretch(frame, 1 if frame > self.origin else -1, kind, box, is_wanted=is_tracked)
        return replace(self, stretches=(*others, stretch))

    def afresh(self, step: Step) -> "Target":
        """An uncorrected target, to be tracked anew in one direction."""
        return replace(self, stretches=(Stretch(self.origin, step, "box", self.box, is_wanted=True), *self.side(-step)))
