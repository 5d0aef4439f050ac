"""How much speaks for each sighting being the target."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from skyfollow.box import Box
from skyfollow.tracking.result import Candidate
from skyfollow.tracking.rule import Sighting
from skyfollow.tracking.rules.evidence.lead import REACH
from skyfollow.tracking.rules.evidence.memory import Memory
from skyfollow.tracking.rules.evidence.settings import Settings

SAME_THING = 0.4  # IoU above which two crops saw one object
IDENTITY_NOISE = 0.03  # a cosine distance that means nothing
UNRELATED = 0.3  # the cosine of two things that have nothing in common
LEAD_FADE = 0.15  # log odds a frame
FREE_CHANGE = 0.3  # in log width plus log height: what a box may change by at no cost


class Weighed(NamedTuple):
    odds: float  # all the evidence
    looks: float  # the part of it that does not depend on place or shape
    place: float
    likeness: float | None
    reason: str  # why it loses, if it does
    is_neighbour: bool
    sighting: Sighting

    @property
    def box(self) -> Box:
        return self.sighting.box

    @property
    def candidate(self) -> Candidate:
        return Candidate(self.box, self.sighting.match, self.likeness, self.reason)


def _match_odds(settings: Settings, match: float) -> float:
    match = min(match, 0.95)
    return settings.match_weight * math.log(match / (1 - match))


def weigh(settings: Settings, memory: Memory, seen: Sequence[Sighting]) -> list[Weighed]:
    """Each distinct object, likeliest first."""
    ranked: list[Weighed] = []
    for weighed in sorted((_weigh(settings, memory, sighting) for sighting in seen), key=lambda w: -w.odds):
        if all(weighed.box.iou(other.box) < SAME_THING for other in ranked):
            ranked.append(weighed)
    return ranked


def is_any_sure(settings: Settings, memory: Memory, seen: Sequence[Sighting]) -> bool:
    return any(_weigh(settings, memory, sighting).odds > settings.sure for sighting in seen)


def clutter_odds(settings: Settings, memory: Memory, other: Sighting) -> float:
    """What something that is not the target would earn by its looks, if it were met as a stranger after a loss."""
    likeness = 0.0 if other.identity is None else memory.appearance.compare(other.identity)[0]
    return _match_odds(settings, other.match) - settings.likeness_weight * _farther(likeness, memory.usual_likeness)


def _farther(cosine: float, than: float) -> float:
    """The log ratio of two cosine distances: a small difference says much where the target hardly varies."""
    return math.log((1 + IDENTITY_NOISE - cosine) / (1 + IDENTITY_NOISE - than))


def _weigh(settings: Settings, memory: Memory, sighting: Sighting) -> Weighed:
    motion, box = memory.motion, sighting.box
    looks, likeness, rivalry = _match_odds(settings, sighting.match), None, 0.0
    if sighting.identity is not None and settings.identity:
        likeness, rival = memory.appearance.compare(sighting.identity)
        nearer_rival = _farther(likeness, max(rival, UNRELATED)) + settings.rival_margin
        credit = settings.rival_credit if memory.missed < settings.lost_after else 0
        rivalry = settings.rival_weight * max(nearer_rival, -credit)
        if memory.missed < 2 and box.iou(motion.box) > SAME_THING:
            rivalry *= settings.unbroken_rivalry
        freshness = 1 / (1 + 0.15 * (memory.missed + memory.probation))
        weight = settings.likeness_weight * memory.crowding + settings.sudden_weight * freshness
        looks -= weight * _farther(likeness, memory.usual_likeness) + rivalry

    spread = motion.spread(settings.spread, settings.growth)
    # A wider guess is a weaker one, the more so among look-alikes.
    dilution = (settings.dilution + 1.7 * memory.crowding) * math.log(spread / motion.spread(settings.spread, 0))
    near = settings.near - dilution - settings.falloff * math.log1p((motion.distance(box) / spread) ** 2)
    far = min(settings.far, -memory.clutter) - settings.patience / (2 + motion.unseen)
    change = abs(math.log(box.w / motion.box.w)) + abs(math.log(box.h / motion.box.h))
    misshapen = settings.shape_weight * max(change - FREE_CHANGE, 0) / (1 + 0.3 * memory.missed)
    is_neighbour = settings.identity and memory.is_neighbour(box)
    place, lead = max(near, far), memory.lead
    if lead and memory.missed:
        place = max(place, lead.place - LEAD_FADE - math.log1p((box.distance(lead.box) / box.side / REACH) ** 2))
    if memory.probation:
        place = min(place, memory.credit)
    if memory.probation or memory.missed > 1:  # the repeated edge of a frame can look like anything
        misshapen += 4 * (1 - box.shared_area(Box(0, 0, *motion.size)) / (box.w * box.h))
    odds = looks + place - misshapen - settings.neighbour_cost * is_neighbour

    if is_neighbour or rivalry > 1:
        reason = "known look-alike"
    else:
        reason = "less alike" if looks < 0 else "wrong size" if misshapen > 1 else "too far"
    return Weighed(odds, looks, place, likeness, reason, is_neighbour, sighting)
