"""Packets read as they arrive, so that a decoder which falls behind can skip ahead."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterator

import av

MOST_WAIT = 0.3  # seconds for which a packet may wait while a later key frame is at hand
MOST_WAIT_WITHOUT_KEY = 5.0  # seconds; some links send no key frames, and heal the picture strip by strip


def without_backlog(packets: Iterator[av.Packet]) -> Generator[av.Packet, None, None]:
    """The packets, less those before the newest key frame whenever the oldest has waited too long."""
    waiting: deque[tuple[float, av.Packet]] = deque()
    ending: list[Exception | None] = []
    changed, stopped = threading.Condition(), threading.Event()

    def receive() -> None:
        failure = None
        try:
            for packet in packets:
                with changed:
                    waiting.append((time.monotonic(), packet))
                    changed.notify()
                if stopped.is_set():
                    break
        except Exception as error:
            failure = error
        with changed:
            ending.append(failure)
            changed.notify()

    thread = threading.Thread(target=receive, name="skyfollow-receive", daemon=True)
    thread.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or ending)
                if not waiting:
                    break
                if (waited := time.monotonic() - waiting[0][0]) > MOST_WAIT:
                    keys = [place for place, (_, packet) in enumerate(waiting) if packet.is_keyframe]
                    for _ in range(keys[-1] if keys else (len(waiting) - 1) * (waited > MOST_WAIT_WITHOUT_KEY)):
                        waiting.popleft()
                packet = waiting.popleft()[1]
            yield packet
        if ending[0]:
            raise ending[0]
    finally:
        stopped.set()
        thread.join()  # its container is closed next
