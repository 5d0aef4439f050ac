"""Annotated images and videos as records. Nothing is decoded until a sample needs it."""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np

from skyfollow.media import image_folder
from skyfollow.media.video import Video

Item = TypeVar("Item")


class Moment(NamedTuple):
    """One frame of a video file."""

    video: Video
    number: int


@dataclass(frozen=True)
class Photo:
    """A still image with boxes [N,4]: x, y, w, h as fractions of the image's size."""

    name: str
    image: Path
    boxes: np.ndarray


@dataclass(frozen=True)
class Clip:
    """One object through one or more frames. Each frame has a mask file, or a polygon [N,2] in 0-based pixels."""

    name: str
    frames: Sequence[Path | Moment]
    outlines: Sequence[Path | np.ndarray]


Record = Photo | Clip


class Lazy(Sequence[Item]):
    """`make` applied to a row when it is asked for: the large data sets have millions of frames."""

    def __init__(self, make: Callable[[Any], Item], rows: np.ndarray) -> None:
        self.make, self.rows = make, rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        return Lazy(self.make, self.rows[index]) if isinstance(index, slice) else self.make(self.rows[index])


def read_image(frame: Path | Moment, flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
    """In colour, the pixels are those that a tracker would be given."""
    if isinstance(frame, Moment):
        return frame.video.frame(frame.number).pixels
    if flags == cv2.IMREAD_COLOR:
        image = image_folder.read_image(frame)
    else:
        image = cv2.imdecode(np.fromfile(frame, np.uint8), flags) if frame.stat().st_size else None
    if image is None:
        raise ValueError(f"{frame} is not an image that can be read")
    return image


def images_under(folder: Path) -> list[Path]:
    suffixes = image_folder.IMAGE_SUFFIXES
    found = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes and not path.name.startswith("."))
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path).lower()))


def number_rows(path: Path) -> list[list[float]]:
    rows = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        try:
            rows.append([float(value) for value in re.split(r"[,;\s]+", line.strip()) if value])
        except ValueError:
            raise ValueError(f"{path}, line {number}: expected numbers, found {line[:60]!r}") from None
    return [row for row in rows if row]


def box_outline(x: float, y: float, w: float, h: float) -> np.ndarray:
    return rounded(np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)], np.float32))


def rounded(corners: np.ndarray) -> np.ndarray:
    """Cut a quadrilateral's corners, so that its bounds grow under rotation about as a real object's do."""
    return np.concatenate([0.82 * corners + 0.18 * np.roll(corners, step, 0) for step in (1, -1)]).astype(np.float32)


def held_out_names(names: set[str], share: float, least: int = 1) -> set[str]:
    """The same `share` of the names on every machine, but never all of them."""
    order = sorted(names, key=lambda name: (zlib.crc32(name.encode(errors="replace")), name))
    return set(order[: min(max(round(share * len(order)), least), len(order) - 1)])
