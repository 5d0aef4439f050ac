"""Decoded pieces that scenes are made of: pictures to warp, and objects cut out of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import cv2
import numpy as np

from skyfollow.training.datasets import Clip, Photo, Record, read_image

Item = TypeVar("Item")
CUTOUT_SIDE = 56  # pixels: √(w·h) of a stored cut-out
MARGIN = 6  # clear pixels around a cut-out, into which it can bend
LEAST_SIDE = 10  # pixels: smaller objects carry too little to learn from
CLIP_FRAMES = 6  # frames decoded at one visit to a video
CLIP_SPREAD = 25  # frames: the deviation of their distance from the middle one


class Shelf(Generic[Item]):
    """Keeps decoded items for `reuse` draws each on average, so memory and decoding time do not grow with the data."""

    def __init__(self, load: Callable[[], Item | None], capacity: int, reuse: int, random: np.random.Generator) -> None:
        self.load, self.capacity, self.reuse, self.random = load, capacity, reuse, random
        self.items: list[Item] = []

    def draw(self) -> Item:
        if len(self.items) >= min(self.capacity, 16) and self.random.random() > 1 / self.reuse:
            return self.items[self.random.integers(len(self.items))]
        item = next((item for _ in range(500) if (item := self.load()) is not None), None)
        if item is None:
            raise ValueError(f"a data source has no usable object: each needs {LEAST_SIDE} px and room around it")
        if len(self.items) < self.capacity:
            self.items.append(item)
        else:
            self.items[self.random.integers(self.capacity)] = item
        return item


class Picture:
    """An image with its halved copies, so that it shrinks without aliasing."""

    def __init__(self, image: np.ndarray) -> None:
        self.size = np.array(image.shape[1::-1])
        self.levels = [image]

    def render(self, matrix: np.ndarray, side: int) -> np.ndarray:
        scale = math.sqrt(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]))
        level = min(max(math.floor(0.3 - math.log2(scale)), 0), int(math.log2(self.size.min())))
        while len(self.levels) <= level:
            self.levels.append(cv2.resize(self.levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return warp(self.levels[level], matrix * [2**level, 2**level, 1], (side, side), cv2.BORDER_REPLICATE)


def warp(image: np.ndarray, matrix: np.ndarray, size: tuple[int, int], border: int) -> np.ndarray:
    """`matrix` maps coordinates in which a pixel's corner is whole; OpenCV counts from its centre."""
    centred = matrix.copy()
    centred[:, 2] += (matrix[:, 0] + matrix[:, 1]) / 2 - 0.5
    return cv2.warpAffine(image, centred, size, borderMode=border)


@dataclass(frozen=True)
class Still:
    picture: Picture
    boxes: np.ndarray  # [N,4]: x, y, w, h in pixels


Footage = list[tuple[Picture, np.ndarray]]  # frames of one object, each with its outline
Cutout = list[np.ndarray]  # BGRA views of one object


def load_still(photo: Photo) -> Still | None:
    image = read_image(photo.image)
    boxes = photo.boxes * np.tile(image.shape[1::-1], 2)
    sides = boxes[:, 2:]
    usable = (sides.prod(1) > LEAST_SIDE**2) & (sides.max(1) < 5 * sides.min(1)) & (photo.boxes[:, 2:].prod(1) < 0.3)
    return Still(Picture(image), boxes[usable]) if usable.any() else None


