"""A recording: video files or image folders, one after another, as numbered BGR frames."""

import math
import os
import re
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skyfollow.media.image_folder import IMAGE_SUFFIXES, ImageFolder, image_files
from skyfollow.media.read_ahead import read_ahead
from skyfollow.media.times import DEFAULT_FPS, checked_fps, clock_text, parse_place
from skyfollow.media.video_file import Develop, VideoFile

Source = str | os.PathLike[str]
MOST_THREADS = 4  # for decoding: each holds frames of its own
REVERSE_PIXELS = 48 * 1280 * 720  # held at once to play backward
LEAST_REVERSE_FRAMES = 16


class VideoFrame(NamedTuple):
    index: int  # type: ignore[assignment]
    time: float  # seconds since the first frame
    pixels: np.ndarray  # BGR, as a player shows it


class Video:
    """`size` is (width, height), `times` has each frame's seconds, and `fps` is their mean rate.

    It holds no file open, and any number of threads may read from it. `fps` sets the rate of image folders.
    """

    def __init__(self, source: Source | Sequence[Source], fps: float | None = None, threads: int | None = None) -> None:
        sources = [source] if isinstance(source, str | os.PathLike) else source
        if any(re.match(r"\w{2,}:/", str(one)) for one in sources):  # unnamed, since it may hold a password
            raise ValueError("a stream's address cannot stand among recordings")
        self.paths = [Path(one).expanduser() for one in sources]
        if not self.paths:
            raise ValueError("give a video file or a folder of images")
        threads = threads or min((os.cpu_count() or 1) + 1, MOST_THREADS)  # one more, since they wait for one another
        self._parts = [_open(path, checked_fps(fps) or DEFAULT_FPS, threads) for path in self.paths]
        self._firsts = np.cumsum([0] + [len(part.times) for part in self._parts]).tolist()
        starts = np.cumsum([0] + [part.times[-1] + 1 / part.fps for part in self._parts])
        self.times = np.concatenate([start + part.times for start, part in zip(starts, self._parts, strict=False)])
        self.size: tuple[int, int] = self._parts[0].size
        self.count: int = len(self.times)
        self.fps = self.count / float(starts[-1])

    def __len__(self) -> int:
        return self.count

    @property
    def problems(self) -> list[str]:
        """A sentence for each file that is cut short, or in which damage was met so far."""
        return [problem for part in self._parts for problem in part.problems.values()]

    def locate(self, place: int | str, clamp: bool = False) -> int:
        """The frame with this number, or the one on show at `mm:ss`. With `clamp`, the last for any later place."""
        index = parse_place(place)
        if isinstance(index, float):
            is_past = index >= self.count / self.fps
            index = self.count if is_past else int(np.searchsorted(self.times, index + 1e-4, "right")) - 1
        if index >= self.count and not clamp:
            last = f"{self.count - 1} ({clock_text(self.times[-1])})"
            raise ValueError(f"{place} is past the end of the video, whose last frame is {last}")
        return min(index, self.count - 1)

    def size_at(self, index: int) -> tuple[int, int]:
        """The size with which this frame's file begins."""
        return next(self._spans(index, index + 1))[0].size

    def key_before(self, index: int) -> int:
        """The frame at which decoding must begin to reach this one."""
        part, first, within, _ = next(self._spans(index, index + 1))
        return first + part.key_before(within)

    @property
    def files(self) -> list[Path]:
        """Every file that is read."""
        return [file for part in self._parts for file in (part.files if isinstance(part, ImageFolder) else [part.path])]

    def frame(self, index: int) -> VideoFrame:
        for found, develop in self._forward(self.locate(index), index + 1):
            return VideoFrame(found, float(self.times[found]), develop())
        raise ValueError(f"frame {index} is damaged and does not decode")

    def frames(self, start: int = 0, stop: int | None = None, backward: bool = False) -> Iterator[VideoFrame]:
        """The frames of range(start, stop) that decode, last first if `backward`. A thread decodes ahead."""
        span = max(start, 0), self.count if stop is None else min(stop, self.count)
        for index, pixels in read_ahead(self._backward(*span) if backward else self._forward(*span)):
            yield VideoFrame(index, float(self.times[index]), pixels)

    def _spans(self, start: int, stop: int) -> Iterator[tuple[VideoFile | ImageFolder, int, int, int]]:
        """Each part that the range touches, with its first frame's number and its own share of the range."""
        for part, first in zip(self._parts, self._firsts, strict=False):
            low, high = max(start - first, 0), min(stop - first, len(part.times))
            if low < high:
                yield part, first, low, high

    def _forward(self, start: int, stop: int) -> Generator[tuple[int, Develop], None, None]:
        for part, first, low, high in self._spans(start, stop):
            for index, develop in part.pictures(low, high):
                yield first + index, develop

    def _backward(self, start: int, stop: int) -> Generator[tuple[int, Develop], None, None]:
        for part, first, low, high in reversed(list(self._spans(start, stop))):
            most = max(REVERSE_PIXELS // math.prod(part.size), LEAST_REVERSE_FRAMES)
            while high > low:
                begin = max(low, part.key_before(high - 1), high - most)
                held, high = list(part.pictures(begin, high)), begin
                while held:
                    index, develop = held.pop()
                    yield first + index, develop


def _open(path: Path, fps: float, threads: int) -> VideoFile | ImageFolder:
    if path.is_dir():
        return ImageFolder(path, image_files(path), fps)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return ImageFolder(path, [path], fps)
    return VideoFile(path, threads)
