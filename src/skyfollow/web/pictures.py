"""Frames on their way to the page."""

import json
import threading
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from starlette.responses import Response

from skyfollow.media.video import Video, VideoFrame

NEAR = 32  # frames that an open decoder passes over rather than seeking
QUALITY = 90  # of JPEG


def shrunk(pixels: np.ndarray, width: int) -> np.ndarray:
    while pixels.shape[1] >= 2 * width and len(pixels) > 1:  # halving is the one fast way that does not alias
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, len(pixels) // 2))
    if pixels.shape[1] < 1.2 * width:
        return pixels
    return cv2.resize(pixels, (width, max(round(len(pixels) * width / pixels.shape[1]), 1)))


def picture_response(frame: VideoFrame | None, width: int, **facts: Any) -> Response:
    """A JPEG about `width` pixels wide at most. Its header says which frame it is, and how large that really is."""
    if frame is None:
        return Response(status_code=204)
    facts = {"index": frame.index, "time": frame.time, "size": frame.pixels.shape[1::-1], **facts}
    content = cv2.imencode(".jpg", shrunk(frame.pixels, width), [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()
    return Response(content, media_type="image/jpeg", headers={"X-Picture": json.dumps(facts)})


class Reader:
    """Any frame, with the decoder left open for stepping and playing in either direction."""

    def __init__(self, video: Video) -> None:
        self._video, self._lock = video, threading.Lock()
        self._frames: Iterator[VideoFrame] = iter(())
        self._last: VideoFrame | None = None
        self._step = 1

    def frame(self, index: int) -> VideoFrame:
        """The frame itself, or the next one that decodes."""
        index = self._video.locate(index)
        with self._lock:
            if self._last and self._last.index == index:
                return self._last
            gap = index - self._last.index if self._last else 0
            if not 0 < gap * self._step <= NEAR:
                self._step = -1 if -4 <= gap < 0 else 1
                start, stop = (index, None) if self._step > 0 else (0, index + 1)
                self._frames = self._video.frames(start, stop, backward=self._step < 0)
            self._last = next((frame for frame in self._frames if (frame.index - index) * self._step >= 0), None)
            if self._last is None:
                raise ValueError(f"frame {index} is damaged and does not decode")
            return self._last

    def close(self) -> None:
        with self._lock:
            self._frames, self._last = iter(()), None
