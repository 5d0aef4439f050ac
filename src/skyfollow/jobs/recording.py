"""Targets followed through a recording, forward and backward from where they are marked."""

import pickle
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import IO, Any

import numpy as np

from skyfollow.box import Box
from skyfollow.jobs.follow import Mark, Step, follow
from skyfollow.jobs.marks import Target, as_marks
from skyfollow.media.video import Video, VideoFrame
from skyfollow.tracking.claims import joined
from skyfollow.tracking.inputs import checked_box
from skyfollow.tracking.loop import Loop


class Recording:
    """Checks all that it is given at once. `end` is the last frame to track."""

    def __init__(
        self,
        loop: Loop,
        video: Video,
        targets: Sequence[Target],
        start: int | str = 0,
        end: int | str | None = None,
        backward: bool = False,
    ) -> None:
        if not targets:
            raise ValueError("give a box to follow")
        self.loop, self.video, self.backward = loop, video, backward
        self.marks = as_marks(targets, start, video.locate, self._checked)
        self.stop = video.count if end is None else video.locate(end, clamp=True) + 1
        if self.marks[-1].frame >= self.stop:
            raise ValueError(f"the end, frame {self.stop - 1}, lies before the start, frame {self.marks[-1].frame}")
        self._starts = list({mark.id: mark for mark in reversed(self.marks)}.values())
        self._first = 0 if backward else self.marks[0].frame
        self._turn = max(mark.frame for mark in self._starts) + 1 if backward else 0
        self.work = self.stop - self._first + self._turn  # frames to go through, in both directions

    def steps(self, tick: Callable[[], None] = lambda: None) -> Generator[Step, None, None]:
        """In the order of the frames, so the backward pass is done before the first. `tick` counts `work`."""
        with tempfile.TemporaryFile() as spool:
            places = self._go_back(spool, tick)
            with closing(self._frames(self._first, self.stop, self.marks, tick)) as frames:
                for step in follow(self.loop, frames, self.marks):
                    if step.frame < self._turn and places[step.frame] >= 0:
                        spool.seek(places[step.frame])
                        step = replace(step, results=joined(step.results, pickle.load(spool)))
                    yield step

    def _go_back(self, spool: IO[bytes], tick: Callable[[], None]) -> np.ndarray:
        """Write each frame's results to the spool, so that memory does not grow, and return where they lie."""
        places = np.full(self._turn, -1)
        if self.backward:
            with closing(self._frames(0, self._turn, self._starts, tick, backward=True)) as frames:
                for step in follow(self.loop, frames, self._starts, backward=True):
                    places[step.frame] = spool.tell()
                    pickle.dump(step.results, spool)
        return places

    def _frames(
        self, start: int, stop: int, marks: list[Mark], tick: Callable[[], None], backward: bool = False
    ) -> Generator[VideoFrame, None, None]:
        awaited = sorted({mark.frame for mark in marks}, reverse=not backward)
        frames: Iterator[VideoFrame] = self.video.frames(start, stop, backward)
        for frame in frames:
            if awaited and frame.index == awaited[-1]:
                awaited.pop()
            elif awaited and (frame.index > awaited[-1]) != backward:
                break
            yield frame
            tick()
        if awaited:
            raise ValueError(f"frame {awaited[-1]} is damaged and does not decode: mark the target in another")

    def _checked(self, box: Any, frame: int) -> Box:
        try:
            return checked_box(box, np.broadcast_to(np.uint8(0), self.video.size_at(frame)[::-1]))
        except ValueError:  # the size may have changed within the file
            return checked_box(box, self.video.frame(frame).pixels)
