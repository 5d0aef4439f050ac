"""An operator's commands, as JSON lines."""

import json
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from skyfollow.media.tables import parse_box

ACTIONS = ("start", "correct", "stop")
MOST_LINE_BYTES = 65536


class Command(NamedTuple):
    action: str  # start, correct or stop
    frame: int | None = None  # the one that the operator saw; None for the newest
    box: Any = None  # x, y, w, h in that frame
    id: int | None = None  # None: a new id to start, the only target to correct, all targets to stop


def parse_command(line: str | bytes) -> Command:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or fields.get("command") not in ACTIONS:
        raise ValueError('a command is one JSON object, with "command" set to "start", "correct" or "stop"')
    if unknown := fields.keys() - {"command", "frame", "box", "id"}:
        raise ValueError(f"a command has no field {min(unknown)!r}: use command, frame, box and id")
    for name, least in (("frame", 0), ("id", 1)):
        value = fields.get(name)
        if value is not None and (type(value) is not int or value < least):
            raise ValueError(f"a command's {name} must be a whole number from {least}, not {value!r}")
    box = fields.get("box")
    if box is None and fields["command"] != "stop":
        raise ValueError(f'{fields["command"]} needs a "box": [x, y, w, h]')
    box = None if box is None else parse_box(str(box))
    return Command(fields["command"], fields.get("frame"), box, fields.get("id"))


def listen(path: Path, send: Callable[[Command], None], notify: Callable[[str], None]) -> None:
    """Read commands in a thread, from standard input (`-`), a file, or a named pipe, which writers may come back to."""
    is_stdin = str(path) == "-"
    if not is_stdin:
        path.stat()
    elif hasattr(signal, "SIGTTIN"):
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # or a job in a shell's background would be suspended

    def read() -> None:
        with suppress(OSError):
            while True:
                # Unbuffered, since Python cannot exit while a thread holds a buffer's lock.
                with open(sys.stdin.fileno() if is_stdin else path, "rb", 0, closefd=not is_stdin) as file:
                    while line := file.readline(MOST_LINE_BYTES):
                        try:
                            if line.strip():
                                send(parse_command(line))
                        except ValueError as error:
                            notify(f"command ignored: {error}")
                if is_stdin or not path.is_fifo():
                    return

    threading.Thread(target=read, name="skyfollow-commands", daemon=True).start()
