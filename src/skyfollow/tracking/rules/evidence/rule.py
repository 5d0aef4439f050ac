"""The rule's decisions: found or not, and which."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skyfollow.box import Box
from skyfollow.runtime.crops import Crop
from skyfollow.runtime.model import Model, Response
from skyfollow.tracking.appearance import Appearance
from skyfollow.tracking.frame import Frame
from skyfollow.tracking.glance import for_glancing, glance
from skyfollow.tracking.motion import Motion
from skyfollow.tracking.peaks import peaks
from skyfollow.tracking.result import Result, State
from skyfollow.tracking.rule import Rule, Sighting, Track, describe
from skyfollow.tracking.rules.evidence import looking
from skyfollow.tracking.rules.evidence.lead import Lead, follow_lead
from skyfollow.tracking.rules.evidence.learning import learn_rivals, learn_target
from skyfollow.tracking.rules.evidence.memory import NEIGHBOUR_LIFE, Memory
from skyfollow.tracking.rules.evidence.settings import Settings
from skyfollow.tracking.rules.evidence.weighing import Weighed, weigh

LEAST_MATCH, MOST_PEAKS = 0.1, 4
APART = 0.05  # IoU under which a sighting is another object, not a part of the target


@dataclass(frozen=True)
class EvidenceRule(Settings, Rule[Memory]):
    def sides(self, model: Model) -> list[int]:
        return [model.crop.side, self.crowd_side, self.wide_side, self.sweep_side]

    def start(self, model: Model, frame: Frame, box: Box, known: Memory | None) -> tuple[np.ndarray, Memory]:
        template, crop = model.template(frame.pixels, box), model.crop.around(box, self.wide_side)
        (around,) = model.search(frame.pixels, [crop], [template])
        target = describe(model, frame, [Sighting(box, 1.0, around)])[0]._replace(template=template)
        appearance = known.appearance.corrected(target) if known else Appearance.of(target)
        memory = Memory(appearance, Motion.at(frame, box), frame.glimpse(box))
        memory, crops = looking.sweep(self, memory, model.crop, frame, self.first_survey, [crop])
        for response in [around, *model.search(frame.pixels, crops, [template] * len(crops))]:
            if others := [s for s in peaks(response, LEAST_MATCH, MOST_PEAKS) if s.box.iou(box) < APART]:
                memory = learn_rivals(self, memory, describe(model, frame, others))
        return template, memory

    def predict(self, track: Track[Memory], frame: Frame) -> Track[Memory]:
        memory = track.memory
        if memory.motion.size != frame.size:
            memory = memory._replace(motion=Motion.at(frame, track.result.box), neighbours=(), lead=None, steady=None)
        motion, is_frozen = memory.motion.advanced(frame, track.clock), _is_frozen(memory, frame)
        if is_frozen:
            motion = replace(motion, box=motion.held, step=(0.0, 0.0))
        return track.remembering(memory.moved(motion, is_frozen))

    def glance(self, model: Model, track: Track[Memory], frame: Frame) -> Sighting | None:
        memory = track.memory
        if not memory.steady or memory.age % self.search_every == 0 or memory.is_frozen or memory.is_watchful:
            return None
        return glance(memory.steady, frame, memory.motion.box, model.crop, self.most_change)

    def plan(self, model: Model, track: Track[Memory], frame: Frame) -> list[Crop]:
        return looking.first_look(self, track.memory, model.crop)

    def replan(
        self, model: Model, track: Track[Memory], frame: Frame, seen: Sequence[Sighting]
    ) -> tuple[Track[Memory], list[Crop]]:
        memory, crops = looking.second_look(self, track.memory, model.crop, frame, seen)
        return track.remembering(memory), crops

    def propose(self, model: Model, track: Track[Memory], response: Response) -> list[Sighting]:
        memory, found = track.memory, peaks(response, LEAST_MATCH, MOST_PEAKS)
        if not memory.is_frozen:
            return found
        # The target is where it was. The matcher's small bias would add up, or it may make nothing of an odd box.
        held = memory.motion.held
        others = [sighting for sighting in found if sighting.box.iou(held) < APART]
        is_first_look = response.crop == model.crop.around(held, response.crop.side)
        return [Sighting(held, memory.last_match, response), *others] if is_first_look else others

    def wants_description(self, track: Track[Memory], seen: Sequence[Sighting]) -> bool:
        memory, best = track.memory, seen[0]
        is_plain = len(seen) == 1 and best.match > 0.9 * memory.usual_match and best.box.iou(memory.motion.box) > 0.4
        return not is_plain or memory.age % self.learn_every == 0 or bool(memory.missed or memory.probation)

    def commit(self, track: Track[Memory], frame: Frame, seen: Sequence[Sighting]) -> Track[Memory]:
        memory = track.memory
        ranked = weigh(self, memory, seen)
        best = ranked[0] if ranked else None
        is_suspect = memory.probation or memory.doubted >= self.keep_for or (best and best.is_neighbour)
        least = 0 if is_suspect else self.keep
        if best and best.is_neighbour and best.box.iou(memory.motion.box) < APART:  # one frame is too little for that
            least = self.sure
        if best and best.odds > least and memory.missed < 2 and memory.motion.distance(best.box) < best.box.side:
            return self._keep(track, frame, best, ranked)
        lead = follow_lead(memory.lead, best.box, best.odds, best.place) if best and best.odds > self.lead else None
        if best and lead and best.odds > 0 and self._is_confirmed(lead, memory):
            return self._found(track, frame, best, ranked, self._on_probation(memory, lead))
        return self._missed(track, frame, lead, ranked)

    def reject(self, track: Track[Memory], frame: Frame, seen: Sequence[Sighting]) -> Track[Memory]:
        memory = track.memory
        appearance = memory.appearance.without([s.identity for s in seen if s.identity is not None])
        memory = learn_rivals(self, self._long_gone(memory._replace(appearance=appearance)), seen)
        track = replace(track, template=appearance.template(self.recent_share), memory=memory)
        return self._missed(track, frame, None, [])

    def views(self, memory: Memory) -> list[np.ndarray]:
        return list(memory.appearance.pictures)

    def _is_confirmed(self, lead: Lead, memory: Memory) -> bool:
        needed = self.confirm * (1 + memory.crowding) / (2 if lead.odds > self.sure else 1)
        return lead.odds > 0 and lead.frames >= needed

    def _on_probation(self, memory: Memory, lead: Lead) -> Memory:
        credit = max(lead.place, 0) + self.credit
        return memory._replace(probation=self.probation, credit=credit, lead=None, is_broken=True)

    def _long_gone(self, memory: Memory) -> Memory:
        motion = replace(memory.motion, unseen=max(memory.motion.unseen, self.lost_after))
        return memory._replace(motion=motion, missed=max(memory.missed, self.lost_after), probation=0)

    def _keep(self, track: Track[Memory], frame: Frame, chosen: Weighed, ranked: list[Weighed]) -> Track[Memory]:
        """Stay with the object in hand, unless another has looked clearly more like the target for a few frames."""
        memory = track.memory
        others = [w for w in ranked if w.box.iou(chosen.box) < APART]
        rival = max(others, key=lambda w: w.looks, default=None)
        needed = max(chosen.looks, -1) + self.challenge * (1 if memory.probation else 2)
        margin = rival.looks - needed if rival else -math.inf
        lead = None
        if rival and margin > -self.challenge:
            lead = follow_lead(memory.lead, rival.box, margin, rival.place)
        if rival and lead and self._is_confirmed(lead, memory):
            memory = self._on_probation(memory, lead)._replace(neighbours=())
            return self._found(track, frame, rival._replace(odds=self.sure), ranked, memory)
        if lead and lead.frames > 3 * self.confirm:
            lead = None
        is_on_trial = memory.probation and chosen.looks < memory.usual_looks - self.challenge
        if chosen.odds > 0 and not lead and not is_on_trial:
            rivals = [w.sighting for w in others if chosen.odds > self.sure]
            if memory.is_broken:  # after a wrong find, the target itself would be learnt as a look-alike for good
                rivals = [s for s in rivals if not memory.appearance.is_nearer_first(s, chosen.sighting)]
            memory = learn_target(self, learn_rivals(self, memory, rivals), chosen)
        probation, credit = max(memory.probation - 1, 0), memory.credit + self.credit_rate
        return self._found(track, frame, chosen, ranked, memory._replace(probation=probation, credit=credit, lead=lead))

    def _found(
        self, track: Track[Memory], frame: Frame, chosen: Weighed, ranked: list[Weighed], memory: Memory
    ) -> Track[Memory]:
        old, new = memory.motion.box if memory.missed else memory.motion.held, chosen.box
        rate = 0.8 if memory.missed > 1 else self.size_rate * min(chosen.sighting.match / 0.7, 1)
        box = frame.confine(Box.around(*new.centre, old.w + rate * (new.w - old.w), old.h + rate * (new.h - old.h)))
        motion = memory.motion.seen_at(box, frame, track.clock)
        is_same = memory.appearance.recent is track.memory.appearance.recent
        template = track.template if is_same else memory.appearance.template(self.recent_share)
        others = tuple(w.candidate for w in ranked if w.sighting is not chosen.sighting)
        state = State.TRACKING if chosen.odds > 0 else State.OCCLUDED
        result = Result(box, _score(chosen.odds, self.found_calibration), state, motion.velocity, others)
        memory = memory._replace(
            motion=motion,
            glimpse=frame.glimpse(box),
            last_match=chosen.sighting.match,
            steady=for_glancing(chosen.sighting) if chosen.odds > self.sure and self.search_every > 1 else None,
            age=memory.age + 1,
            missed=0,
            doubted=0 if result.found else memory.doubted + 1,
        )
        return Track(result, template, track.clock, track.frame_size, memory)

    def _missed(self, track: Track[Memory], frame: Frame, lead: Lead | None, ranked: list[Weighed]) -> Track[Memory]:
        memory = track.memory._replace(motion=track.memory.motion.over_ground(frame))
        motion = memory.motion
        # What is seen too far away, too soon, is something else, and so is what continues a known look-alike.
        reach = motion.spread(1.1, 2 * self.growth) if motion.unseen < 4 else math.inf
        unclaimed = ranked[1:] if lead and not lead.is_new else ranked
        others = [w for w in unclaimed if w.is_neighbour or motion.distance(w.box) > reach]
        memory = learn_rivals(self, memory, [w.sighting for w in others if w.looks < memory.usual_looks - 1])
        if lead and memory.missed > NEIGHBOUR_LIFE and ranked[0].is_neighbour and ranked[0].odds < 0:
            memory = memory.with_neighbours([lead.box])  # being watched as a lead must not let it be forgotten
        sweep = memory.sweep if memory.missed else None
        memory = memory._replace(missed=memory.missed + 1, lead=lead, sweep=sweep)
        if memory.probation and memory.missed > 1:  # the find did not hold, so its place says little
            memory = self._long_gone(memory)
        box = frame.confine(lead.box) if lead and lead.odds > self.lead / 2 else motion.box
        state = State.OCCLUDED if memory.missed < self.lost_after else State.LOST
        score = _score(lead.odds if lead else -2 * self.sure, self.missed_calibration)
        candidates = tuple(w.candidate._replace(reason="not confirmed") if w.odds > 0 else w.candidate for w in ranked)
        return replace(track, result=Result(box, score, state, (0.0, 0.0), candidates), memory=memory)


def _is_frozen(memory: Memory, frame: Frame) -> bool:
    """A blank picture, whose few values are one colour's, does not count."""
    return not memory.missed and frame.glimpse(memory.motion.held) == memory.glimpse and len(set(memory.glimpse)) > 4


def _score(odds: float, calibration: tuple[float, float]) -> float:
    return 0.5 + 0.5 * math.tanh((calibration[0] * odds + calibration[1]) / 2)
