"""What a tracker says about one frame."""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np

from skyfollow.box import Box


class State(str, Enum):
    TRACKING = "tracking"  # the box is on the target
    OCCLUDED = "occluded"  # the target vanished a moment ago, and the box is where it should be
    LOST = "lost"  # the whole frame is being searched

    def __str__(self) -> str:
        return self.value


class Candidate(NamedTuple):
    """Something that was considered and lost."""

    box: Box
    match: float  # the matcher's score, 0 to 1
    likeness: float | None  # the cosine of its identity with the target's; None where it was not computed
    reason: str


class Look(NamedTuple):
    """A part of the frame that was searched."""

    area: Box
    heat: np.ndarray  # [H,W], 0 to 1: the classification map, which spans `span`
    span: Box


@dataclass(frozen=True, slots=True)
class Result:
    box: Box  # always a finite best guess, also when the target is not found
    score: float  # 0 to 1: how likely it is that the box is on the target
    state: State
    velocity: tuple[float, float] = (0.0, 0.0)  # of the box in the picture: pixels a second, rightward and downward
    candidates: tuple[Candidate, ...] = ()
    looks: tuple[Look, ...] = field(default=(), compare=False, repr=False)

    @property
    def found(self) -> bool:
        return self.state is State.TRACKING
