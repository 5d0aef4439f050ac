"""Everything that is computed from trackers' runs on a benchmark."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from skyfollow.evaluation.benchmark import Benchmark, Sequence
from skyfollow.evaluation.bootstrap import Bootstrap, Estimate
from skyfollow.evaluation.catalogue import was_tuned_on
from skyfollow.evaluation.long_term import Claims, LongTerm, long_term
from skyfollow.evaluation.metrics import Curves, Protocol, iou, is_box, repaired, score
from skyfollow.evaluation.result_files import Run, frames_a_second

FORMAT = 1
MEASURES = {"auc": "Success", "precision": "Precision", "norm_precision": "Normalised precision"}


@dataclass(frozen=True, eq=False)
class Scored:
    """One tracker's figures. Lists follow the benchmark's sequences."""

    name: str
    identity: dict[str, Any]
    runs: list[Run]  # with empty boxes repaired
    curves: list[Curves]
    overlaps: list[np.ndarray]  # by frame; NaN where the target is absent
    long_term: LongTerm

    @cached_property
    def overall(self) -> Curves:
        return Curves.mean(self.curves)

    @cached_property
    def fps(self) -> float | None:
        return frames_a_second(self.runs)

    def values(self, measure: str) -> np.ndarray:
        return np.array([getattr(curves, measure) for curves in self.curves])

    def over(self, chosen: np.ndarray) -> dict[str, float]:
        """The mean figures of some of the sequences."""
        return {measure: float(self.values(measure)[chosen].mean()) for measure in MEASURES}


def score_tracker(name: str, identity: dict, runs: list[Run], benchmark: Benchmark, protocol: Protocol) -> Scored:
    mended, curves, overlaps, claims = [], [], [], []
    for sequence, run in zip(benchmark.sequences, runs, strict=True):
        boxes, truth = repaired(run.boxes, sequence.truth), sequence.visible_truth
        overlap, present = iou(boxes, truth), is_box(truth)
        confidence = np.where(is_box(run.boxes), 1.0 if run.confidence is None else run.confidence, np.nan)
        mended.append(run._replace(boxes=boxes))
        curves.append(score(boxes, sequence.truth, protocol, sequence.hidden))
        overlaps.append(np.where(present, overlap, np.nan))
        claims.append(Claims(overlap[1:], confidence[1:], present[1:]))
    return Scored(name, identity, mended, curves, overlaps, long_term(claims))


@dataclass(frozen=True)
class Comparison:
    benchmark: Benchmark
    protocol: Protocol
    trackers: list[Scored]  # in the order given, which sets their colours

    @cached_property
    def ranked(self) -> list[Scored]:
        return sorted(self.trackers, key=lambda tracker: -tracker.overall.auc)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap([sequence.recording for sequence in self.benchmark.sequences])

    @cached_property
    def tuned(self) -> np.ndarray:
        """Which sequences show footage that the shipped models' settings were tuned on."""
        return np.array([was_tuned_on(sequence.recording) for sequence in self.benchmark.sequences])

    @cached_property
    def attributes(self) -> dict[str, np.ndarray]:
        """Which sequences have each attribute, for those that any has."""
        sequences = self.benchmark.sequences
        masks = {a: np.array([a in (each.attributes or ()) for each in sequences]) for a in self.benchmark.attributes}
        return {attribute: mask for attribute, mask in masks.items() if mask.any()}

    def estimate(self, tracker: Scored, measure: str, minus: Scored | None = None) -> Estimate:
        return self.bootstrap.estimate(tracker.values(measure) - (minus.values(measure) if minus else 0))

    @cached_property
    def summary(self) -> dict[str, dict[str, Any]]:
        """The content of scores.json, best tracker first."""
        return {tracker.name: self._summarise(tracker) for tracker in self.ranked}

    def _summarise(self, tracker: Scored) -> dict[str, Any]:
        sequences, untuned = self.benchmark.sequences, ~self.tuned
        leads = {other.name: self.estimate(tracker, "auc", other) for other in self.ranked if other is not tracker}
        return {
            **{measure: getattr(tracker.overall, measure) for measure in MEASURES},
            **(_got10k_figures(sequences, tracker.runs) if self.benchmark.name == "got10k" else {}),
            "format": FORMAT,
            "benchmark": self.benchmark.name,
            "protocol": self.protocol.value,
            "sequences": len(sequences),
            "notes": self.benchmark.notes,
            **tracker.identity,
            "fps": tracker.fps,
            "intervals": {measure: self.estimate(tracker, measure).interval for measure in MEASURES},
            "auc_lead_over": {name: lead._asdict() for name, lead in leads.items()},
            "without_tuned": tracker.over(untuned) | {"sequences": int(untuned.sum())} if untuned.any() else None,
            "long_term": tracker.long_term.best,
            "by_attribute": {attribute: tracker.over(mask) for attribute, mask in self.attributes.items()},
            "by_sequence": {
                sequence.name: {measure: getattr(curves, measure) for measure in MEASURES}
                for sequence, curves in zip(sequences, tracker.curves, strict=True)
            },
        }


def _got10k_figures(sequences: tuple[Sequence, ...], runs: list[Run]) -> dict[str, float]:
    """Average overlap and success rates as GOT-10k reports them: pooled over visible frames, inside the picture."""
    pooled = []
    for sequence, run in zip(sequences, runs, strict=True):
        counted = np.r_[False, is_box(sequence.visible_truth)[1:]]
        pooled.append(iou(*(_confined(boxes[counted], sequence) for boxes in (run.boxes, sequence.truth))))
    overlap = np.concatenate(pooled)
    figures = {"ao": overlap, "sr50": overlap > 0.5, "sr75": overlap > 0.75}
    return {name: float(100 * values.sum() / max(len(values), 1)) for name, values in figures.items()}


def _confined(boxes: np.ndarray, sequence: Sequence) -> np.ndarray:
    size = np.array(sequence.size)
    corner = (boxes[:, :2] + 1).clip(0, size)  # its toolkit clips the files' own numbers, and moves rather than cuts
    return np.c_[corner, boxes[:, 2:].clip(0, size - corner)]
