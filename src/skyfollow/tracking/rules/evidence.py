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
from skyfollow.tracking.peaks import peaks
from skyfollow.tracking.result import Candidate, Result, State
from skyfollow.tracking.rule import Rule, Sighting, Track, describe
from skyfollow.tracking.sweep import Sweep


class Memory(NamedTuple):
    appearance: Appearance
    spectrum: np.ndarray
    expected: Box
    before: Box
    shift: tuple[float, float] = (0, 0)
    velocity: tuple[float, float] = (0, 0)
    missed: float = 0
    age: int = 0
    lead: Box | None = None
    lead_frames: int = 0
    sweep: Sweep | None = None
    crops: tuple[Crop, ...] = ()


@dataclass(frozen=True)
class EvidenceRule(Rule[Memory]):
    wide_side: int = 176
    recent_share: float = 0.5
    learning_rate: float = 0.1
    size_rate: float = 0.5

    def start(self, model: Model, frame: Frame, box: Box, known: Memory | None) -> tuple[np.ndarray, Memory]:
        template = model.template(frame.pixels, box)
        (response,) = model.search(frame.pixels, [model.crop.around(box, self.wide_side)], [template])
        (target,) = describe(model, frame, [Sighting(box, 1.0, response)])
        seen = template, target.identity, picture_of(target)
        appearance = known.appearance.corrected(*seen) if known else Appearance.of(*seen)
        return template, Memory(appearance, frame.spectrum, box, box)

    def predict(self, track: Track[Memory], frame: Frame) -> Track[Memory]:
        m = track.memory
        shift = frame.shift_since(m.spectrum) or (0.0, 0.0)
        box = track.result.box
        expected = frame.confine(box.moved(shift[0] + m.velocity[0], shift[1] + m.velocity[1]))
        return replace(track, memory=m._replace(spectrum=frame.spectrum, expected=expected, before=box, shift=shift))

    def plan(self, model: Model, track: Track[Memory], frame: Frame) -> list[Crop]:
        m = track.memory
        if m.lead:
            return [model.crop.around(m.lead.moved(*m.shift))]
        return [model.crop.around(m.expected, self.wide_side if m.missed else None)]

    def replan(
        self, model: Model, track: Track[Memory], frame: Frame, seen: Sequence[Sighting]
    ) -> tuple[Track[Memory], list[Crop]]:
        m = track.memory
        if m.missed < 3 or m.lead:
            return track, []
        sweep = m.sweep or Sweep.begin(m.appearance.pictures)
        sweep, crops = sweep.next(frame, m.expected, m.expected.side * 3, model.crop, 1, self.plan(model, track, frame))
        return replace(track, memory=m._replace(sweep=sweep)), crops

    def propose(self, model: Model, track: Track[Memory], response: Response) -> list[Sighting]:
        return peaks(response, 0.1, 4)

    def commit(self, track: Track[Memory], frame: Frame, seen: Sequence[Sighting]) -> Track[Memory]:
        m, best, evidence, likeness = track.memory, None, [], []
        if seen:
            likeness, _ = m.appearance.compare(np.stack([s.identity for s in seen]))
            for s, like in zip(seen, likeness, strict=True):
                away = s.box.distance(m.expected) / m.expected.side / (0.5 + 0.1 * m.missed)
                cost = min(math.log1p(away**2) + min(0.2 * m.missed, 1), 3)
                evidence.append(3 + 1.5 * math.log(s.match / (1.001 - s.match)) + 8 * (like - 0.7) - cost)
            best = seen[int(np.argmax(evidence))]
        odds = max(evidence, default=-5)
        score = 1 / (1 + math.exp(-odds))
        others = tuple(
            Candidate(s.box, s.match, k, "less alike") for s, k in zip(seen, likeness, strict=True) if s is not best
        )
        if best is None or odds < 0 or (m.missed > 2 and m.lead_frames < 2):
            lead = best.box if best and odds > 0 else None
            velocity = (m.velocity[0] * 0.95, m.velocity[1] * 0.95)
            m = m._replace(
                missed=m.missed + 1, lead=lead, lead_frames=m.lead_frames + 1 if lead else 0, velocity=velocity
            )
            state = State.OCCLUDED if m.missed < 20 else State.LOST
            return replace(track, memory=m, result=Result(m.expected, min(score, 0.3), state, (0.0, 0.0), others))
        rate = self.size_rate * min(best.match / 0.7, 1)
        size = (old + rate * (new - old) for old, new in zip(m.expected[2:], best.box[2:], strict=True))
        box = frame.confine(Box.around(*best.box.centre, *size))
        moved = [new - old for new, old in zip(box.centre, m.before.centre, strict=True)]
        vx, vy = (v if m.missed else v + 0.4 * (d - c - v) for v, d, c in zip(m.velocity, moved, m.shift, strict=True))
        appearance, template = m.appearance, track.template
        if odds > 2:
            appearance = appearance.blended(best.template, best.identity, self.learning_rate)
            if m.age % 5 == 0:
                appearance = appearance.with_view(best.identity, picture_of(best))
            template = appearance.template(self.recent_share)
        m = Memory(appearance, m.spectrum, box, box, velocity=(vx, vy), age=m.age + 1)
        velocity = moved[0] / track.clock.elapsed, moved[1] / track.clock.elapsed
        return replace(track, memory=m, template=template, result=Result(box, score, State.TRACKING, velocity, others))

    def views(self, memory: Memory) -> list[np.ndarray]:
        return list(memory.appearance.pictures)
