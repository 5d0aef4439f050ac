"""Where to look: close by while all is well, wider in doubt, and everywhere once the target is gone."""

from collections.abc import Sequence
from dataclasses import replace

from skyfollow.box import Box
from skyfollow.runtime.crops import Crop, CropRule
from skyfollow.tracking.frame import Frame
from skyfollow.tracking.rule import Sighting
from skyfollow.tracking.rules.evidence.memory import Memory
from skyfollow.tracking.rules.evidence.settings import Settings
from skyfollow.tracking.rules.evidence.weighing import is_any_sure
from skyfollow.tracking.sweep import Sweep


def first_look(settings: Settings, memory: Memory, rule: CropRule) -> list[Crop]:
    motion, missed, lead = memory.motion, memory.missed, memory.lead
    crops = [rule.around(lead.box, settings.wide_side if missed and lead.is_new else None)] if lead else []
    if not missed:
        return [rule.around(motion.box, settings.crowd_side if memory.sees_neighbour else None), *crops]
    if missed < 3 or missed % (2 if missed < settings.lost_after else 4) == 0:
        has_two_places = missed % 4 == 2 and motion.box.distance(motion.held) > motion.box.side
        crops.append(_wide(settings, rule, motion.held if has_two_places else motion.box))
    return crops


def _wide(settings: Settings, rule: CropRule, box: Box) -> Crop:
    zoom = settings.zoom_out
    return rule.around(Box.around(*box.centre, box.w * zoom, box.h * zoom), settings.wide_side)


def second_look(
    settings: Settings, memory: Memory, rule: CropRule, frame: Frame, seen: Sequence[Sighting]
) -> tuple[Memory, list[Crop]]:
    if not memory.missed:
        if not is_any_sure(settings, memory, seen):
            motion = memory.motion.over_ground(frame)
            return memory._replace(motion=motion), [_wide(settings, rule, motion.box)]
        if memory.lead or not (memory.probation or (memory.age + 1) % settings.survey_every == 0):
            return memory, []
    searched = first_look(settings, memory, rule)
    spare = settings.lost_pixels - sum(crop.side**2 for crop in searched)
    return sweep(settings, memory, rule, frame, round(spare / settings.sweep_side**2) if memory.missed else 1, searched)


def sweep(
    settings: Settings, memory: Memory, rule: CropRule, frame: Frame, count: int, searched: Sequence[Crop]
) -> tuple[Memory, list[Crop]]:
    """The next `count` parts of the search of the whole frame."""
    if count < 1:
        return memory, []
    begun = memory.sweep or Sweep.begin(memory.appearance.pictures)
    spread, rule = memory.motion.spread(3, 3 * settings.growth), replace(rule, side=settings.sweep_side)
    advanced, crops = begun.next(frame, memory.motion.box, memory.motion.held, spread, rule, count, searched)
    return memory._replace(sweep=advanced), crops
