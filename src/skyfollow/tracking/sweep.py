"""The search of the whole frame for a lost target: a few crops a frame, likeliest places first."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from skyfollow.box import Box
from skyfollow.runtime.crops import Crop, CropRule
from skyfollow.tracking.frame import OVERVIEW, Frame

COARSE = 2  # overview pixels to a cell of the grid of visits
GRID = (OVERVIEW[0] // COARSE, OVERVIEW[1] // COARSE)
# The target's size on each visit to a place. The matcher bridges the steps, and a large one covers ground faster.
SIZES = (1.3, 0.85, 1.9, 0.6)
VISIT_COST = 1.0  # in log odds: a place that is e times likelier is visited once more
_BINS = ([0, 1, 2], [12] * 3, [0, 256] * 3)


class Sweep(NamedTuple):
    colours: np.ndarray  # the target's colour histogram
    visits: np.ndarray  # how often each cell of GRID was searched

    @classmethod
    def begin(cls, pictures: Sequence[np.ndarray]) -> "Sweep":
        middles = [
            p[len(p) // 5 : len(p) - len(p) // 5, p.shape[1] // 5 : p.shape[1] - p.shape[1] // 5] for p in pictures
        ]
        return cls(np.mean([_histogram(middle) for middle in middles], axis=0), np.zeros(GRID[::-1], np.float32))

    def next(
        self,
        frame: Frame,
        expected: Box,
        held: Box,
        spread: float,
        rule: CropRule,
        count: int,
        searched: Sequence[Crop],
    ) -> tuple["Sweep", list[Crop]]:
        """`count` crops, besides those `searched` already. The target is likely within `spread` px of either box."""
        cell = frame.size[0] / GRID[0], frame.size[1] / GRID[1]
        squares = np.minimum(_squared_distances(expected, cell), _squared_distances(held, cell))
        nearness = -0.6 * np.log1p(squares / np.float32(spread**2))
        odds, visits, crops = self._colour_odds(frame, expected) + nearness, self.visits.copy(), []
        for crop in searched:
            odds[_reach(crop, rule, cell)] = -np.inf
        for _ in range(count):
            row, column = divmod(int((odds - VISIT_COST * visits).argmax()), GRID[0])
            if odds[row, column] == -np.inf:
                break
            size = SIZES[int(visits[row, column]) % len(SIZES)]
            place = Box.around((column + 0.5) * cell[0], (row + 0.5) * cell[1], expected.w * size, expected.h * size)
            crops.append(rule.around(place))
            # Count the visit over what the first size reaches, so that every place gets every size in turn.
            reach = _reach(crops[-1]._replace(scale=crops[-1].scale * max(size / SIZES[0], 1)), rule, cell)
            visits[reach] += visits[reach] <= visits[row, column]
            odds[reach] = -np.inf
        return Sweep(self.colours, visits), crops

    def _colour_odds(self, frame: Frame, expected: Box) -> np.ndarray:
        """The coarse pass: how much likelier the colours at each place are on the target than in the frame."""
        ratio = np.sqrt(self.colours / (_histogram(frame.thumbnail) + 5e-4))
        table = cv2.Mat((ratio * (255 / ratio.max())).astype(np.float32), wrap_channels=False)
        pixels = cv2.calcBackProject([frame.overview], _BINS[0], table, _BINS[2], 1)
        window = [max(round(0.6 * side * OVERVIEW[n] / frame.size[n]), 1) for n, side in enumerate(expected[2:])]
        peaks = cv2.dilate(cv2.blur(pixels, window), np.ones((COARSE, COARSE), np.uint8))[1::COARSE, 1::COARSE]
        return 2 * np.log(peaks.astype(np.float32) + 12)


def _squared_distances(box: Box, cell: tuple[float, float]) -> np.ndarray:
    """From the box to each cell of GRID."""
    x, y = (np.arange(GRID[n], dtype=np.float32) * cell[n] + (cell[n] / 2 - box.centre[n]) for n in (0, 1))
    return x * x + (y * y)[:, None]


def _histogram(image: np.ndarray) -> np.ndarray:
    return cv2.calcHist([image], _BINS[0], None, *_BINS[1:]) / (image.size / 3)


def _reach(crop: Crop, rule: CropRule, cell: tuple[float, float]) -> tuple[slice, slice]:
    """The cells in which a target's centre can lie and be seen by this crop."""
    radius = (crop.side - 0.6 * rule.unit) / 2 / crop.scale
    spans = [((at - radius) / size - 0.5, (at + radius) / size - 0.5) for at, size in zip(crop[:2], cell, strict=True)]
    columns, rows = (slice(max(math.ceil(low), 0), max(math.floor(high) + 1, 0)) for low, high in spans)
    return rows, columns
