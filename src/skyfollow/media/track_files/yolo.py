"""A YOLO detection data set: a folder with data.yaml, images/ and labels/."""

import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from skyfollow.media.track_files.rows import Row
from skyfollow.media.track_files.writer import Footage, Writer, corners_within, write_whole

MARK = "# Written by skyfollow."


def check_folder(folder: Path) -> None:
    """Refuse a folder with someone's own files. A data set from this writer may be replaced."""
    description = folder / "data.yaml"
    is_ours = description.is_file() and description.read_bytes().startswith(MARK.encode())
    if not is_ours and folder.is_dir() and any(folder.iterdir()):
        raise ValueError(f"{folder} holds files that are not a data set from skyfollow: choose a new folder")


class YoloWriter(Writer):
    """Frames in which no target is found are left out, image and all."""

    def __init__(self, path: Path, footage: Footage) -> None:
        super().__init__(path, footage)
        check_folder(path)
        for folder, suffix in ((path / "images", "jpg"), (path / "labels", "txt")):
            folder.mkdir(parents=True, exist_ok=True)
            for stale in folder.glob(f"frame_{'[0-9]' * 6}*.{suffix}"):
                stale.unlink()
        description = (
            f"{MARK} Neighbouring frames are nearly alike, so point val at another flight.\n"
            f"train: images\nval: images\nnames: {json.dumps(footage.classes, ensure_ascii=False)}\n"
        )
        write_whole(path / "data.yaml", [description.encode()])

    def write(self, rows: Sequence[Row], pixels: np.ndarray | None = None) -> None:
        found = [row for row in rows if row.found]
        if not found:
            return
        if pixels is None:
            raise ValueError("a YOLO data set needs each frame's pixels")
        (height, width), labels = pixels.shape[:2], []
        for row in found:
            left, top, right, bottom = np.divide(corners_within(row.box, (width, height)), (width, height) * 2)
            if left < right and top < bottom:
                number = self.footage.classes.index(self.footage.class_of(row.id))
                box = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
                labels.append(f"{number} {' '.join(f'{value:.6f}' for value in box)}\n")
        if labels:  # first, since an image without its labels would teach that nothing is there
            name = f"frame_{found[0].frame:06d}"
            write_whole(self.path / "labels" / f"{name}.txt", ["".join(labels).encode()])
            write_whole(self.path / "images" / f"{name}.jpg", [cv2.imencode(".jpg", pixels)[1].tobytes()])

    def close(self) -> None:
        pass
