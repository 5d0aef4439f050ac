"""Training samples as SiamCAR cuts them: a template and a search crop of one object, from one image or one video."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from skyfollow.box import Box
from skyfollow.networks.siamese import SEARCH_SIDE, TEMPLATE_SIDE
from skyfollow.networks.siamese_file import CROP
from skyfollow.runtime.crops import cut
from skyfollow.training.datasets import Photo, Record
from skyfollow.training.pictures import Shelf, Still, load_footage, load_still
from skyfollow.training.scenes import Supply

TEMPLATE_JITTER = 4, 0.05  # the most shift in pixels, and the most change of scale
SEARCH_SHIFT = 64  # pixels
COLOUR_JITTER = 6  # levels: the deviation of each channel's offset


class Pair(NamedTuple):
    template: np.ndarray  # [127,127,3], BGR
    search: np.ndarray  # [255,255,3]
    box: np.ndarray  # [4]: the target's corners in the search crop


class PairMaker:
    def __init__(self, supplies: Sequence[Supply], zoom: float, random: np.random.Generator) -> None:
        self.zoom = zoom
        self.random, supplies = random, [supply for supply in supplies if supply.scenes and supply.records]
        if not supplies:
            raise ValueError("no data source gives pairs: set `scenes` above 0 on one with two or more images")
        self.shelves = [Shelf(partial(self._load, supply.records), 16, 2, random) for supply in supplies]
        self.shares = np.array([supply.scenes for supply in supplies]) / sum(supply.scenes for supply in supplies)

    def _load(self, records: Sequence[Record]) -> Any:
        record = records[int(self.random.integers(len(records)))]
        return load_still(record) if isinstance(record, Photo) else load_footage(record, self.random)

    def make(self) -> Pair:
        random = self.random
        ground = self.shelves[random.choice(len(self.shelves), p=self.shares)].draw()
        if isinstance(ground, Still):
            views = [(ground.picture, Box(*random.choice(ground.boxes)))] * 2
        else:
            frames = (ground[number] for number in random.choice(len(ground), 2, replace=len(ground) < 2))
            views = [(picture, Box(*outline.min(0), *np.ptp(outline, axis=0))) for picture, outline in frames]
        template, _ = self._crop(views[0][0].levels[0], views[0][1], TEMPLATE_SIDE, *TEMPLATE_JITTER)
        return Pair(template, *self._crop(views[1][0].levels[0], views[1][1], SEARCH_SIDE, SEARCH_SHIFT, self.zoom))

    def _crop(self, image: np.ndarray, box: Box, side: int, shift: float, zoom: float) -> tuple[np.ndarray, np.ndarray]:
        crop = CROP.around(box, side)
        scale = crop.scale / (1 + self.random.uniform(-zoom, zoom))
        x, y = crop[:2] + self.random.uniform(-shift, shift, 2) / scale
        crop = crop._replace(x=x, y=y, scale=scale)
        pixels = cut(image, crop, tuple(cv2.mean(image))) + self.random.normal(0, COLOUR_JITTER, 3).astype(np.float32)
        return pixels.clip(0, 255).round().astype(np.uint8), np.array(crop.corners(box), np.float32)
