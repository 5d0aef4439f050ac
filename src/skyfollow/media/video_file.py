"""One video file, with every frame numbered so that it can be reached exactly."""

from array import array
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from skyfollow.media.pixels import Orientation, shown
from skyfollow.media.times import DEFAULT_FPS, clock_text
from skyfollow.tracking.inputs import MOST_FRAME_SIDE

Develop = Callable[[], np.ndarray]  # converts a decoded picture to BGR, in whichever thread calls it
# What counts as a video in a folder. Not the previews that lie beside one (.lrf, .lrv, .gif), though they open too.
VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg"),
    *(".wmv", ".flv", ".mxf", ".3gp", ".h264", ".264", ".h265", ".265", ".hevc", ".y4m"),
)
_MISSING = -(2**63)
# Not playlists, which would open other files, nor text, which FFmpeg shows as a film of a terminal.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,mxf,nut,ogg,dv,gif,ivf,yuv4mpegpipe,h264,hevc,m4v,mpegvideo,mjpeg,jpeg_pipe"
)
_MP4_OPENINGS = (b"ftyp", b"mdat", b"wide", b"free")


class VideoFile:
    """Opening reads the file's packets once, without decoding them. `problems` says what is cut off or damaged."""

    def __init__(self, path: Path, threads: int) -> None:
        self.path, self._threads = path, threads
        self.problems: dict[str, str] = {}
        with self._open() as container:
            stream = self._stream(container)
            self._read_index(container, stream)
            # What probing found out, which spares later openings from it. PyAV 14 does not tell.
            self._stream_index, self._reorder_depth = stream.index, getattr(stream.codec_context, "reorder_depth", None)
        first = next((frame for _, frame in self._decode(0, threads=1)), None) if len(self.times) else None
        if first is None:
            raise ValueError(f"{path} holds no frame that can be decoded")
        self._orientation = Orientation.of(first)
        self.size = (first.height, first.width) if self._orientation.transpose else (first.width, first.height)

    def key_before(self, index: int) -> int:
        """The frame at which decoding must begin to reach this one."""
        return min(int(self._key_frames[self._key_for(index)]), index)

    def pictures(self, start: int, stop: int) -> Iterator[tuple[int, Develop]]:
        expected = start
        for index, frame in self._decode(start, self._threads):
            if index >= stop:
                break
            if index >= expected:
                self._note_gap(expected, index)
                yield index, partial(shown, frame, self._orientation)
                expected = index + 1
                if expected == stop:
                    return
        self._note_gap(expected, stop)

    def _note_gap(self, start: int, stop: int) -> None:
        if start < stop:
            where = f"frame {start} ({clock_text(self.times[start])})"
            self.problems.setdefault("damaged", f"{self.path} has frames that do not decode, first at {where}")

    def _open(self, probe: bool = True) -> InputContainer:
        with self.path.open("rb") as file:
            opening = file.read(8)
        try:
            options = {} if probe else {"skip_frame": "all"}  # probing decodes frames, 0.1 s of them in 4K
            return av.open(f"file:{self.path}", "r", options=options, container_options={"format_whitelist": _FORMATS})
        except av.FFmpegError:
            if opening[4:] in _MP4_OPENINGS:
                raise ValueError(
                    f"{self.path} was never finalised, or its end is cut off: the index (moov) is missing. "
                    "Power the camera on with the card inside, or repair the file with untrunc"
                ) from None
            raise ValueError(f"{self.path} is {'not a video' if opening else 'empty'}") from None

    def _stream(self, container: InputContainer) -> VideoStream:
        stream = container.streams.best("video")
        if not isinstance(stream, VideoStream) or not stream.codec_context:
            raise ValueError(f"{self.path} is not a video, or not in a format that FFmpeg decodes")
        width, height = stream.codec_context.width, stream.codec_context.height
        if max(width, height) > MOST_FRAME_SIDE:
            raise ValueError(f"{self.path} is {width}×{height}; the limit is {MOST_FRAME_SIDE} px a side")
        return stream

    def _read_index(self, container: InputContainer, stream: VideoStream) -> None:
        table, torn, lasting = array("q"), False, 0
        for packet in _packets(container, stream):
            stamps = (_MISSING if value is None else value for value in (packet.pts, packet.dts, packet.pos))
            table.extend((*stamps, packet.is_keyframe, packet.is_discard))
            torn, lasting = packet.is_corrupt, packet.duration or 0
        if torn:
            del table[-5:]
        pts, dts, positions, keys, hidden = np.frombuffer(table, np.int64).reshape(-1, 5).T
        if not len(pts):
            self.times = np.empty(0)
            return
        tick, rate = float(stream.time_base or 1), float(stream.guessed_rate or stream.average_rate or DEFAULT_FPS)
        # AVI and bare streams do not say in which order their frames are shown; the decoder's order does.
        self._counts = container.format.name == "avi" or bool((pts == _MISSING).any())
        key_packets = np.flatnonzero(keys) if keys.any() else np.zeros(1, int)
        seconds = _seconds(dts if self._counts else pts, key_packets, tick, rate)
        visible = (hidden == 0) & (np.arange(len(pts)) >= key_packets[0]) & (seconds >= seconds[key_packets[0]])
        order = np.flatnonzero(visible)[np.argsort(seconds[visible], kind="stable")]
        self._numbers = np.full(len(pts), -1)  # each packet's frame
        self._numbers[order] = np.arange(len(order))
        self._key_packets, self._key_frames = key_packets, np.maximum.accumulate(self._numbers[key_packets].clip(0))
        self._key_positions, self._key_stamps = positions[key_packets], np.where(dts == _MISSING, pts, dts)[key_packets]
        self.times = seconds[order] - seconds[order[:1]]  # seconds since the first frame
        span = float(self.times[-1]) if len(order) else 0.0
        self.fps = (len(order) - 1) / span if span else rate
        if len(order) and (torn or self._is_cut_short(container, stream, len(pts), span + lasting * tick)):
            self.problems["cut"] = f"{self.path} is cut short: it ends at frame {len(order) - 1} ({clock_text(span)})"

    def _is_cut_short(self, container: InputContainer, stream: VideoStream, packets: int, seconds: float) -> bool:
        if container.format.name == "mpegts":
            return all(self.path.stat().st_size % packet_bytes for packet_bytes in (188, 192, 204))
        if stream.frames and container.format.name != "avi":  # AVI counts the frames that a recorder dropped
            return packets < len(stream.index_entries if hasattr(stream, "index_entries") else range(stream.frames))
        declared = (
            stream.frames * float(stream.time_base or 0) if stream.frames else (container.duration or 0) / av.time_base
        )
        slack = 1.5 / self.fps if len(container.streams) == 1 else 1.0  # sound may outlast the picture
        return declared - (container.start_time or 0) / av.time_base > seconds + slack

    def _key_for(self, index: int) -> int:
        return max(int(np.searchsorted(self._key_frames, index, "right")) - 1, 0) if index else 0

    def _decode(self, start: int, threads: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Numbered frames from a key frame before `start` on."""
        key = self._key_for(start)
        if not self._counts:
            yield from ((frame.pts, frame) for frame in self._frames(key, start, threads) if frame.pts is not None)
            return
        # Count from where a group begins. Its first frames may build on the group before, so decode that one too.
        count, groups = None, self._key_frames[key:].tolist()[::-1]
        for frame in self._frames(max(key - 1, 0), 0, threads):
            while groups and (frame.pts or 0) >= groups[-1]:
                count = groups.pop()
            if count is not None:
                yield count, frame
                count += 1

    def _frames(self, key: int, wanted: int, threads: int) -> Iterator[av.VideoFrame]:
        """From the key-th key frame on, less the frames before `wanted` on which no other builds."""
        first = int(self._key_packets[key])
        for seek in (True, False) if key > 1 else (False,):
            with self._open(probe=self._reorder_depth is None) as container:
                stream = cast(VideoStream, container.streams[self._stream_index])
                codec = stream.codec_context
                if self._reorder_depth is not None:
                    codec.options, codec.reorder_depth = {}, self._reorder_depth
                codec.thread_type, codec.thread_count = "FRAME", threads
                packets = (
                    self._seek(container, stream, key) if seek else islice(_packets(container, stream), first, None)
                )
                if packets is None:
                    continue
                for packet, number in zip(packets, self._numbers[first:], strict=False):
                    packet.pts = int(number)  # the decoder hands this stamp on to the packet's frame
                    codec.skip_frame = "NONREF" if 0 <= number < wanted else "DEFAULT"
                    yield from decoded(stream, packet)
                yield from decoded(stream, None)
                return

    def _seek(self, container: InputContainer, stream: VideoStream, key: int) -> Iterator[av.Packet] | None:
        """Containers seek roughly, so aim one key frame early and read on. None where even that overshoots."""
        stamp, position = int(self._key_stamps[key - 1]), self._key_positions[key]
        if stamp == _MISSING or position <= self._key_positions[key - 1]:
            return None
        try:
            container.seek(stamp, stream=stream)
        except av.FFmpegError:
            return None
        packets = _packets(container, stream)
        packet = next((packet for packet in packets if packet.is_keyframe and (packet.pos or 0) >= position), None)
        return chain([packet], packets) if packet is not None and packet.pos == position else None


def decoded(stream: VideoStream, packet: av.Packet | None) -> list[av.VideoFrame]:
    """What a packet adds. A damaged one adds nothing, and the decoder recovers at a later one."""
    try:
        return stream.codec_context.decode(packet)
    except av.FFmpegError:
        return []


def _packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    try:
        yield from (packet for packet in container.demux(stream) if packet.size)
    except (av.InvalidDataError, av.EOFError):
        return


def _seconds(stamps: np.ndarray, keys: np.ndarray, tick: float, rate: float) -> np.ndarray:
    """When each packet is shown. Where the clock starts again, as in joined recordings, time goes on."""
    if (stamps == _MISSING).any():
        return np.arange(len(stamps)) / rate
    seconds = stamps * tick
    steps = np.diff(stamps[keys])
    for reset in keys[1:][steps <= 0]:
        seconds[reset:] += seconds[:reset].max() + 1 / rate - seconds[reset]
    return seconds
