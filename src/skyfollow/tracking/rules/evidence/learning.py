"""What a frame teaches about the target and about the things that are not it."""

from collections.abc import Sequence

from skyfollow.tracking.rule import Sighting
from skyfollow.tracking.rules.evidence.memory import NO_CLUTTER, Memory
from skyfollow.tracking.rules.evidence.settings import Settings
from skyfollow.tracking.rules.evidence.weighing import Weighed, clutter_odds

USUAL_RATE = 0.1  # the newest frame's share of what is usual for the target
CLUTTER_FADE = 0.01  # log odds a frame
NEIGHBOUR_MATCH = 0.25  # the least matcher score of a look-alike that is followed
NEIGHBOUR_REACH = 2.5  # target sizes


def learn_target(settings: Settings, memory: Memory, chosen: Weighed) -> Memory:
    target, appearance, likeness = chosen.sighting, memory.appearance, memory.usual_likeness
    is_clear = chosen.odds > settings.learn_odds and target.match > settings.learn_match * memory.usual_match
    is_due = memory.age % settings.learn_every == 0 and target.identity is not None
    if is_clear and is_due and not memory.motion.is_shrunken(target.box):
        appearance = appearance.blended(target, settings.learning_rate)
    if chosen.likeness is not None:
        likeness += 2 * USUAL_RATE * (chosen.likeness - likeness)
    return memory._replace(
        appearance=appearance,
        clutter=max(memory.clutter - CLUTTER_FADE, NO_CLUTTER),
        usual_match=memory.usual_match + USUAL_RATE * (target.match - memory.usual_match),
        usual_likeness=likeness,
        usual_looks=memory.usual_looks + USUAL_RATE * (chosen.looks - memory.usual_looks),
    )


def learn_rivals(settings: Settings, memory: Memory, others: Sequence[Sighting]) -> Memory:
    """`others` cannot be the target."""
    if not others or not settings.identity:
        return memory
    box = memory.motion.box
    beside = [s.box for s in others if s.match > NEIGHBOUR_MATCH and s.box.distance(box) < NEIGHBOUR_REACH * box.side]
    return memory.with_neighbours(beside)._replace(
        appearance=memory.appearance.with_rivals([s.identity for s in others if s.identity is not None]),
        clutter=max(memory.clutter, *(clutter_odds(settings, memory, s) for s in others)),
    )
