"""Tiny benchmarks whose frames show one white square, and trackers with known answers on them."""

import os
from pathlib import Path

import cv2
import numpy as np

FRAMES = 6


def true_boxes(count=FRAMES):
    """0-based."""
    return np.array([[10 + 4 * (n % 10), 20, 16, 12] for n in range(count)], float)


def write_rows(path, rows, delimiter=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.atleast_2d(rows), "%g", delimiter)


def write_boxes(path, boxes, delimiter=","):
    write_rows(path, boxes + np.array([1, 1, 0, 0]), delimiter)


def write_images(folder, pattern="{:08}.jpg", first=1, count=FRAMES):
    folder.mkdir(parents=True, exist_ok=True)
    for number, (x, y, w, h) in enumerate(true_boxes(count).astype(int), first):
        image = np.zeros((64, 96, 3), np.uint8)
        image[y : y + h, x : x + w] = 255
        cv2.imwrite(str(folder / pattern.format(number)), image)


def write_folder(root, names=("a", "b")):
    for name in names:
        write_images(root / name / "img")
        write_boxes(root / name / "groundtruth.txt", true_boxes())
    return root


def write_got10k(root, split):
    names = [f"GOT-10k_{split}_00000{n}" for n in (1, 2)]
    for name in names:
        write_images(root / name)
        write_boxes(root / name / "groundtruth.txt", true_boxes()[: 1 if split == "Test" else None])
        if split != "Test":
            write_rows(root / name / "cover.label", [8, 8, 0, 3, 8, 8], "\n")
            write_rows(root / name / "absence.label", [0, 0, 1, 0, 0, 0], "\n")
            write_rows(root / name / "cut_by_image.label", [0] * FRAMES, "\n")
            (root / name / "meta_info.ini").write_text("[METAINFO]\nobject_class: square\nresolution: (96, 64)")
    (root / "list.txt").write_text("\n".join(names))
    return root


class Perfect:
    starts = 0

    def init(self, frame, box):
        Perfect.starts += 1

    def update(self, frame):
        return cv2.boundingRect((frame[..., 0] > 128).astype(np.uint8))


class Still:
    def init(self, frame, box):
        self.box = box

    def update(self, frame):
        return True, self.box


class Sloppy(Perfect):
    def update(self, frame):
        return np.add(super().update(frame), [-20.5, 3, 21, 60]), 0.7


class Fragile(Perfect):
    """Fails on the sequence that starts at x = 11, for as long as FRAGILE is set."""

    def init(self, frame, box):
        super().init(frame, box)
        if box[0] == 11 and os.environ.get("FRAGILE"):
            raise RuntimeError("out of luck")


class Confused(Perfect):
    def update(self, frame):
        return 1, 2, 3


def named(name):
    """As `--tracker` takes it."""
    return f"{Path(__file__)}:{name}"
