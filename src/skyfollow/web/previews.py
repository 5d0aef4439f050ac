"""A small copy of the video that can be entered anywhere, made while nothing else is going on.

Reaching a frame means decoding from the key frame before it, which may lie hundreds of large frames back.
The copy has a key frame every half second. It lives in a temporary file that vanishes with the process.
"""

import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import av
import cv2
import numpy as np

from skyfollow.media.video import Video, VideoFrame
from skyfollow.web.pictures import shrunk

SIDE = 960  # pixels: the longer one
GROUP = 16  # frames from one key frame to the next
MOST_BYTES = 2**31  # later frames go without a preview
_OPTIONS = {"preset": "ultrafast", "tune": "zerolatency", "crf": "27", "x264-params": f"keyint={GROUP}:scenecut=0"}


class _Entry(NamedTuple):
    start: int  # bytes: where the frame's group begins
    stop: int  # where the frame itself ends
    size: tuple[int, int]  # of the original


class Previews:
    def __init__(self, video: Video, is_wanted_elsewhere: Callable[[], bool]) -> None:
        self._video, self._is_wanted_elsewhere = video, is_wanted_elsewhere
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        self._entries: dict[int, _Entry] = {}
        self._closed = threading.Event()
        self.progress = 0.0  # 1 once no more will come
        self._thread = threading.Thread(target=self._make, name="skyfollow-previews", daemon=True)
        self._thread.start()

    def frame(self, index: int) -> tuple[VideoFrame, tuple[int, int]] | None:
        """The small frame and the original's size, if it has been made yet."""
        entry = self._entries.get(index)
        if entry is None:
            return None
        with self._lock:
            self._file.seek(entry.start)
            content = self._file.read(entry.stop - entry.start)
        decoder = av.CodecContext.create("h264", "r")
        decoder.thread_count = 1
        packets = [*decoder.parse(content), *decoder.parse(None), None]
        last = [frame for packet in packets for frame in decoder.decode(packet)][-1]
        pixels = cv2.cvtColor(last.to_ndarray(), cv2.COLOR_YUV2BGR_I420)
        return VideoFrame(index, float(self._video.times[index]), pixels), entry.size

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self._file.close()

    def _make(self) -> None:
        with suppress(OSError, ValueError):  # without previews, jumps are slower and just as exact
            self._encode_all()
        self.progress = 1.0

    def _encode_all(self) -> None:
        scale = min(SIDE / max(self._video.size), 1)
        width, height = (max(round(side * scale / 2) * 2, 2) for side in self._video.size)
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuv420p"
        encoder.time_base, encoder.thread_count, encoder.options = Fraction(1, 30), 1, dict(_OPTIONS)
        start = stop = 0
        for index, _, pixels in self._video.frames():
            while self._is_wanted_elsewhere() and not self._closed.wait(0.1):
                pass
            if self._closed.is_set() or stop > MOST_BYTES:
                return
            small = cv2.cvtColor(cv2.resize(shrunk(pixels, width), (width, height)), cv2.COLOR_BGR2YUV_I420)
            frame = av.VideoFrame.from_numpy_buffer(small.view(np.uint8), "yuv420p")
            frame.pts = index
            (packet,) = encoder.encode(frame)
            with self._lock:
                self._file.seek(stop)
                self._file.write(packet)
                self._file.flush()
            start, stop = stop if packet.is_keyframe else start, stop + packet.size
            self._entries[index] = _Entry(start, stop, (pixels.shape[1], pixels.shape[0]))
            self.progress = index / self._video.count
