"""Tracks in files: CSV, JSON Lines, MOT, CVAT's XML and a YOLO data set."""

from pathlib import Path

from skyfollow.media.track_files.cvat import CvatWriter
from skyfollow.media.track_files.lines import CsvWriter, JsonWriter, MotWriter
from skyfollow.media.track_files.rows import Row, read_rows
from skyfollow.media.track_files.writer import Footage, Writer
from skyfollow.media.track_files.yolo import YoloWriter

__all__ = ["FORMATS", "SUFFIXES", "Footage", "Row", "Writer", "format_of", "open_writer", "read_rows"]

FORMATS: dict[str, type[Writer]] = {
    "csv": CsvWriter,
    "jsonl": JsonWriter,
    "mot": MotWriter,
    "cvat": CvatWriter,
    "yolo": YoloWriter,
}
SUFFIXES = {"csv": ".csv", "jsonl": ".jsonl", "mot": ".txt", "cvat": ".xml", "yolo": ""}


def format_of(path: Path) -> str:
    """The format that a file's suffix stands for. `-` is JSON Lines on standard output."""
    for name, suffix in SUFFIXES.items():
        if suffix and path.suffix.lower() == suffix:
            return name
    if str(path) == "-":
        return "jsonl"
    raise ValueError(f"{path} must end in .csv, .jsonl, .txt (MOT) or .xml (CVAT); a video takes --video, YOLO --yolo")


def open_writer(path: str | Path, format: str | None = None, footage: Footage | None = None) -> Writer:
    """A writer that replaces what is at `path`. Use it in a `with` block."""
    return FORMATS[format or format_of(Path(path))](Path(path), footage or Footage())
