"""What the rule carries from frame to frame."""

from typing import NamedTuple

from skyfollow.box import Box
from skyfollow.tracking.appearance import Appearance
from skyfollow.tracking.motion import Motion
from skyfollow.tracking.rule import Sighting
from skyfollow.tracking.rules.evidence.lead import Lead
from skyfollow.tracking.sweep import Sweep

MOST_NEIGHBOURS = 8
NEIGHBOUR_LIFE = 4  # frames for which one is kept without being seen
CLOSE = 0.8  # target sizes: the usual crop does not show what is farther, so not seeing it says nothing
FAR_LIFE = 30  # frames for which such a one is kept
NO_CLUTTER = -3.0  # log odds


class Neighbour(NamedTuple):
    """A look-alike near the target, followed by its position."""

    box: Box
    unseen: int = 0

    def is_current(self, target: Box) -> bool:
        return self.unseen <= (FAR_LIFE if self.box.distance(target) > CLOSE * target.side else NEIGHBOUR_LIFE)


class Memory(NamedTuple):
    appearance: Appearance
    motion: Motion
    glimpse: bytes  # of the box in which the target was last seen
    last_match: float = 1.0  # the matcher's score there
    steady: Sighting | None = None  # the last frame's, if it left no doubt
    is_frozen: bool = False  # whether this frame shows the same there
    clutter: float = NO_CLUTTER  # what the best look-alike has lately earned by its looks
    usual_match: float = 0.8
    usual_likeness: float = 0.85
    usual_looks: float = 2.0
    age: int = 0  # frames on the target
    missed: int = 0  # frames in a row without it
    doubted: int = 0  # frames in a row on it with weak evidence
    probation: int = 0  # frames left before a find is taken as settled
    credit: float = 0.0  # until then, the most that its place may count for
    is_broken: bool = False  # whether the target was ever found again, so that the object in hand may be another
    neighbours: tuple[Neighbour, ...] = ()
    lead: Lead | None = None
    sweep: Sweep | None = None

    @property
    def crowding(self) -> float:
        """From 0 in a scene without look-alikes to 1 where one could pass for the target."""
        return min(max(self.clutter / 2.5, 0), 1)

    @property
    def sees_neighbour(self) -> bool:
        return any(neighbour.unseen <= NEIGHBOUR_LIFE for neighbour in self.neighbours)

    @property
    def is_watchful(self) -> bool:
        return bool(self.missed or self.probation or self.lead) or self.sees_neighbour

    def moved(self, motion: Motion, is_frozen: bool) -> "Memory":
        """In a new frame: what is near the target is taken to move with it."""
        if not self.neighbours and not self.lead:
            return self._replace(motion=motion, is_frozen=is_frozen)
        kept = (Neighbour(box.moved(*motion.step), unseen + 1) for box, unseen in self.neighbours)
        neighbours = tuple(neighbour for neighbour in kept if neighbour.is_current(motion.box))
        lead = self.lead and self.lead.moved(motion.step)
        return self._replace(motion=motion, is_frozen=is_frozen, neighbours=neighbours, lead=lead)

    def is_neighbour(self, box: Box) -> bool:
        reach = min(0.6 * box.side, self.motion.distance(box))
        return any(box.distance(neighbour.box) < reach for neighbour in self.neighbours)

    def with_neighbours(self, boxes: list[Box]) -> "Memory":
        unseen = [old for old in self.neighbours if all(old.box.distance(box) > 0.6 * box.side for box in boxes)]
        return self._replace(neighbours=(*map(Neighbour, boxes), *unseen)[:MOST_NEIGHBOURS])
