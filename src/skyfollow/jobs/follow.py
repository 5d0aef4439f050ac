"""The driver: marked targets followed through a run of frames."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from skyfollow.box import Box
from skyfollow.media.track_files import Row
from skyfollow.tracking.loop import Loop
from skyfollow.tracking.result import Result
from skyfollow.tracking.rule import Track


class Mark(NamedTuple):
    """A person's word for where a target is. An id's first mark starts it, and later ones correct it."""

    id: int
    frame: int
    box: Box


@dataclass(frozen=True, slots=True)
class Step:
    """All targets in one frame."""

    frame: int
    time: float  # seconds
    pixels: np.ndarray
    results: Mapping[int, Result]  # by id
    tracks: Mapping[int, Track]  # by id: hand them to `follow` to go on from the next frame
    stalled: bool = False  # a live source has nothing new: this is its last frame again, with no target found

    @property
    def rows(self) -> list[Row]:
        size = self.pixels.shape[1], self.pixels.shape[0]
        return [Row.of(self.frame, self.time, number, result, size) for number, result in self.results.items()]


def advance(
    loop: Loop, tracks: Mapping[int, Track], pixels: np.ndarray, time: float, boxes: Mapping[int, Box]
) -> dict[int, Track]:
    """The tracks after one more frame, in the order of their ids. `boxes` start or correct targets in it."""
    free = {number: track for number, track in tracks.items() if number not in boxes}
    moved = dict(zip(free, loop.advance(list(free.values()), pixels, time), strict=True)) if free else {}
    for number, box in boxes.items():
        moved[number] = loop.start(pixels, box, time, known=tracks.get(number))
    return dict(sorted(moved.items()))


def follow(
    loop: Loop,
    frames: Iterable[tuple[int, float, np.ndarray]],
    marks: Iterable[Mark],
    tracks: Mapping[int, Track] | None = None,
    backward: bool = False,
) -> Iterator[Step]:
    """A step for each frame, from the `tracks` of the frame before. With `backward`, the frames come last first."""
    boxes: dict[int, dict[int, Box]] = {}
    for mark in marks:
        boxes.setdefault(mark.frame, {})[mark.id] = mark.box
    tracks = tracks or {}
    for index, time, pixels in frames:
        tracks = advance(loop, tracks, pixels, -time if backward else time, boxes.get(index, {}))
        results = {number: _reversed(track.result) if backward else track.result for number, track in tracks.items()}
        yield Step(index, time, pixels, results, tracks)


def _reversed(result: Result) -> Result:
    return replace(result, velocity=(-result.velocity[0], -result.velocity[1]))
