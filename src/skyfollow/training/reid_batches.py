"""SiamReID's batches: a few images each of a few identities, scaled, cropped and partly erased."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from skyfollow.training.pictures import warp
from skyfollow.training.task import Share


def identity_batches(
    counts: Sequence[int], identities: int, images: int, random: np.random.Generator
) -> Iterator[list[tuple[int, int]]]:
    """Endless batches of (identity, image) numbers. Identities come as often as their images, as in a plain epoch."""
    weights = np.maximum(counts, images)
    while True:
        chosen = random.choice(len(counts), identities, replace=False, p=weights / weights.sum()).tolist()
        yield [(who, n) for who in chosen for n in np.resize(random.permutation(counts[who]), images).tolist()]


@dataclass(frozen=True)
class Augmentation:
    scaling: Share = 0.1  # the most by which an image grows or shrinks
    cropping: Share = 0.06  # the most by which the crop moves, as a share of each side
    erasing: Share = 0.5  # the chance that a rectangle of 2 to 40 % of the area turns to the mean colour
    mirroring: Share = 0.0  # the chance of a left-right flip; the paper names none

    def apply(self, image: np.ndarray, random: np.random.Generator) -> np.ndarray:
        height, width = image.shape[:2]
        size = np.array([width, height])
        scale = (1 + random.uniform(-self.scaling, self.scaling)) * np.ones(2)
        scale[0] *= -1 if random.random() < self.mirroring else 1
        offset = size * ((1 - scale) / 2 + random.uniform(-self.cropping, self.cropping, 2))
        image = warp(image, np.column_stack([np.diag(scale), offset]), (width, height), cv2.BORDER_REPLICATE)
        if random.random() < self.erasing:
            side, shape = math.sqrt(random.uniform(0.02, 0.4) * width * height), math.exp(random.uniform(-0.6, 0.6))
            w, h = min(round(side * shape), width), min(round(side / shape), height)
            x, y = random.integers(width - w + 1), random.integers(height - h + 1)
            image[y : y + h, x : x + w] = cv2.mean(image)[:3]
        return image
