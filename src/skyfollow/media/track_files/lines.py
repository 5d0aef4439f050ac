"""The formats with a line for each row."""

import json
import os
import stat
import sys
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from skyfollow.media.track_files.rows import COLUMNS, Row
from skyfollow.media.track_files.writer import Footage, Writer

JSON_FORMAT = 1
MOST_UNREAD = 2  # frames


class LineWriter(Writer):
    """Each call's lines go to the system at once, and a full disk leaves no half line."""

    header = ""

    def __init__(self, path: Path, footage: Footage) -> None:
        super().__init__(path, footage)
        self._is_file, self._length = str(path) != "-", 0
        self._file = open(path if self._is_file else sys.stdout.fileno(), "wb", 0, closefd=self._is_file)  # noqa: SIM115
        self._append(self.header)

    @abstractmethod
    def line(self, row: Row) -> str: ...

    def write(self, rows: Sequence[Row], pixels: np.ndarray | None = None) -> None:
        self._append("".join(map(self.line, rows)))

    def close(self) -> None:
        self._file.close()

    @property
    def is_unread(self) -> bool:
        """Whether the last few calls' lines still wait in a pipe. Only Linux tells a writer that."""
        if sys.platform != "linux" or not stat.S_ISFIFO(os.fstat(self._file.fileno()).st_mode):
            return False
        import fcntl
        import termios

        unread = int.from_bytes(fcntl.ioctl(self._file, termios.FIONREAD, bytes(4)), sys.byteorder)
        return unread > (MOST_UNREAD - 0.5) * self._last_length

    def _append(self, text: str) -> None:
        content, done = text.encode(), 0
        self._last_length = len(content)
        try:
            while done < len(content):
                done += self._file.write(content[done:]) or 0
        except OSError as error:
            if self._is_file:
                with suppress(OSError):
                    self._file.truncate(self._length)
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self._length += done


class CsvWriter(LineWriter):
    header = ",".join(COLUMNS) + "\n"

    def line(self, row: Row) -> str:
        x, y, w, h = row.box
        return f"{row.frame},{row.time:.4f},{row.id},{x:.2f},{y:.2f},{w:.2f},{h:.2f},{row.score:.4f},{row.state}\n"


class JsonWriter(LineWriter):
    def write_idle(self, frame: int, time: float) -> None:
        """A line for a frame without targets, so that an operator can name it."""
        fields = {"frame": frame, "time": round(time, 4), "id": None, "state": "idle", "found": False}
        self._append(json.dumps({**fields, "format": JSON_FORMAT}) + "\n")

    def line(self, row: Row) -> str:
        fields = {
            "frame": row.frame,
            "time": round(row.time, 4),
            "id": row.id,
            **{name: round(float(value), 2) for name, value in row.box._asdict().items()},
            "score": round(float(row.score), 4),
            "state": row.state.value,
            "found": row.found,
            **{name: round(float(value), 4) for name, value in zip(("dx", "dy"), row.offset, strict=True)},
            **{name: round(float(value), 2) for name, value in zip(("vx", "vy"), row.velocity, strict=True)},
            "format": JSON_FORMAT,
        }
        return json.dumps(fields) + "\n"


class MotWriter(LineWriter):
    """MOTChallenge counts frames and pixels from 1."""

    def line(self, row: Row) -> str:
        if not row.found:
            return ""
        x, y, w, h = row.box
        return f"{row.frame + 1},{row.id},{x + 1:.2f},{y + 1:.2f},{w:.2f},{h:.2f},{row.score:.4f},-1,-1,-1\n"
