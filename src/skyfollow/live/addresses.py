"""Which sources are live, and how to name one without giving away its password."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

_URL = re.compile(r"\s*([a-z][a-z0-9+]+):/+(.*)", re.IGNORECASE | re.DOTALL)


def is_url(source: str) -> bool:
    return bool(_URL.match(source))


def is_camera(source: str) -> bool:
    return source.startswith(("/dev/video", "/dev/v4l/")) or (source.isdecimal() and not Path(source).exists())


def is_pipe(source: str) -> bool:
    return source in ("-", "/dev/stdin") or (not is_url(source) and Path(source).is_fifo())


def is_live(source: object) -> bool:
    """False for what `Video` reads: a file, a folder or a list of them."""
    if isinstance(source, str | os.PathLike):
        text = str(source)
        return is_url(text) or is_camera(text) or is_pipe(text) or text.lower().endswith(".sdp")
    return not (isinstance(source, Sequence) and all(isinstance(part, str | os.PathLike) for part in source))


def public_name(source: str) -> str:
    """Of an address, only the scheme, host and port: cameras take passwords in the path and the query too."""
    url = _URL.match(source)
    if not url:
        return "standard input" if source == "-" else f"camera {source}" if is_camera(source) else source
    credentials, _, rest = url[2].rpartition("@")
    host = re.match(r"(\[[\da-fA-F:]+\]|[\w.-]*)(:\d+)?(?=$|[/?])", rest)
    is_plain = host and not re.search(r"[/?#]", credentials)
    return f"{url[1]}://{host[0] if host and is_plain else '…'}"
