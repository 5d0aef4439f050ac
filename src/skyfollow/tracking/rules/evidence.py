"""The shipped models' rule: weigh appearance, identity and motion for each candidate, and believe the sum."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from skyfollow.box import Box
from skyfollow.runtime.crops import Crop
from skyfollow.runtime.model import Model, Response
from skyfollow.tracking.appearance import Appearance, picture_of
from skyfollow.tracking.frame import Frame
from skyfollow.tracking.motion import Motion
from skyfollow.tracking.peaks import peaks
from skyfollow.tracking.result import Candidate, Result, State
from skyfollow.tracking.rule import Rule, Sighting, Track, describe
from skyfollow.tracking.sweep import Sweep


class Lead(NamedTuple):
    box: Box
    frames: int
    odds: float


class Memory(NamedTuple):
    appearance: Appearance
    motion: Motion
    usual_match: float = 0.8
    age: int = 0
    missed: int = 0
    lead: Lead | None = None
    sweep: Sweep | None = None
    bias: tuple = (0, 0, 1, 1)
    crowded: int = 0


class Weighed(NamedTuple):
    odds: float
    looks: float
    likeness: float | None
    reason: str
    sighting: Sighting


@dataclass(frozen=True)
class EvidenceRule(Rule[Memory]):
    identity: bool = True
    side: int = 112
    crowd_side: int = 128
    wide_side: int = 160
    recent_share: float = 0.5
    learning_rate: float = 0.25
    learn_every: int = 3
    learn_match: float = 0.5
    size_rate: float = 0.5
    match_weight: float = 2.2
    likeness_weight: float = 5
    rival_weight: float = 15
    rival_margin: float = 0.05
    near: float = 4.5
    far: float = -1
    spread: float = 0.3
    growth: float = 0.1
    falloff: float = 1.5
    dilution: float = 1.0
    shape_weight: float = 2
    sure: float = 3
    lead_odds: float = -2
    survey: int = 8
    survey_every: int = 24
    lost_after: int = 20
    debias: float = 0
    usual_weight: float = 0

    def start(self, model: Model, frame: Frame, box: Box, known: Memory | None) -> tuple[np.ndarray, Memory]:
        template = model.template(frame.pixels, box)
        crop = model.crop.around(box, self.wide_side)
        (response,) = model.search(frame.pixels, [crop], [template])
        (target,) = describe(model, frame, [Sighting(box, 1.0, response)])
        seen = template, target.identity, picture_of(target)
        appearance = known.appearance.corrected(*seen) if known else Appearance.of(*seen)
        sweep, crops = Sweep.begin(appearance.pictures).next(frame, box, 3 * box.side, model.crop, self.survey, [crop])
        bias = (0, 0, 1, 1)
        for r in [response, *model.search(frame.pixels, crops, [template] * len(crops))]:
            found = peaks(r, 0.1, 4)
            if r is response and found and found[0].box.iou(box) > 0.4:
                b, k = found[0].box, self.debias
                bias = (k * (box.centre[0] - b.centre[0]) / b.w, k * (box.centre[1] - b.centre[1]) / b.h, (box.w / b.w) ** k, (box.h / b.h) ** k)
            if others := [s for s in found if s.box.iou(box) < 0.1]:
                appearance = appearance.with_rivals([s.identity for s in describe(model, frame, others)])
        return template, Memory(appearance, Motion.at(frame, box), bias=bias)

    def predict(self, track: Track[Memory], frame: Frame) -> Track[Memory]:
        m = track.memory
        motion = m.motion if m.motion.size == frame.size else Motion.at(frame, track.result.box)
        motion = motion.advanced(frame, track.clock)
        lead = m.lead and m.lead._replace(box=m.lead.box.moved(*motion.shift))
        return replace(track, memory=m._replace(motion=motion, lead=lead))

    def plan(self, model: Model, track: Track[Memory], frame: Frame) -> list[Crop]:
        m = track.memory
        if not m.missed:
            return [model.crop.around(m.motion.box, self.crowd_side if m.crowded else self.side)]
        crops = [model.crop.around(m.lead.box, self.side)] if m.lead else []
        if m.missed < self.lost_after or m.missed % 3 == 0:
            crops.append(model.crop.around(m.motion.box, self.wide_side))
        return crops

    def replan(
        self, model: Model, track: Track[Memory], frame: Frame, seen: Sequence[Sighting]
    ) -> tuple[Track[Memory], list[Crop]]:
        m = track.memory
        if not m.missed:
            if not seen or max(w.odds for w in self._weigh(m, seen)) < self.sure:
                motion = m.motion.over_ground(frame)
                return replace(track, memory=m._replace(motion=motion)), [model.crop.around(motion.box, self.wide_side)]
            if (m.age + 1) % self.survey_every:
                return track, []
            count = 1
        else:
            spent = sum(crop.side**2 for crop in self.plan(model, track, frame))
            count = round(3 - spent / self.side**2) if m.missed > 2 else 0
        if count < 1:
            return track, []
        sweep = m.sweep or Sweep.begin(m.appearance.pictures)
        spread = 3 * m.motion.spread(1, self.growth)
        sweep, crops = sweep.next(frame, m.motion.box, spread, replace(model.crop, side=self.side), count, self.plan(model, track, frame))
        return replace(track, memory=m._replace(sweep=sweep)), crops

    def propose(self, model: Model, track: Track[Memory], response: Response) -> list[Sighting]:
        return peaks(response, 0.1, 4)

    def wants_description(self, track: Track[Memory], seen: Sequence[Sighting]) -> bool:
        m = track.memory
        return bool(len(seen) > 1 or m.missed or m.age % self.learn_every == 0 or seen[0].match < 0.85 * m.usual_match or seen[0].box.iou(m.motion.box) < 0.3)

    def _weigh(self, m: Memory, seen: Sequence[Sighting]) -> list[Weighed]:
        weighed, expected = [], m.motion.box
        spread = m.motion.spread(self.spread, self.growth)
        diluted = self.dilution * math.log(spread / m.motion.spread(self.spread, 0))
        for s in seen:
            match = min(s.match, 0.95)
            looks = self.match_weight * math.log(match / (1 - match)) - self.usual_weight * (m.usual_match - 0.8)
            likeness, rivalry = None, 0.0
            if s.identity is not None and self.identity:
                (likeness,), (rival,) = m.appearance.compare(s.identity[None])
                rivalry = self.rival_weight * max(rival - likeness + self.rival_margin, 0)
                looks += self.likeness_weight * (likeness - 0.88) - rivalry
            place = self.near - diluted - self.falloff * math.log1p((s.box.distance(expected) / spread) ** 2)
            change = abs(math.log(s.box.w / expected.w)) + abs(math.log(s.box.h / expected.h))
            shape = self.shape_weight * max(change - 0.3, 0) / (1 + 0.1 * m.missed)
            reason = "known look-alike" if rivalry > 1 else "too far" if looks > 0 else "less alike"
            weighed.append(Weighed(looks + max(place, self.far) - shape, looks, likeness, reason, s))
        return weighed

    def commit(self, track: Track[Memory], frame: Frame, seen: Sequence[Sighting]) -> Track[Memory]:
        m, ranked = track.memory, []
        for w in sorted(self._weigh(m, seen), key=lambda w: -w.odds):
            if all(w.sighting.box.iou(other.sighting.box) < 0.4 for other in ranked):
                ranked.append(w)
        best = ranked[0] if ranked else None
        others = tuple(Candidate(w.sighting.box, w.sighting.match, w.likeness, w.reason) for w in ranked)
        lead = None
        if best and best.odds > self.lead_odds:
            box = best.sighting.box
            same = m.lead and m.lead.box.distance(box) < box.side
            lead = Lead(box, m.lead.frames + 1, (m.lead.odds + best.odds) / 2) if same else Lead(box, 1, best.odds)
        steady = lead and m.missed < 2 and lead.box.distance(m.motion.box) < lead.box.side
        if not (lead and best.odds > 0 and lead.odds > 0 - 9 * bool(steady) and (steady or lead.frames >= (2 if lead.odds > self.sure else 4))):
            sweep = m.sweep if m.missed else None
            m = m._replace(missed=m.missed + 1, lead=lead, motion=m.motion.over_ground(frame), sweep=sweep)
            state = State.OCCLUDED if m.missed < self.lost_after else State.LOST
            box = frame.confine(lead.box) if lead and lead.odds > -1 else m.motion.box
            return replace(track, memory=m, result=Result(box, 0.1, state, (0.0, 0.0), others))
        s = best.sighting
        b = Box.around(s.box.centre[0] + m.bias[0] * s.box.w, s.box.centre[1] + m.bias[1] * s.box.h, s.box.w * m.bias[2], s.box.h * m.bias[3])
        rate = self.size_rate * min(s.match / 0.7, 1) if steady else 0.8
        size = (old + rate * (new - old) for old, new in zip(m.motion.box[2:], b[2:], strict=True))
        box = frame.confine(Box.around(*b.centre, *size))
        motion = m.motion.seen_at(box, frame, track.clock)
        appearance, template = m.appearance, track.template
        if best.odds > self.sure and s.match > self.learn_match and s.identity is not None:
            if m.age % self.learn_every == 0:
                appearance = appearance.blended(s.template, s.identity, self.learning_rate)
                appearance = appearance.with_view(s.identity, picture_of(s))
                template = appearance.template(self.recent_share)
            rivals = [w.sighting for w in ranked[1:] if w.sighting.box.iou(box) < 0.05]
            appearance = appearance.with_rivals([r.identity for r in rivals if r.identity is not None])
        crowded = 5 if any(w.sighting.match > 0.25 and w.sighting.box.distance(box) < 2 * box.side for w in ranked[1:]) else max(m.crowded - 1, 0)
        usual = m.usual_match + 0.1 * (s.match - m.usual_match)
        m = Memory(appearance, motion, usual, m.age + 1, sweep=None if m.missed else m.sweep, bias=m.bias, crowded=crowded)
        result = Result(box, 1 / (1 + math.exp(-best.odds)), State.TRACKING, motion.velocity, others[1:])
        return replace(track, memory=m, template=template, result=result)

    def views(self, memory: Memory) -> list[np.ndarray]:
        return list(memory.appearance.pictures)
