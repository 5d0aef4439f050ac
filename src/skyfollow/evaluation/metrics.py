"""One-pass scores of one sequence, in NumPy alone. Boxes are [N,4] arrays of x, y, w, h; NaN rows are absent.

score(boxes, truth).auc        # in percent; 0-based pixels, frames without truth left out
"""

from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import ArrayLike

OVERLAPS = np.linspace(0, 1, 21)  # the success plot's thresholds
PIXELS = np.arange(51.0)  # the precision plot's
SHARES = np.arange(51) / 100  # the normalised precision plot's, in widths and heights of the true box
READ_AT = 20  # the index at which both precisions are read: 20 px, and 0.20


class Protocol(str, Enum):
    """What happens to frames without truth."""

    OFFICIAL = "official"  # a miss for success and a hit for precision; also where the truth's 1-based x or y is ≤ 0
    GOT10K = "got10k"  # left out

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Curves:
    """The percentage of frames that pass each threshold."""

    success: np.ndarray  # by OVERLAPS
    precisions: np.ndarray  # by PIXELS
    norm_precisions: np.ndarray  # by SHARES

    @classmethod
    def mean(cls, curves: list["Curves"]) -> "Curves":
        """Every sequence counts the same, however long it is."""
        parts = zip(*((each.success, each.precisions, each.norm_precisions) for each in curves), strict=True)
        return cls(*(np.mean(part, axis=0) for part in parts))

    @property
    def auc(self) -> float:
        return float(self.success.mean())

    @property
    def precision(self) -> float:
        return float(self.precisions[READ_AT])

    @property
    def norm_precision(self) -> float:
        return float(self.norm_precisions[READ_AT])


def score(
    boxes: ArrayLike, truth: ArrayLike, protocol: Protocol = Protocol.GOT10K, hidden: np.ndarray | None = None
) -> Curves:
    """Score a run that started from `truth[0]`. Officially, frames marked `hidden` are misses throughout (LaSOT)."""
    truth, is_official = _as_boxes(truth), Protocol(protocol) is Protocol.OFFICIAL
    boxes, shown = repaired(boxes, truth), np.ones(len(truth), bool) if hidden is None else ~hidden
    counted = shown & is_box(truth) & ((truth[:, :2] > -1).all(1) if is_official else True)
    skipped, total = ((shown & ~counted).sum(), len(truth)) if is_official else (0, counted.sum())
    if not total:
        raise ValueError("there is nothing to score: no frame has a true box")
    boxes, truth = boxes[counted], truth[counted]
    offsets = boxes[:, :2] + boxes[:, 2:] / 2 - truth[:, :2] - truth[:, 2:] / 2
    return Curves(
        100 * (len(truth) - _at_most(iou(boxes, truth), OVERLAPS)) / total,
        100 * (skipped + _at_most(np.hypot(*offsets.T), PIXELS)) / total,
        100 * (skipped + _at_most(np.hypot(*(offsets / truth[:, 2:]).T), SHARES)) / total,
    )


def repaired(boxes: ArrayLike, truth: np.ndarray) -> np.ndarray:
    """The boxes as toolkits score them: the first is the truth, and an empty one repeats the one before."""
    boxes = _as_boxes(boxes)
    if len(boxes) != len(truth):
        raise ValueError(f"{len(boxes)} boxes cannot be scored against {len(truth)} frames of truth")
    boxes[:1] = truth[:1]
    return boxes[np.maximum.accumulate(np.where(is_box(boxes), np.arange(len(boxes)), 0))]


def iou(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Row by row; 0 where either is absent."""
    with np.errstate(all="ignore"):
        ends, other_ends = boxes[:, :2] + boxes[:, 2:], others[:, :2] + others[:, 2:]
        near, far = np.maximum(boxes[:, :2], others[:, :2]), np.minimum(ends, other_ends)
        shared = (far - near).clip(0).prod(1)
        union = boxes[:, 2:].prod(1) + others[:, 2:].prod(1) - shared
        overlaps = shared / union
    return np.nan_to_num(overlaps).clip(0, 1)


def is_box(boxes: np.ndarray) -> np.ndarray:
    return np.isfinite(boxes).all(1) & (boxes[:, 2:] > 0).all(1)


def _as_boxes(boxes: ArrayLike) -> np.ndarray:
    array = np.array(boxes, float)
    if array.ndim != 2 or array.shape[1] != 4:
        raise ValueError(f"boxes must be rows of x, y, w, h, not an array of shape {array.shape}")
    return array


def _at_most(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(values), thresholds, side="right")
