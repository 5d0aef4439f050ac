"""Long-term precision, recall and F-score (Lukežič et al., 2018), which charge for claiming a target that is absent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

THRESHOLDS = 100


class Claims(NamedTuple):
    """One sequence's frames after the first."""

    overlap: np.ndarray  # 0 where the target is absent
    confidence: np.ndarray  # NaN where the tracker gave no box
    present: np.ndarray


@dataclass(frozen=True)
class LongTerm:
    """In percent, by rising confidence threshold."""

    thresholds: np.ndarray
    precisions: np.ndarray  # the mean overlap of the frames claimed
    recalls: np.ndarray  # the mean overlap of the frames where the target is present, an unclaimed one counting 0

    @property
    def f_scores(self) -> np.ndarray:
        return 2 * self.precisions * self.recalls / np.maximum(self.precisions + self.recalls, 1e-12)

    @property
    def best(self) -> dict[str, float]:
        """The figures at the threshold with the highest F-score."""
        curves = {"f_score": self.f_scores, "precision": self.precisions, "recall": self.recalls}
        return {name: float(v[self.f_scores.argmax()]) for name, v in (curves | {"threshold": self.thresholds}).items()}


def long_term(sequences: Sequence[Claims]) -> LongTerm:
    pooled = np.concatenate([claims.confidence for claims in sequences])
    pooled = pooled[np.isfinite(pooled)]
    shares = np.linspace(0, 1, THRESHOLDS)
    thresholds = np.unique(np.quantile(pooled, shares, method="lower")) if pooled.size else np.ones(1)
    precisions, recalls = [], []
    for overlap, confidence, present in sequences:
        given = np.isfinite(confidence)
        order = np.argsort(-confidence[given])
        claimed = np.searchsorted(-confidence[given][order], -thresholds, side="right")
        total = np.r_[0, overlap[given][order].cumsum()][claimed]
        means = total / claimed.clip(1)
        precisions.append(np.where(claimed, means, 1))  # no claim, so no wrong claim
        recalls.append(total / max(present.sum(), 1))
    return LongTerm(thresholds, 100 * np.mean(precisions, 0), 100 * np.mean(recalls, 0))