def hull(mask: np.ndarray) -> np.ndarray | None:
    """The convex outline of a mask's pixels, through their outer corners."""
    contours, _ = cv2.findContours((mask > 127).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None
    centres = cv2.convexHull(np.concatenate(contours)).reshape(-1, 2) + 0.5
    return centres + 0.5 * np.sign(centres - centres.mean(0))


def _read_mask(path: Path) -> np.ndarray:
    mask = read_image(path, cv2.IMREAD_GRAYSCALE)
    return mask if mask.max() == 255 else (mask > 0).astype(np.uint8) * 255  # an index image marks objects 1, 2 …


def _visit(clip: Clip, random: np.random.Generator) -> list[int]:
    numbers = random.integers(len(clip.frames)) + random.normal(0, CLIP_SPREAD, CLIP_FRAMES)
    return np.unique(numbers.clip(0, len(clip.frames) - 1).astype(int)).tolist()


def load_footage(clip: Clip, random: np.random.Generator) -> Footage | None:
    frames = []
    for number in _visit(clip, random):
        label = clip.outlines[number]
        outline = hull(_read_mask(label)) if isinstance(label, Path) else label
        if outline is not None and np.ptp(outline, axis=0).min() >= LEAST_SIDE / 2:
            frames.append((Picture(read_image(clip.frames[number])), outline))
    return frames or None


def load_cutout(record: Record, random: np.random.Generator) -> Cutout | None:
    if isinstance(record, Photo):
        views = [_cut_from_box(record, random)]
    else:
        masks = ((number, record.outlines[number]) for number in _visit(record, random))
        views = [_cut(read_image(record.frames[n]), _read_mask(mask)) for n, mask in masks if isinstance(mask, Path)]
    cutout = [view for view in views if view is not None]
    is_chosen = cutout and (isinstance(record, Photo) or len(cutout) > 1 or random.random() < _appeal(cutout[0]))
    return cutout if is_chosen else None


def _appeal(cutout: np.ndarray) -> float:
    """Drones see whole objects, and often people. Photographs favour close-ups that the frame cuts off."""
    solid = cutout[MARGIN:-MARGIN, MARGIN:-MARGIN, 3] > 127
    is_whole = max(edge.mean() for edge in (solid[0], solid[-1], solid[:, 0], solid[:, -1])) < 0.3
    is_upright = len(solid) > 1.6 * solid.shape[1]
    return (1.0 if is_whole else 0.3) * (1.0 if is_upright else 0.45)


def _cut(image: np.ndarray, mask: np.ndarray) -> np.ndarray | None:
    solid = (mask > 127).astype(np.uint8)
    x, y, w, h = cv2.boundingRect(solid)
    if mask.shape != image.shape[:2] or min(w, h) < 8 or solid.sum() < 0.25 * w * h or max(w, h) > 5 * min(w, h):
        return None
    scale = CUTOUT_SIDE / math.sqrt(w * h)
    patch = np.dstack([image[y : y + h, x : x + w], mask[y : y + h, x : x + w]])
    patch = cv2.resize(patch, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    margins = [(MARGIN, MARGIN)] * 2
    return np.dstack([np.pad(patch[..., :3], [*margins, (0, 0)], "edge"), np.pad(patch[..., 3], margins)])


def _cut_from_box(photo: Photo, random: np.random.Generator) -> np.ndarray | None:
    """Separate a boxed object from its ground with GrabCut, and keep it only if it nearly fills its box."""
    still = load_still(photo)
    large = [] if still is None else still.boxes[still.boxes[:, 2:].prod(1) > 20**2]
    if still is None or not len(large):
        return None
    for x, y, w, h in random.permutation(large)[:3]:
        scale, margin = 44 / math.sqrt(w * h), 8
        width, height = round(w * scale), round(h * scale)
        matrix = np.array([[scale, 0, margin - x * scale], [0, scale, margin - y * scale]])
        patch = still.picture.render(matrix, max(width, height) + 2 * margin)
        patch = np.ascontiguousarray(patch[: height + 2 * margin, : width + 2 * margin])
        labels, models = np.zeros(patch.shape[:2], np.uint8), (np.zeros((1, 65)), np.zeros((1, 65)))
        cv2.grabCut(patch, labels, (margin, margin, width, height), *models, 1, cv2.GC_INIT_WITH_RECT)
        points = cv2.findNonZero(labels & 1)
        if points is not None and len(points) > 0.35 * width * height:
            _, _, spans_x, spans_y = cv2.boundingRect(points)
            if spans_x > 0.8 * width and spans_y > 0.85 * height:
                solid = cv2.fillConvexPoly(np.zeros_like(labels), cv2.convexHull(points), (255,))
                return _cut(patch, solid)
    return None
