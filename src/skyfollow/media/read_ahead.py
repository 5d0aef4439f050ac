"""Decoding in a thread beside the work on its frames."""

import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from queue import Empty, Queue

import numpy as np

from skyfollow.media.video_file import Develop

DEPTH = 4  # frames


def read_ahead(pictures: Generator[tuple[int, Develop], None, None]) -> Iterator[tuple[int, np.ndarray]]:
    """The pictures' pixels. Colour conversion falls to whichever of the two threads is ahead."""
    waiting: Queue[tuple[int, Develop] | Exception | None] = Queue(DEPTH)
    stopped = threading.Event()

    def decode() -> None:
        try:
            with closing(pictures):
                for index, develop in pictures:
                    waiting.put((index, develop().view if waiting.qsize() >= DEPTH // 2 else develop))
                    if stopped.is_set():
                        return
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    thread = threading.Thread(target=decode, name="skyfollow-decode", daemon=True)
    thread.start()
    try:
        while (item := waiting.get()) is not None:
            if isinstance(item, Exception):
                raise item
            yield item[0], item[1]()
    finally:
        stopped.set()
        try:
            while True:
                waiting.get_nowait()
        except Empty:
            if not sys.is_finalizing():  # by then the thread can no longer run
                thread.join()
