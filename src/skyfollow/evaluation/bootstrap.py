"""How far a mean score could move had other footage, or other training seeds, been drawn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

DRAWS = 10_000
LEAST_RECORDINGS = 6  # fewer would all favour one of two equal trackers more often than 1 time in 20


class Estimate(NamedTuple):
    mean: float
    interval: tuple[float, float] | None  # 95 %; None where there are too few recordings


class Bootstrap:
    """Draws whole recordings, since parts of one are alike. All estimates share the draws, so differences pair up."""

    def __init__(self, recordings: Sequence[str], seeds: int = 1) -> None:
        random = np.random.default_rng(0)
        names, owners = np.unique(recordings, return_inverse=True)
        self._is_too_few = len(names) < LEAST_RECORDINGS
        counts = random.multinomial(len(names), np.full(len(names), 1 / len(names)), DRAWS)[:, owners]
        self._sequences = counts / counts.sum(1, keepdims=True)
        self._seeds = random.multinomial(seeds, np.full(seeds, 1 / seeds), DRAWS) / seeds

    def estimate(self, scores: ArrayLike) -> Estimate:
        """`scores` is [sequences] or [seeds, sequences]. For a difference, give the differences."""
        values = np.atleast_2d(scores)
        low, high = np.percentile((self._sequences @ values.T * self._seeds).sum(1), [2.5, 97.5])
        return Estimate(float(values.mean()), None if self._is_too_few else (float(low), float(high)))
