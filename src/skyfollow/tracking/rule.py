"""The seam between the loop and the ways of choosing a target: a target's state, and a rule that advances it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from skyfollow.box import Box
from skyfollow.runtime.crops import Crop
from skyfollow.runtime.model import Model, Response
from skyfollow.tracking.clock import Clock
from skyfollow.tracking.frame import Frame
from skyfollow.tracking.result import Result

Memory = TypeVar("Memory")


@dataclass(frozen=True, slots=True)
class Track(Generic[Memory]):
    """All that is known about one target after one frame. A plain value: keep it, and go on from it later."""

    result: Result
    template: np.ndarray
    clock: Clock
    frame_size: tuple[int, int]  # width, height
    memory: Memory  # the rule's own

    def remembering(self, memory: Memory) -> "Track[Memory]":
        return Track(self.result, self.template, self.clock, self.frame_size, memory)


class Sighting(NamedTuple):
    """Something in the frame that may be the target."""

    box: Box
    match: float
    response: Response
    template: np.ndarray | None = None
    identity: np.ndarray | None = None


class Rule(ABC, Generic[Memory]):
    """Settings, as a frozen dataclass, with the decisions that they govern. No method changes its arguments."""

    def sides(self, model: Model) -> list[int]:
        """The sides of the crops that `plan` and `replan` ask for."""
        return [model.crop.side]

    @abstractmethod
    def start(self, model: Model, frame: Frame, box: Box, known: Memory | None) -> tuple[np.ndarray, Memory]:
        """The template and memory of a target at `box`. A correction passes what was `known` before."""

    def predict(self, track: Track[Memory], frame: Frame) -> Track[Memory]:
        """Carry the track, whose clock is already at the new frame, to where the target should be."""
        return track

    def glance(self, model: Model, track: Track[Memory], frame: Frame) -> Sighting | None:
        """The target, where it can be told without the network. No crops are then planned."""
        return None

    @abstractmethod
    def plan(self, model: Model, track: Track[Memory], frame: Frame) -> list[Crop]:
        """Where to look."""

    def replan(
        self, model: Model, track: Track[Memory], frame: Frame, seen: Sequence[Sighting]
    ) -> tuple[Track[Memory], list[Crop]]:
        """Where to look once more in the same frame, if the first look left doubt."""
        return track, []

    @abstractmethod
    def propose(self, model: Model, track: Track[Memory], response: Response) -> list[Sighting]:
        """The boxes of one response that deserve a closer look."""

    def wants_description(self, track: Track[Memory], seen: Sequence[Sighting]) -> bool:
        """Whether these sightings need identities and templates."""
        return True

    @abstractmethod
    def commit(self, track: Track[Memory], frame: Frame, seen: Sequence[Sighting]) -> Track[Memory]:
        """Choose among the sightings, or none of them, and learn from the choice."""

    def reject(self, track: Track[Memory], frame: Frame, seen: Sequence[Sighting]) -> Track[Memory]:
        """As `commit`, when a person says that the target is not in this frame."""
        return self.commit(track, frame, [])

    def views(self, memory: Memory) -> list[np.ndarray]:
        """Small BGR pictures of the target as it is remembered."""
        return []


def describe(model: Model, frame: Frame, found: Sequence[Sighting]) -> list[Sighting]:
    """Add what templates and identities the model gives to sightings from one response."""
    parts = model.describe(frame.pixels, found[0].response, [sighting.box for sighting in found])
    templates, identities = ([None] * len(found) if part is None else part for part in parts)
    return [Sighting(*s[:3], t, i) for s, t, i in zip(found, templates, identities, strict=True)]
