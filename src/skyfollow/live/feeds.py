"""One connection to each kind of live source, as a run of pictures."""

import sys
import time
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from av.video.stream import VideoStream

from skyfollow.live.addresses import is_pipe, is_url
from skyfollow.live.backlog import without_backlog
from skyfollow.media.pixels import Orientation, shown
from skyfollow.media.video import Video
from skyfollow.media.video_file import Develop, decoded
from skyfollow.tracking.inputs import checked_frame, checked_time

OPEN_TIMEOUT = 10.0  # seconds
READ_TIMEOUT = 2.0  # seconds of silence after which a connection counts as broken
ONE_THREAD_PIXELS = 2048 * 1152  # larger pictures need frame threads to keep up, each of which adds a frame's delay
_OPTIONS = {
    "analyzeduration": "100000",  # microseconds
    "fpsprobesize": "0",
    "max_delay": "100000",  # microseconds to wait for a packet that is out of order
}
_SCHEME_OPTIONS = {"rtsp": {"rtsp_flags": "prefer_tcp"}, "udp": {"overrun_nonfatal": "1"}}


class Picture(NamedTuple):
    stamp: float | None  # seconds on the source's own clock
    develop: Develop
    size: int  # bytes, roughly
    is_stored: bool = False  # it comes from a file, which has an end and can wait


Feed = Generator[Picture, None, None]


def stream_feed(address: str, may_skip: bool) -> Feed:
    """RTSP, RTP, UDP, HTTP, an SDP file or a pipe. Its errors never hold the address."""
    options, timeout = dict(_OPTIONS), None if is_pipe(address) else (OPEN_TIMEOUT, READ_TIMEOUT)
    options |= _SCHEME_OPTIONS.get(address.partition(":")[0], {})
    if address == "-":
        address = f"pipe:{sys.stdin.fileno()}"
    elif not is_url(address):
        address, options["protocol_whitelist"] = f"file:{Path(address)}", "file,udp,rtp"
    try:
        with (
            av.open(address.strip(), "r", container_options=options, timeout=timeout) as container,
            ExitStack() as threads,
        ):
            stream = next(iter(container.streams.video), None)
            if not isinstance(stream, VideoStream) or not stream.codec_context:
                raise ConnectionError("it carries no video")
            codec, orientation = stream.codec_context, None
            is_large = codec.width * codec.height > ONE_THREAD_PIXELS
            codec.thread_type, codec.thread_count = "FRAME", 3 if is_large else 1  # slice threads conceal no loss
            is_stored = (container.duration or 0) > 0 and container.format.name not in ("rtsp", "sdp", "rtp")
            has_clock = not container.format.flags & av.format.Flags.no_timestamps.value
            has_clock &= container.format.name not in ("mpjpeg", "jpeg_pipe")  # FFmpeg makes up 25 a second
            packets = container.demux(stream)
            if may_skip and not is_stored:
                packets = threads.enter_context(closing(without_backlog(packets)))
            for packet in packets:
                for frame in decoded(stream, packet if packet.size else None):
                    orientation = orientation or Orientation.of(frame)
                    stamp = float(frame.pts * stream.time_base) if has_clock and frame.pts is not None else None
                    size = frame.width * frame.height * frame.format.bits_per_pixel // 8
                    yield Picture(stamp, partial(shown, frame, orientation), size, is_stored)
        return
    except av.FFmpegError as error:
        reasons = {
            av.ExitError: "nothing arrived in time",
            av.InvalidDataError: "it is not a video that can be streamed",
        }
        reason = reasons.get(type(error), error.strerror)
    raise ConnectionError(reason)  # out here, so that FFmpeg's error, with the address, is not chained to it


def camera_feed(camera: str) -> Feed:
    capture = cv2.VideoCapture(int(camera) if camera.isdecimal() else camera)
    try:
        if not capture.isOpened():
            raise ConnectionError("there is no such camera, or it is in use")
        while (pixels := capture.read()[1]) is not None:
            yield Picture(None, pixels.view, pixels.nbytes)
    finally:
        capture.release()


def array_feed(frames: Iterable[Any], fps: float | None) -> Feed:
    """Arrays, or pairs of an array and its time in seconds."""
    for number, item in enumerate(frames):
        pixels, stamp = item if isinstance(item, tuple) and len(item) == 2 else (item, fps and number / fps)
        pixels = np.array(checked_frame(pixels))  # a camera fills its buffer again
        yield Picture(checked_time(stamp), pixels.view, pixels.nbytes)


def replay_feed(video: Video) -> Feed:
    """A recording at its own speed."""
    began = None
    for _, seconds, pixels in video.frames():
        began = began or time.monotonic() - seconds
        time.sleep(max(began + seconds - time.monotonic(), 0))
        yield Picture(seconds, pixels.view, pixels.nbytes)
