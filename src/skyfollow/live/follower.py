"""Targets followed on a live source, under commands that refer to frames already past."""

import math
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from queue import SimpleQueue

import numpy as np

from skyfollow.box import Box
from skyfollow.jobs.follow import Step, advance
from skyfollow.jobs.marks import Target, as_marks
from skyfollow.live.commands import Command
from skyfollow.live.source import LiveSource
from skyfollow.media.times import parse_place
from skyfollow.media.video import VideoFrame
from skyfollow.tracking.inputs import MOST_FRAME_SIDE, MOST_TARGETS, checked_box
from skyfollow.tracking.loop import Loop
from skyfollow.tracking.result import Result, State
from skyfollow.tracking.rule import Track

STALL = 0.35  # seconds without a frame after which no target counts as found
STALL_REPEAT = 0.1  # seconds between the steps that say so
HISTORY = 90  # frames for a source to keep where commands are expected
MOST_CATCH_UP = 24  # frames, evenly spread, on the way from a command's frame to the newest


class LiveFollower:
    """`send` commands from any thread. One that cannot be obeyed goes to `notify`, and tracking goes on."""

    def __init__(
        self,
        loop: Loop,
        source: LiveSource,
        targets: Sequence[Target] = (),
        start: int | str = 0,
        end: int | str | None = None,
        notify: Callable[[str], None] = lambda message: None,
    ) -> None:
        self.loop, self.source, self._notify = loop, source, notify
        any_frame = np.broadcast_to(np.uint8(0), (MOST_FRAME_SIDE, MOST_FRAME_SIDE))
        self._marks = as_marks(targets, start, _frame_number, lambda box, _: checked_box(box, any_frame))
        if any(mark.frame for mark in self._marks):
            source.history = max(source.history, HISTORY)
        self._end = math.inf if end is None else parse_place(end)
        self._inbox: SimpleQueue[Command] = SimpleQueue()
        self._pending: list[Command] = []
        self._tracks: dict[int, Track] = {}
        self._earlier: deque[tuple[int, dict[int, Track]]] = deque(maxlen=source.history)
        self._boxes: dict[int, Box] = {}  # to be placed in the frame at hand
        self._last_id = max((mark.id for mark in self._marks), default=0)

    def send(self, command: Command) -> None:
        self._inbox.put(command)

    def steps(self) -> Generator[Step, None, None]:
        """A step for each frame that is taken, and stalled steps while none comes. It closes the source."""
        with self.source:
            step = None
            while not self.source.ended:
                patience = (
                    STALL_REPEAT if step and step.stalled else self.source.silent_since + STALL - time.monotonic()
                )
                frame = self.source.wait(max(patience, 0) if step else STALL)
                if frame is not None:
                    is_last = (frame.index if isinstance(self._end, int) else frame.time) >= self._end
                    step = self._step(frame)
                    yield step
                    if is_last:
                        return
                elif step and not self.source.ended:
                    self._obey_all(step.frame + 1, None)
                    results = {n: Result(track.result.box, 0.0, State.LOST) for n, track in self._tracks.items()}
                    step = replace(step, results=results, tracks=self._tracks, stalled=True)
                    yield step

    def _step(self, frame: VideoFrame) -> Step:
        self._boxes = {}
        if self._obey_all(frame.index, frame) and not self._boxes:
            frame = self.source.wait(0) or frame  # catching up took time
        self._tracks = tracks = advance(self.loop, self._tracks, frame.pixels, frame.time, self._boxes)
        self._earlier.append((frame.index, tracks))
        return Step(*frame, {number: track.result for number, track in tracks.items()}, tracks)

    def _obey_all(self, coming: int, frame: VideoFrame | None) -> bool:
        """Obey all that is due before the `coming` frame, or in it where it is at hand. Says whether any was."""
        reach = coming if frame else coming - 1
        marks = [mark for mark in self._marks if mark.frame <= reach]
        self._marks = self._marks[len(marks) :]
        for mark in marks:  # a bad box among these ends the job, as it does for a recording
            self._obey(Command("correct" if mark.id in self._tracks else "start", *mark[1:], mark.id), coming, frame)
        while not self._inbox.empty():
            self._pending.append(self._inbox.get())
        due = [command for command in self._pending if (command.frame or 0) <= reach]
        self._pending = [command for command in self._pending if (command.frame or 0) > reach]
        for command in due:
            try:
                self._obey(command if command.frame is not None else command._replace(frame=reach), coming, frame)
            except ValueError as error:
                self._notify(f"{command.action} ignored: {error}")
        return bool(marks or due)

    def _obey(self, command: Command, coming: int, frame: VideoFrame | None) -> None:
        numbers, index = self._ids_for(command), command.frame or 0
        if command.action == "stop":
            self._forget(numbers)
            return
        seen = frame if index == coming else self.source.past(index)
        if seen is None:
            raise ValueError(f"frame {index} is no longer kept; the newest is {self.source.decoded - 1}")
        box, (number,) = checked_box(command.box, seen.pixels), numbers
        known = self._tracks.get(number) if command.action == "correct" else None
        self._last_id = max(self._last_id, number)
        self._forget(numbers)
        if seen is frame:
            self._boxes[number] = box
            self._tracks.update({number: known} if known else {})
        else:
            self._tracks[number] = self._caught_up(number, known, seen, box, coming)

    def _forget(self, numbers: list[int]) -> None:
        self._tracks = {number: track for number, track in self._tracks.items() if number not in numbers}
        self._boxes = {number: box for number, box in self._boxes.items() if number not in numbers}

    def _caught_up(self, number: int, known: Track | None, seen: VideoFrame, box: Box, coming: int) -> Track:
        if known:  # as it was then, without what it has since learnt of the wrong object
            before = (tracks.get(number) for index, tracks in reversed(self._earlier) if index < seen.index)
            known = next(before, None) or known
        track = self.loop.start(seen.pixels, box, seen.time, known)
        stride = math.ceil((coming - seen.index) / MOST_CATCH_UP)
        for index in range(seen.index + stride, coming, stride):
            if between := self.source.past(index):
                (track,) = self.loop.advance([track], between.pixels, between.time)
        return track

    def _ids_for(self, command: Command) -> list[int]:
        followed = sorted({*self._tracks, *self._boxes})
        if command.action == "start":
            if len(followed) >= MOST_TARGETS and command.id not in followed:
                raise ValueError(f"the limit is {MOST_TARGETS} targets")
            return [command.id or self._last_id + 1]
        if command.id is not None:
            if command.id not in followed:
                raise ValueError(f"there is no target {command.id}")
            return [command.id]
        if command.action == "correct" and len(followed) != 1:
            raise ValueError(f'there are {len(followed)} targets: say which with "id"')
        return followed


def _frame_number(place: int | str) -> int:
    if isinstance(number := parse_place(place), float):
        raise ValueError(f"on a live source a start is a frame number, not the time {place}")
    return number
