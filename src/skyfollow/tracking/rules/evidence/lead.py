"""Something that may be the target, followed for a few frames before it is believed."""

from typing import NamedTuple

from skyfollow.box import Box
from skyfollow.tracking.motion import Pair

REACH = 1.5  # target sizes: how far a lead may be from where it was expected, while its course is not known
FIRST_RATE, LATER_RATE = 0.8, 0.6  # the share of that error which goes into its step


class Lead(NamedTuple):
    box: Box
    odds: float  # a running mean
    place: float  # the evidence from where it first showed, which it keeps as it moves on
    step: Pair  # pixels a frame: the target's, until its own is known
    frames: int = 1

    @property
    def is_new(self) -> bool:
        return self.frames == 1

    def moved(self, target_step: Pair) -> "Lead":
        step = target_step if self.is_new else self.step
        return self._replace(box=self.box.moved(*step), step=step)


def follow_lead(lead: Lead | None, box: Box, odds: float, place: float) -> Lead:
    """The lead carried on to this box, or a new one if the box is something else."""
    if not lead or lead.box.distance(box) >= box.side * (REACH if lead.is_new else 1):
        return Lead(box, odds, place, (0.0, 0.0))
    rate = FIRST_RATE if lead.is_new else LATER_RATE
    x, y = (lead.step[n] + rate * (box.centre[n] - lead.box.centre[n]) for n in (0, 1))
    return Lead(box, (lead.odds + odds) / 2, place, (x, y), lead.frames + 1)
