"""A live source that always hands out its newest frame."""

import os
import stat
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from skyfollow.live.addresses import is_camera, is_live, is_pipe, public_name
from skyfollow.live.feeds import Feed, Picture, array_feed, camera_feed, replay_feed, stream_feed
from skyfollow.media.times import DEFAULT_FPS, checked_fps
from skyfollow.media.video import Video, VideoFrame

RECONNECT_PAUSE = 0.25  # seconds
MOST_JUMP = 2.0  # seconds by which a source's clock may leap ahead of ours before it counts as reset
GRACE = 0.008  # seconds for which a pipe or an iterable waits for its frame to be taken; a camera's gap is longer
MOST_HISTORY_BYTES = 600 * 2**20


class _Kept(NamedTuple):
    number: int
    time: float
    picture: Picture


class LiveSource:
    """Reads in a thread from the first `wait` on, and reconnects a stream or camera that breaks.

    `source` is an address, an SDP file, a camera's number, `-`, an iterable of frames or of (frame, seconds) pairs, or
    a recording, which then plays at its own speed. Frames are numbered as they are decoded, dropped or not, and their
    times never run back. With `drop=False` the source waits for its reader; a list or a file does so by itself.
    The last `history` frames stay at hand. `notify` is told when the connection breaks and when it is back.
    """

    def __init__(
        self,
        source: Any,
        fps: float | None = None,
        drop: bool | None = None,
        history: int = 1,
        notify: Callable[[str], None] = lambda message: None,
    ) -> None:
        self.name, self.history, self._notify = "the source", max(history, 1), notify
        self._reconnects, self._grace, fps = False, 0.0, checked_fps(fps)
        if isinstance(source, Video) or not is_live(source):
            self._connect: Callable[[], Feed] = partial(
                replay_feed, source if isinstance(source, Video) else Video(source, fps)
            )
        elif isinstance(source, str | int | os.PathLike):
            address = str(source)
            self.name, self._reconnects = public_name(address), not is_pipe(address)
            if is_camera(address) or isinstance(source, int):
                self._connect = partial(camera_feed, address)
            else:
                self._connect = partial(stream_feed, address, may_skip=self._reconnects and drop is not False)
            self._grace = GRACE * is_pipe(address)
            if drop is None and address == "-" and stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode):
                drop = False
        elif isinstance(source, Iterable):
            drop = False if drop is None and isinstance(source, Sized) else drop
            self._connect = partial(array_feed, source, fps)
            self._grace = GRACE
        else:
            raise ValueError(
                f"a source must be a path, an address or an iterable of frames, not {type(source).__name__}"
            )
        self._drop, self._interval = drop, 1 / (fps or DEFAULT_FPS)
        self.decoded = 0  # frames so far
        self.silent_since = self._arrival = time.monotonic()  # time spent waiting for the reader is not silence
        self._taken, self._done, self._closed = -1, False, False
        self._error: Exception | None = None
        self._kept: deque[_Kept] = deque()
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._read, name="skyfollow-live", daemon=True)

    @property
    def ended(self) -> bool:
        """Whether `wait` will give no more frames."""
        return self._closed or (self._done and self._taken == self.decoded - 1 and self._error is None)

    @property
    def drops(self) -> bool:
        """Whether frames go stale, rather than wait to be read."""
        with self._changed:
            return bool(self._kept) and not self._waits_for_reader(self._kept[-1].picture)

    def wait(self, timeout: float | None = None) -> VideoFrame | None:
        """The newest frame, once there is one that was not handed out; None after `timeout` seconds, or at the end."""
        with self._changed:
            if self._thread.ident is None:
                self._thread.start()
            self._changed.wait_for(lambda: self.decoded - 1 > self._taken or self._done or self._closed, timeout)
            if self._closed or self.decoded - 1 == self._taken:
                if self._error is not None and not self._closed:
                    raise self._error
                return None
            newest = self._kept[-1]
            self._taken = newest.number
            if self._waits_for_reader(newest.picture):
                self.silent_since = time.monotonic()
            self._changed.notify_all()
        return VideoFrame(newest.number, newest.time, newest.picture.develop())

    def past(self, index: int) -> VideoFrame | None:
        """A recent frame, dropped or not; None once it has left the history."""
        with self._changed:
            kept = next((kept for kept in self._kept if kept.number == index), None)
        return kept and VideoFrame(index, kept.time, kept.picture.develop())

    def __iter__(self) -> Iterator[VideoFrame]:
        while (frame := self.wait()) is not None:
            yield frame

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        if self._thread.is_alive():
            self._thread.join(0.5)  # on a silent source it ends later, by itself

    def __enter__(self) -> "LiveSource":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self) -> None:
        try:
            is_broken = False
            while not self._closed:
                before = self.decoded
                reason = self._read_connection(is_broken)
                if not self.decoded:
                    raise ConnectionError(f"cannot read {self.name}: {reason or 'it holds no frames'}")
                if not self._reconnects or self._kept[-1].picture.is_stored:
                    if reason:
                        raise ConnectionError(f"{self.name} broke off after frame {self.decoded - 1}: {reason}")
                    return
                if self.decoded > before and not self._closed:
                    self._notify(f"{self.name} broke off ({reason or 'it ended'}); reconnecting")
                is_broken = True
                time.sleep(RECONNECT_PAUSE)
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._done = True
                self._changed.notify_all()

    def _read_connection(self, is_broken: bool) -> str | None:
        """Read until the connection ends, and return what broke it, if anything did."""
        try:
            with closing(self._connect()) as feed:
                for number, picture in enumerate(feed):
                    if is_broken and not number:
                        self._notify(f"{self.name} is back")
                    self._publish(picture, continues=number > 0)
                    if self._closed:
                        break
        except ConnectionError as error:
            return str(error)
        return None

    def _waits_for_reader(self, picture: Picture) -> bool:
        return picture.is_stored if self._drop is None else not self._drop

    def _publish(self, picture: Picture, continues: bool) -> None:
        now, seconds, gap = time.monotonic(), 0.0, 1.0
        waits = self._waits_for_reader(picture)
        if self._kept:
            last, gap = self._kept[-1], self._interval if waits else max(now - self._arrival, 1e-4)
            if continues and picture.stamp is not None and last.picture.stamp is not None:
                stated = picture.stamp - last.picture.stamp
                gap = stated if stated > 0 and (waits or stated < gap + MOST_JUMP) else gap
            seconds = last.time + gap
        with self._changed:
            self._kept.append(_Kept(self.decoded, seconds, picture))
            while len(self._kept) > max(min(self.history, MOST_HISTORY_BYTES // max(picture.size, 1)), 1):
                self._kept.popleft()
            self.decoded, self._arrival, self.silent_since = self.decoded + 1, now, now
            self._changed.notify_all()
            patience = self._grace if picture.stamp is None else min(self._grace, gap / 2)
            # The first frame is never dropped: the first boxes refer to it.
            timeout = None if waits or self.decoded == 1 else patience
            self._changed.wait_for(lambda: self._taken == self.decoded - 1 or self._closed, timeout)
