"""A folder of images as a video."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from skyfollow.media.pixels import stretched
from skyfollow.media.video_file import Develop
from skyfollow.tracking.inputs import checked_frame

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")


def image_files(folder: Path) -> list[Path]:
    """The folder's images in natural order (2.jpg before 10.jpg), whatever the letter case."""
    images = (path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
    return sorted((path for path in images if not path.name.startswith(".") and path.is_file()), key=_natural)


def _natural(path: Path) -> tuple[list[str | float], str]:
    name = path.stem.casefold()
    if re.fullmatch(r"\d+\.\d+", name):  # a time stamp in seconds, where .5 comes after .25
        return ["", float(name), ""], path.name
    return [int(part) if odd % 2 else part for odd, part in enumerate(re.split(r"(\d+)", name))], path.name


def read_image(path: Path) -> np.ndarray | None:
    """8-bit BGR, upright; None where the file does not decode."""
    content = np.fromfile(path, np.uint8)  # imread cannot open every path on Windows
    try:
        pixels = cv2.imdecode(content, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        return None
    return pixels if pixels is None or pixels.dtype == np.uint8 else stretched(pixels)


class ImageFolder:
    def __init__(self, path: Path, files: Sequence[Path], fps: float) -> None:
        self.path, self.fps, self.files = path, fps, files
        self.problems: dict[str, str] = {}
        self.times = np.arange(len(files)) / fps
        first = next(self.pictures(0, len(files)), None)
        if first is None:
            raise ValueError(f"{path} holds no images that can be read ({', '.join(IMAGE_SUFFIXES)})")
        height, width = checked_frame(first[1]()).shape[:2]
        self.size = width, height

    def key_before(self, index: int) -> int:
        return index

    def pictures(self, start: int, stop: int) -> Iterator[tuple[int, Develop]]:
        for index in range(start, stop):
            pixels = read_image(self.files[index])
            if pixels is None:
                self.problems.setdefault("damaged", f"{self.files[index]} (frame {index}) does not decode")
            else:
                yield index, pixels.view
