"""One video's targets, with undo and saving."""

import threading
import time
from collections import deque
from collections.abc import Callable

from skyfollow.web.project_file import ProjectFile
from skyfollow.web.targets import Target

Targets = tuple[Target, ...]
MOST_UNDOS = 200
LEAST_PAUSE = 1.0  # seconds between savings while tracking
SAVING_SHARE = 0.03  # of the tracking time, at most


class Project:
    """`targets` is replaced whole, so any thread may read it."""

    def __init__(self, file: ProjectFile) -> None:
        self.targets: Targets = file.read()
        self.past: deque[Targets] = deque(maxlen=MOST_UNDOS)
        self.future: deque[Targets] = deque()
        self.unsaved: str | None = None  # why the last saving failed
        self._file, self._lock, self._due = file, threading.RLock(), 0.0

    def change(self, changed: Callable[[Targets], Targets], undoable: bool = True) -> None:
        with self._lock:
            targets = changed(self.targets)
            if undoable and targets != self.targets:
                self.past.append(self.targets)
                self.future.clear()
            self.targets = targets
            self.save()

    def change_one(self, id: int, changed: Callable[[Target], Target]) -> None:
        with self._lock:
            old = self.target(id)
            self.change(lambda targets: tuple(changed(old) if target is old else target for target in targets))

    def target(self, id: int) -> Target:
        for target in self.targets:
            if target.id == id:
                return target
        raise ValueError("that target has been deleted")

    def undo(self) -> None:
        self._travel(self.past, self.future)

    def redo(self) -> None:
        self._travel(self.future, self.past)

    def save(self) -> None:
        """A failure loses nothing that is in memory: the page shows it, and saving is tried again."""
        with self._lock:
            began = time.monotonic()
            try:
                self._file.write(self.targets)
                self.unsaved = None
            except OSError as error:
                self.unsaved = f"Not saved: {error.strerror}. Fix that, or export and start again with --projects"
            except ValueError as error:
                self.unsaved = f"Not saved: {error}"
            self._due = began + max(LEAST_PAUSE, (time.monotonic() - began) / SAVING_SHARE)

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def _travel(self, source: deque[Targets], destination: deque[Targets]) -> None:
        with self._lock:
            if source:
                destination.append(self.targets)
                self.targets = source.pop()
                self.save()
