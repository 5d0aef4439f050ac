"""CVAT for video 1.1."""

import time
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from skyfollow.media.track_files.rows import Row
from skyfollow.media.track_files.writer import Footage, Writer, corners_within, write_whole

LEAST_PAUSE = 1.0  # seconds between two savings
SAVING_SHARE = 0.03  # of the running time, at most


class CvatWriter(Writer):
    """The format groups boxes by track, so it cannot be appended to. The whole file is saved anew now and then."""

    def __init__(self, path: Path, footage: Footage) -> None:
        super().__init__(path, footage)
        self._tracks: dict[int, array[float]] = {}  # six numbers a box: frame, outside and the corners
        self._save()

    def write(self, rows: Sequence[Row], pixels: np.ndarray | None = None) -> None:
        size = self.footage.size if pixels is None else (pixels.shape[1], pixels.shape[0])
        for row in rows:
            box = (row.frame, not row.found, *corners_within(row.box, size))
            self._tracks.setdefault(row.id, array("d")).extend(box)
        if time.monotonic() >= self._due:
            self._save()

    def close(self) -> None:
        self._save()

    def _save(self) -> None:
        began = time.monotonic()
        write_whole(self.path, (line.encode() + b"\n" for line in self._lines()))
        self._due = began + max(LEAST_PAUSE, (time.monotonic() - began) / SAVING_SHARE)

    def _lines(self) -> Iterator[str]:
        size = self.footage.size
        count = self.footage.count or int(max((boxes[-6] + 1 for boxes in self._tracks.values()), default=0))
        yield '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n  <meta><task>'
        yield f"    <size>{count}</size><mode>interpolation</mode>"
        yield f"    <start_frame>0</start_frame><stop_frame>{max(count - 1, 0)}</stop_frame>"
        labels = (f"<label><name>{escape(name)}</name><attributes/></label>" for name in self.footage.classes)
        yield f"    <labels>{''.join(labels)}</labels>"
        if size:
            yield f"    <original_size><width>{size[0]}</width><height>{size[1]}</height></original_size>"
        yield "  </task></meta>"
        for number, boxes in sorted(self._tracks.items()):
            yield f'  <track id="{number}" label={quoteattr(self.footage.class_of(number))} source="auto">'
            for first in range(0, len(boxes), 6):
                frame, outside, *corners = boxes[first : first + 6]
                yield _box(frame, outside, *corners)
                following = boxes[first + 6] if first + 6 < len(boxes) else count
                if not outside and following > frame + 1:  # CVAT would carry the box on through frames without one
                    yield _box(frame + 1, True, *corners)
            yield "  </track>"
        yield "</annotations>"


def _box(frame: float, outside: float, left: float, top: float, right: float, bottom: float) -> str:
    return (
        f'    <box frame="{frame:.0f}" keyframe="1" outside="{outside:.0f}" occluded="0" '
        f'xtl="{left:.2f}" ytl="{top:.2f}" xbr="{right:.2f}" ybr="{bottom:.2f}" z_order="0"/>'
    )
