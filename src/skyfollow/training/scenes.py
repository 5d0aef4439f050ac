"""Training samples: three views of one scene with several targets, each the others' look-alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from skyfollow.training import painting
from skyfollow.training.datasets import Photo, Record, box_outline
from skyfollow.training.painting import bounds, covered, distortion, placement
from skyfollow.training.pictures import Cutout, Footage, Shelf, Still, hull, load_cutout, load_footage, load_still

TARGETS, VIEWS = 3, 3  # in a scene
NOWHERE = np.array([-99.0, -99, -59, -59])


@dataclass(frozen=True)
class Supply:
    """One data set, and how often it gives a scene and an object to paste, relative to the others."""

    records: Sequence[Record]
    scenes: float
    cutouts: float


class Scene(NamedTuple):
    views: np.ndarray  # [VIEWS,S,S,3], BGR
    boxes: np.ndarray  # [VIEWS,TARGETS,4], corners in pixels
    visible: np.ndarray  # [VIEWS,TARGETS], the share of each target that can be seen


class _View:
    def __init__(self, pixels: np.ndarray, boxes: list[np.ndarray], ground: np.ndarray | None = None) -> None:
        self.ground = ground  # the affine matrix from a still picture to this view
        self.pixels, self.boxes, self.visible = pixels, boxes, [1.0] * len(boxes)

    def add(self, box: np.ndarray) -> None:
        self.visible = [v * (1 - 0.8 * covered(b, box)) for v, b in zip(self.visible, self.boxes, strict=True)] + [1.0]
        self.boxes.append(box)

    def cover(self, layer: np.ndarray, alpha: np.ndarray) -> None:
        painting.blend(self.pixels, layer, alpha)
        for index, box in enumerate(self.boxes):
            x0, y0, x1, y1 = box.clip(0, len(alpha)).astype(int)
            if x1 > x0 and y1 > y0:
                self.visible[index] *= 1 - alpha[y0:y1, x0:x1].mean()


class SceneMaker:
    """Draws scenes in which a target's √(w·h) is near `unit` pixels. A share, `calm`, gets few pasted objects."""

    def __init__(self, supplies: Sequence[Supply], unit: float, calm: float, random: np.random.Generator) -> None:
        self.unit, self.calm, self.random, self.side = unit, calm, random, 0
        self.grounds = [(self._ground_shelf(s.records), s.scenes) for s in supplies if s.scenes and s.records]
        self.cutouts = [(self._cutout_shelf(s.records), s.cutouts) for s in supplies if s.cutouts and s.records]
        if not self.grounds:
            raise ValueError("no data source gives scenes: set `scenes` above 0 on one with two or more images")

    def _ground_shelf(self, records: Sequence[Record]) -> Shelf[Any]:
        if isinstance(records[0], Photo):
            return Shelf(lambda: load_still(self._one_of(records)), 250, 10, self.random)
        return Shelf(lambda: load_footage(self._one_of(records), self.random), 12, 16, self.random)

    def _cutout_shelf(self, records: Sequence[Record]) -> Shelf[Cutout]:
        is_slow = isinstance(records[0], Photo) or len(records[0].frames) > 1
        load = partial(load_cutout, random=self.random)
        return Shelf(lambda: load(self._one_of(records)), 8000, 30 if is_slow else 10, self.random)

    def _one_of(self, items: Sequence[Any]) -> Any:
        return items[int(self.random.integers(len(items)))]

    def _draw(self, shelves: list[tuple[Shelf[Any], float]]) -> Any:
        weights = np.cumsum([weight for _, weight in shelves])
        return shelves[int(weights.searchsorted(self.random.random() * weights[-1]))][0].draw()

    def _chance(self, share: float) -> bool:
        return self.random.random() < share

    def _step(self, least: float, most: float) -> np.ndarray:
        """A shift in any direction, of `least` to `most` target sizes. Short ones are the likelier."""
        return self._direction() * (least * (most / least) ** self.random.random()) * self.unit

    def _direction(self) -> np.ndarray:
        angle = self.random.uniform(0, 2 * math.pi)
        return np.array([math.cos(angle), math.sin(angle)])

    def _place(self, outline: np.ndarray, linear: np.ndarray, reach: float) -> np.ndarray:
        centre = self.side * (0.5 + self.random.uniform(-reach, reach, 2))
        spread = 0.4 if self._chance(0.2) else 0.2  # a search after a loss meets the target at any size
        return placement(outline, linear, centre, self.unit * math.exp(self.random.normal(0, spread)))

    def make(self, side: int) -> Scene:
        """A scene whose views are `side` pixels square."""
        self.side, random = side, self.random
        ground = self._draw(self.grounds)
        views = self._from_still(ground) if isinstance(ground, Still) else self._from_footage(ground)
        if self.cutouts:
            self._paste_targets(views)
        for view in views:
            if view.boxes and self._chance(0.17):
                view.cover(self._scenery(), painting.cover_shape(side, self._one_of(view.boxes), random))
            if view.boxes and self._chance(0.1):
                shade = painting.cover_shape(side, self._one_of(view.boxes), random)
                painting.blend(view.pixels, cv2.convertScaleAbs(view.pixels, alpha=random.uniform(0.25, 0.7)), shade)
        frame, boxes = np.array([0, 0, side, side]), np.tile(NOWHERE, (VIEWS, TARGETS, 1))
        visible = np.zeros((VIEWS, TARGETS))
        for number, view in enumerate(views):
            for index, box in enumerate(view.boxes[:TARGETS]):
                boxes[number, index], visible[number, index] = box, view.visible[index] * covered(box, frame)
        # People draw boxes loose or tight. All views share the habit, so the network learns to keep it.
        strength = random.choice([0, 1, 2.2], (TARGETS, 1), p=[0.55, 0.39, 0.06])
        habit = strength * random.normal([-0.015, -0.015, 0.015, 0.015], 0.04, (TARGETS, 4))
        boxes += habit * np.tile(boxes[..., 2:] - boxes[..., :2], 2)
        coarseness, grey = self.unit / (9 * 3 ** random.random()) if self._chance(0.33) else 1, self._chance(0.04)
        approach = 0.7 if self._chance(0.25) else 0.25  # a target that nears or recedes gains or loses detail
        pixels = [
            painting.degrade(v.pixels, random, coarseness * math.exp(random.normal(0, approach)), grey) for v in views
        ]
        return Scene(np.stack(pixels), boxes.astype(np.float32), visible.astype(np.float32))

    def _from_footage(self, footage: Footage) -> list[_View]:
        mirror, views = self._chance(0.5), []
        for number in np.sort(self.random.choice(len(footage), VIEWS, replace=len(footage) < VIEWS)):
            picture, outline = footage[number]
            linear = distortion(self.random, self.random.normal(0, 0.08), 0.07, mirror ^ self._chance(0.08))
            matrix = self._place(outline, linear, 0.25)
            views.append(_View(picture.render(matrix, self.side), [bounds(outline, matrix)]))
        return views

    def _from_still(self, still: Still) -> list[_View]:
        random, boxes = self.random, still.boxes
        sizes = np.sqrt(boxes[:, 2:].prod(1))
        if self.cutouts and self._chance(0.3):  # open ground, where any patch may be a target too
            anchor = self._any_patch(still)
            chosen = [anchor] if self._chance(0.08) else []
        else:
            weights = sizes.clip(max=45)
            index = random.choice(len(boxes), p=weights / weights.sum())
            anchor, ratio = boxes[index], sizes / sizes[index]
            away = np.abs(boxes[:, :2] - anchor[:2]).max(1) / sizes[index]
            near = boxes[(ratio > 0.7) & (ratio < 1.4) & (away > 0.4) & (away < 0.45 * self.side / self.unit)]
            chosen = [anchor, *random.permutation(near)[: TARGETS - 1]]
        mirror, quarter_turns, views = self._chance(0.5), random.integers(4) * self._chance(0.15), []
        shown = [anchor, self._elsewhere(still, anchor) if self._chance(0.3) else anchor, anchor]
        for centred in shown:
            angle = random.normal(0, 0.1) + quarter_turns * math.pi / 2
            linear = distortion(random, angle, 0.11, mirror ^ self._chance(0.12))
            matrix = self._place(box_outline(*centred), linear, 0.25)
            view = _View(
                still.picture.render(matrix, self.side), [bounds(box_outline(*b), matrix) for b in chosen], matrix
            )
            if chosen and self._chance(0.35):
                self._move_ground(view, still, matrix)
            views.append(view)
        return views

    def _elsewhere(self, still: Still, box: np.ndarray) -> np.ndarray:
        """What the search for a lost target meets: another object of about its size, or any ground."""
        ratio = still.boxes[:, 2:].prod(1) / box[2:].prod()
        alike = still.boxes[(ratio > 0.4) & (ratio < 2.5) & (still.boxes != box).any(1)]
        if len(alike) and self._chance(0.5):
            return self._one_of(alike)
        return np.concatenate([self.random.random(2) * (still.picture.size - box[2:]), box[2:]])

    def _any_patch(self, still: Still) -> np.ndarray:
        shape = math.exp(self.random.uniform(2.7, 4.4)) * np.exp(self.random.normal(0, 0.3) * np.array([1, -1]))
        return np.concatenate([self.random.uniform(0.1, 0.85, 2) * still.picture.size, shape])

    def _move_ground(self, view: _View, still: Still, matrix: np.ndarray) -> None:
        """Slide the ground under the targets, so that what surrounds a target neither identifies nor places it."""
        keep = np.zeros(view.pixels.shape[:2], np.uint8)
        for box in view.boxes:
            margin = self.random.uniform(0, 0.18 * self.unit, 4) * [-1, -1, 1, 1]
            x0, y0, x1, y1 = (box + margin).clip(0, self.side).astype(int)
            keep[y0:y1, x0:x1] = 255
        near, far = (np.column_stack([np.zeros((2, 2)), self._step(*sizes)]) for sizes in ((0.15, 4), (2.5, 5)))
        ground, targets = still.picture.render(matrix + near, self.side), cv2.blur(keep, (7, 7)) * np.float32(1 / 255)
        ghosts = cv2.warpAffine(targets, np.eye(2, 3) + near, keep.shape)  # the targets' own pixels slid along
        painting.blend(ground, still.picture.render(matrix + near + far, self.side), ghosts)
        painting.blend(view.pixels, ground, 1 - targets)

    def _scenery(self) -> np.ndarray:
        ground = self._draw(self.grounds)
        picture = ground.picture if isinstance(ground, Still) else ground[0][0]
        scale, corner = self.random.uniform(0.7, 2), self.random.uniform(0, 0.8, 2) * picture.size
        return picture.render(np.column_stack([np.eye(2) * scale, -corner * scale]), self.side)

    def _paste_targets(self, views: list[_View]) -> None:
        random, cutout, angle = self.random, None, 0.0
        sun = np.array([random.normal(0, 0.7), random.uniform(-0.5, 0.5), random.uniform(0.3, 0.75)])
        has_shadows = self._chance(0.4)
        wanted = 1 if self._chance(self.calm) else TARGETS + self._chance(0.3)
        for _ in range(len(views[0].boxes), wanted):
            is_twin = cutout is not None and self._chance(0.33)
            if cutout is not None and is_twin:
                colours, strength = random.integers(2**32), random.uniform(0.2, 1.3)
                cutout = [painting.recolour(pose, np.random.default_rng(colours), strength) for pose in cutout]
            else:
                cutout, angle = self._draw(self.cutouts), random.uniform(-math.pi, math.pi) * self._chance(0.22)
            mirror, slimness = self._chance(0.5), 1 - 0.4 * self._chance(0.15)
            gain = np.exp(random.normal(0, 0.08, 3) + random.normal(0, 0.15))
            opacity = random.uniform(0.45, 0.9) if self._chance(0.2) else 1  # far things fade into their ground
            for before, view in zip([None, *views], views, strict=False):
                pose = self._one_of(cutout)
                pose = painting.bend(pose, random, random.uniform(1, 4.5)) if self._chance(0.5) else pose
                outline = hull(pose[..., 3])
                if outline is None or self._chance(0.08):
                    view.add(NOWHERE)
                    continue
                turn = random.normal(0, 0.7 if self._chance(0.25) else 0.13)
                linear = distortion(random, angle + turn, 0.13, mirror ^ self._chance(0.15)) * [slimness, 1]
                matrix = self._find_room(view, outline, linear, touching=self._chance(0.5 if is_twin else 0.12))
                if before and self._chance(0.5) and (start := self._same_ground(before, view)) is not None:
                    matrix[:, 2] += start + self._step(0.1, 1.3) - bounds(outline, matrix).reshape(2, 2).mean(0)
                box = bounds(outline, matrix)
                if has_shadows:
                    painting.cast_shadow(view.pixels, pose, matrix, box, sun * np.exp(random.normal(0, 0.2, 3)))
                painting.paste(view.pixels, pose, matrix, box, gain * math.exp(random.normal(0, 0.1)), opacity)
                view.add(box)

    def _same_ground(self, first: _View, second: _View) -> np.ndarray | None:
        """Where the first view's newest target stood, in the second. One that drove off must win over that spot."""
        box = first.boxes[-1]
        if first.ground is None or second.ground is None or box is NOWHERE:
            return None
        spot = np.linalg.solve(first.ground[:, :2], (box[:2] + box[2:]) / 2 - first.ground[:, 2])
        centre = second.ground @ [*spot, 1]
        return centre if (np.abs(centre / self.side - 0.5) < 0.4).all() else None

    def _find_room(self, view: _View, outline: np.ndarray, linear: np.ndarray, touching: bool) -> np.ndarray:
        """A place clear of the other targets, or `touching` the last, so that boxes learn not to swallow a herd."""
        if touching and view.boxes and view.boxes[-1] is not NOWHERE:
            low, high = view.boxes[-1][:2], view.boxes[-1][2:]
            step = self._direction() * (high - low) * self.random.uniform(0.45, 0.95)
            side = math.sqrt((high - low).prod()) * math.exp(self.random.normal(0, 0.1))
            return placement(outline, linear, (low + high) / 2 + step, side)
        for _ in range(4):
            matrix = self._place(outline, linear, 0.37)
            if all(covered(other, bounds(outline, matrix)) < 0.35 for other in view.boxes):
                break
        return matrix
