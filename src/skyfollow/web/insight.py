"""What the tracker saw in a frame, in the form that the page draws."""

import base64
import threading
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from skyfollow.box import Box
from skyfollow.tracking.loop import Loop
from skyfollow.tracking.rule import Track
from skyfollow.web.replay import Replay
from skyfollow.web.targets import Stretch, Target

HEAT_SIDE = 96  # pixels
NEAR = 32  # frames: how many replayed tracks are held, and how far a replay runs on rather than starting anew
REBUILT = "Worked out again from this target's boxes, so it may differ a little from the run that was saved."


def described(loop: Loop, track: Track) -> dict[str, Any]:
    looks = [{"area": _plain(a), "span": _plain(span), "heat": _heat(heat)} for a, heat, span in track.result.looks]
    rejected = [
        {"box": _plain(box), "match": float(match), "likeness": like and float(like), "reason": reason}
        for box, match, like, reason in track.result.candidates
    ]
    return {"looks": looks, "rejected": rejected, "views": [_data_url(v) for v in loop.rule.views(track.memory)]}


class Inspector:
    """Keeps its replay open, so that stepping and playing cost one frame's tracking each."""

    def __init__(self, replay: Replay) -> None:
        self._replay, self._lock = replay, threading.Lock()
        self._stretch: Stretch | None = None
        self._tracks: Iterator[tuple[int, Track]] = iter(())
        self._recent: dict[int, Track] = {}

    def insight(self, target: Target, frame: int) -> dict[str, Any] | None:
        stretch = target.stretch_at(frame)
        offset = stretch.offset_of(frame)
        sample = stretch.samples[offset] if offset < len(stretch.samples) else None
        if sample is None:
            return None
        with self._lock:
            track = self._track(target, stretch, offset)
        if track is None:
            return None
        note = "You marked this frame." if offset == 0 else ""
        if offset and track.result.box.iou(Box(*sample[:4])) < 0.999:
            note = REBUILT
        return {"target": target.id, "frame": frame, "note": note, **described(self._replay.loop, track)}

    def _track(self, target: Target, stretch: Stretch, offset: int) -> Track | None:
        if stretch is self._stretch and offset in self._recent:
            return self._recent[offset]
        if stretch is not self._stretch or not 0 < offset - max(self._recent, default=offset) <= NEAR:
            self._stretch, self._tracks, self._recent = stretch, self._replay.tracks(target, stretch, offset), {}
        for at, track in self._tracks:
            self._recent[at] = track
            self._recent.pop(at - NEAR, None)
            if at >= offset:
                break
        return self._recent.get(offset)


def _plain(box: Box) -> list[float]:
    return [float(value) for value in box]


def _heat(heat: np.ndarray) -> str:
    levels = cv2.resize((heat.clip(0, 1) * 255).astype(np.uint8), (HEAT_SIDE,) * 2, interpolation=cv2.INTER_CUBIC)
    opacity = (40 + np.sqrt(levels / 255) * 150).astype(np.uint8)
    return _data_url(np.dstack([cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS), opacity]))


def _data_url(pixels: np.ndarray) -> str:
    return "data:image/png;base64," + base64.b64encode(cv2.imencode(".png", pixels)[1].tobytes()).decode()
