"""How many crops go into one call. Each size of batch needs a session of its own, so only a few are used."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Batching(NamedTuple):
    splits: tuple[int, ...]  # a larger batch is split into these sizes, largest first
    fills: tuple[int, ...]  # what is left is filled up to one of these
    most_side: float  # pixels: larger crops go one by one

    def split(self, sides: Sequence[int]) -> list[list[int]]:
        """The numbers of the crops in each call. Those of one call have one side."""
        by_side: dict[int, list[int]] = {}
        for index, side in enumerate(sides):
            by_side.setdefault(side, []).append(index)
        batches = []
        for side, indices in by_side.items():
            sizes = self.splits if side <= self.most_side else (1,)
            while indices:
                size = next((size for size in sizes if size <= len(indices)), len(indices))
                batches.append(indices[:size])
                indices = indices[size:]
        return batches

    def stack(self, items: list[np.ndarray]) -> np.ndarray:
        if len(items) == 1:
            return items[0][None]
        spare = min((size - len(items) for size in self.fills if size >= len(items)), default=0)
        return np.stack(items + items[:1] * spare)


ON_CPU = Batching(splits=(4, 1), fills=(), most_side=96)  # more or larger crops fall out of the cache
ON_GPU = Batching(splits=(64,), fills=(4, 16, 64), most_side=math.inf)
