"""H.264 in an MP4 that browsers play, and that stays readable if its writer is killed."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from skyfollow.media.times import DEFAULT_FPS

TICK = Fraction(1, 90_000)  # seconds
# Half-second fragments reach the disk as they are made, and closing turns them into an ordinary MP4.
_CONTAINER = {"movflags": "hybrid_fragmented+empty_moov", "frag_duration": "500000", "flush_packets": "1"}
_BT601, _LIMITED_RANGE = 6, 1  # what OpenCV's conversion gives


class VideoWriter:
    """Takes BGR frames. The first sets the size, made even by repeating an edge; later ones are scaled to it."""

    def __init__(self, path: str | Path, fps: float = DEFAULT_FPS, crf: int = 23) -> None:
        self.path, self._fps = Path(path), fps
        self.path.write_bytes(b"")  # fail now, and with the system's own words
        self._container = av.open(f"file:{self.path}", "w", format="mp4", options=_CONTAINER)
        options = {"preset": "veryfast", "tune": "zerolatency", "crf": str(crf)}
        rate = Fraction(fps).limit_denominator(1001)
        self._stream = self._container.add_stream("libx264", rate, options)
        self._size: tuple[int, int] | None = None
        self._origin, self._stamp = 0.0, -1

    def write(self, pixels: np.ndarray, time: float | None = None) -> None:
        """Add a frame, at `time` seconds, or else one frame's time after the last."""
        if self._size is None:
            self._begin(pixels.shape[1], pixels.shape[0])
            self._origin, stamp = time or 0.0, 0
        else:
            stamp = round(self._stamp + 1 / self._fps / TICK if time is None else (time - self._origin) / TICK)
        if pixels.shape[1::-1] != self._size:
            pixels = cv2.resize(pixels, self._size, interpolation=cv2.INTER_AREA)
        height, width = pixels.shape[:2]
        if width % 2 or height % 2:
            pixels = cv2.copyMakeBorder(pixels, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        planes: np.ndarray = cv2.cvtColor(pixels, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        frame.pts = self._stamp = max(stamp, self._stamp + 1)
        frame.time_base = TICK
        self._encode(frame)

    def close(self) -> None:
        try:
            if self._size is not None:
                self._size = None
                self._encode(None)
        finally:
            self._container.close()

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with suppress(*([av.FFmpegError] if kind else [])):  # the first error is the one to tell
            self.close()

    def _begin(self, width: int, height: int) -> None:
        self._size, codec = (width, height), self._stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        codec.colorspace, codec.color_range, codec.time_base = _BT601, _LIMITED_RANGE, TICK
        codec.gop_size, codec.thread_count = max(round(2 * self._fps), 1), 2

    def _encode(self, frame: av.VideoFrame | None) -> None:
        try:
            for packet in self._stream.encode(frame):
                packet.duration = round(1 / self._fps / TICK)
                self._container.mux(packet)
        except av.FFmpegError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None
