"""What all track writers share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from skyfollow.box import Box
from skyfollow.media.track_files.rows import Row


@dataclass(frozen=True)
class Footage:
    """What the label formats say about the video."""

    size: tuple[int, int] | None = None  # width, height: boxes are cut to it
    count: int | None = None  # frames
    label: str = "target"  # the class of a target without a name
    names: Mapping[int, str] = field(default_factory=dict)  # classes by id

    @property
    def classes(self) -> list[str]:
        return list(dict.fromkeys([*(name for _, name in sorted(self.names.items())), self.label]))

    def class_of(self, id: int) -> str:
        return self.names.get(id, self.label)


class Writer(ABC):
    """Whatever stops the program, the file that it leaves is readable."""

    def __init__(self, path: Path, footage: Footage) -> None:
        self.path, self.footage = path, footage

    @abstractmethod
    def write(self, rows: Sequence[Row], pixels: np.ndarray | None = None) -> None:
        """Add rows, in the order of their frames. YOLO takes one frame's rows at a time, with its pixels."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with suppress(*([OSError] if kind else [])):  # the first error is the one to tell
            self.close()


def corners_within(box: Box, size: tuple[int, int] | None) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of the box's part in the picture."""
    width, height = size or (np.inf, np.inf)
    left, right = (min(max(x, 0.0), width) for x in (box.x, box.x + box.w))
    top, bottom = (min(max(y, 0.0), height) for y in (box.y, box.y + box.h))
    return left, top, right, bottom


def write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    """Replace `path` in one step, so that it is never half written."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(chunks)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
