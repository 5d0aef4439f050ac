"""How much speaks for each sighting being the target."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from skyfollow.box import Box
from skyfollow.tracking.result import Candidate
from skyfollow.tracking.rule import Sighting
from skyfollow.tracking.rules.evidence.memory import NO_CLUTTER, Memory
from skyfollow.tracking.rules.evidence.settings import Settings

SAME_THING = 0.4  # IoU above which two crops saw one object
FREE_CHANGE = 0.3  # in log width plus log height: what a box may change by at no cost


class Weighed(NamedTuple):
    odds: float  # all the evidence
    looks: float  # the part of it that does not depend on place or shape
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


def match_odds(settings: Settings, match: float) -> float:
    match = min(match, 0.95)
    return settings.match_weight * math.log(match / (1 - match))


def weigh(settings: Settings, memory: Memory, seen: Sequence[Sighting]) -> list[Weighed]:
    """Each distinct object, likeliest first."""
    ranked: list[Weighed] = []
    for weighed in sorted((_weigh(settings, memory, sighting) for sighting in seen), key=lambda w: -w.odds):
        if all(weighed.box.iou(other.box) < SAME_THING for other in ranked):
            ranked.append(weighed)
    return ranked


def _weigh(settings: Settings, memory: Memory, sighting: Sighting) -> Weighed:
    motion, box = memory.motion, sighting.box
    looks, likeness, rivalry = match_odds(settings, sighting.match), None, 0.0
    if sighting.identity is not None and settings.identity:
        likeness, rival = memory.appearance.compare(sighting.identity)
        rivalry = settings.rival_weight * max(rival - likeness + settings.rival_margin, 0)
        weight = settings.likeness_weight + settings.sudden_weight / (1 + 0.15 * memory.missed)
        looks += weight * (likeness - memory.usual_likeness) - rivalry

    spread = motion.spread(settings.spread, settings.growth)
    near = settings.near - math.log(spread / motion.spread(settings.spread, 0))  # a wider guess is a weaker one
    near -= settings.falloff * math.log1p((motion.distance(box) / spread) ** 2)
    far = settings.far - settings.clutter_weight * (memory.clutter - NO_CLUTTER) - 3 / (1 + memory.missed)
    change = abs(math.log(box.w / motion.box.w)) + abs(math.log(box.h / motion.box.h))
    misshapen = settings.shape_weight * max(change - FREE_CHANGE, 0) / (1 + 0.1 * memory.missed)
    is_neighbour = settings.identity and memory.is_neighbour(box)
    odds = looks + max(near, far) - misshapen - settings.neighbour_cost * is_neighbour

    if is_neighbour or rivalry > 1:
        reason = "known look-alike"
    else:
        reason = "less alike" if looks < 0 else "wrong size" if misshapen > 1 else "too far"
    return Weighed(odds, looks, likeness, reason, is_neighbour, sighting)
