"""The thread that tracks every wanted stretch, all targets on one decoded stream."""

import logging
import threading
import time
from typing import NamedTuple

from skyfollow.box import Box
from skyfollow.jobs.follow import follow
from skyfollow.media.video import VideoFrame
from skyfollow.tracking.claims import is_taken
from skyfollow.tracking.result import Result, State
from skyfollow.tracking.rule import Track
from skyfollow.web.project import Project, Targets
from skyfollow.web.replay import Replay
from skyfollow.web.targets import Step, Stretch, Target


class Task(NamedTuple):
    target: Target
    stretch: Stretch
    room: int  # frames

    @property
    def next_frame(self) -> int:
        return self.stretch.frame_at(self.stretch.next_offset)


class Runner:
    """Call `replan` after each change. `latest` is the newest frame tracked, and `failure` says why it gave up."""

    def __init__(self, project: Project, replay: Replay) -> None:
        self._project, self._replay = project, replay
        self._lock, self._changed = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._tasks: list[Task] = []
        self._done, self._began = 0, 0.0
        self.latest: VideoFrame | None = None
        self.failure: str | None = None

    @property
    def is_busy(self) -> bool:
        return self._thread is not None

    @property
    def progress(self) -> dict[str, float] | None:
        """Frames done and in all, and frames a second."""
        if not self.is_busy:
            return None
        total = self._done + _frames_left(self._tasks)
        return {
            "done": self._done,
            "total": max(total, 1),
            "rate": self._done / (time.monotonic() - self._began + 1e-3),
        }

    def replan(self) -> bool:
        """Returns whether anything is left to track."""
        with self._lock:
            tasks = self._pending()
            if [task[1:] for task in tasks] != [task[1:] for task in self._tasks]:
                self._tasks = tasks
                self._changed.set()
            if tasks and self._thread is None:
                self._done, self._began, self.latest = 0, time.monotonic(), None
                self._thread = threading.Thread(target=self._run, name="skyfollow-track", daemon=True)
                self._thread.start()
            return bool(tasks)

    def stop(self) -> None:
        for target in self._project.targets:
            for stretch in target.stretches:
                stretch.is_wanted = False
        self.replan()

    def close(self) -> None:
        thread = self._thread
        self.stop()
        if thread:
            thread.join()

    def _pending(self) -> list[Task]:
        return [
            Task(target, stretch, room)
            for target in self._project.targets
            for stretch, room in target.rooms(self._replay.video.count).items()
            if stretch.is_wanted and stretch.kind != "gone" and len(stretch.samples) < room
        ]

    def _run(self) -> None:
        while True:
            with self._lock:
                self._changed.clear()
                tasks = self._tasks = self._pending()
                if not tasks:
                    self._thread = None
                    return
            try:
                step = max(task.stretch.step for task in tasks)
                self._track([task for task in tasks if task.stretch.step == step], step)
            except Exception as error:
                if not isinstance(error, ValueError | OSError):
                    logging.getLogger(__name__).exception("tracking failed")
                self.failure = str(error)
                self.stop()
            self._project.save()

    def _track(self, tasks: list[Task], step: Step) -> None:
        """Run from the nearest task until none is under way or the plan changes. Others join as they are reached."""
        waiting = sorted(tasks, key=lambda task: task.next_frame * step, reverse=True)
        active: list[Task] = []
        for frame in self._replay.frames(waiting[-1].next_frame, step):
            if self._changed.is_set():
                return
            while waiting and (frame.index - waiting[-1].next_frame) * step >= 0:
                active.append(waiting.pop())
            active = [task for task in active if _has_room(task, frame.index)]
            if not active:
                return
            active.sort(key=lambda task: task.target.id)
            tracks, results = self._advance(active, frame, step)
            if self._meets_another(tracks, frame.index, step):
                self._project.change(lambda targets: _afresh(targets, step), undoable=False)
                return
            for target, stretch, _ in active:
                stretch.record(stretch.offset_of(frame.index), tracks[target.id], results[target.id])
            self.latest, self._done = frame, self._done + 1
            self._project.save_if_due()
        for task in active + waiting:
            _has_room(task, task.stretch.frame_at(task.room))

    def _advance(self, active: list[Task], frame: VideoFrame, step: Step) -> tuple[dict[int, Track], dict[int, Result]]:
        going = {target.id: stretch.latest[1] for target, stretch, _ in active if stretch.latest}
        (moved,) = follow(self._replay.loop, [frame], [], going, backward=step < 0)
        tracks, results = dict(moved.tracks), dict(moved.results)
        for target, stretch, _ in active:
            if stretch.latest is None:
                if frame.index != stretch.frame:
                    raise ValueError(f"frame {stretch.frame} is damaged and does not decode")
                tracks[target.id] = self._replay.opening(stretch, frame, self._replay.memory_for(target, stretch))
                results[target.id] = tracks[target.id].result
        return tracks, results

    def _meets_another(self, tracks: dict[int, Track], frame: int, step: Step) -> bool:
        """Targets affect each other only when they meet on one object, so until then each may be tracked alone."""
        plain = [target for target in self._project.targets if not target.is_corrected]
        found = [tracks[t.id].result.box for t in plain if t.id in tracks and tracks[t.id].result.found]
        for stretch in (target.side(step)[0] for target in plain if target.id not in tracks):
            offset = stretch.offset_of(frame)
            sample = stretch.samples[offset] if 0 < offset < len(stretch.samples) else None
            if sample and sample[5] is State.TRACKING and is_taken(Box(*sample[:4]), found):
                return not self._changed.is_set()
        return False


def _has_room(task: Task, frame: int) -> bool:
    """Past its room, a stretch is filled up for the frames that did not decode."""
    if task.stretch.offset_of(frame) < task.room:
        return True
    task.stretch.samples += [None] * (task.room - len(task.stretch.samples))
    return False


def _afresh(targets: Targets, step: Step) -> Targets:
    return tuple(t.afresh(step) if not t.is_corrected and t.side(step)[0].samples else t for t in targets)


def _frames_left(tasks: list[Task]) -> int:
    """Stretches of one direction share the frames in which they overlap."""
    left = 0
    for step in (1, -1):
        ours = [task for task in tasks if task.stretch.step == step]
        spans = sorted((task.next_frame * step, task.stretch.frame_at(task.room) * step) for task in ours)
        reached = spans[0][0] if spans else 0
        for first, end in spans:
            left += max(end - max(first, reached), 0)
            reached = max(reached, end)
    return left
