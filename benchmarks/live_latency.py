"""How old results are on a live stream, with a quick and with a slow consumer, and how soon a stall is reported.

    python benchmarks/live_latency.py [--quick]

Another process sends the looped flight at 30 frames a second, as 720p H.264 in MPEG-TS over UDP on loopback, for ten
minutes, and then falls silent. Two consumers run at once, each on a stream of its own: one takes results as they come,
and one sleeps 200 ms after each. A result's age is the number of the newest frame decoded, less its own, at the moment
the consumer receives it. Its delay is how much later than the promptest one it came, by the stream's own times: that
would grow if frames piled up before the decoder. The first result, which is always that of frame 0, is given apart.
"""

import argparse
import multiprocessing
import socket
import tempfile
import time
from pathlib import Path

import av
import numpy as np
from looped_flight import FPS, Flight, repeat_into

import skyfollow
from skyfollow.jobs.marks import Target
from skyfollow.live.follower import LiveFollower
from skyfollow.live.source import LiveSource

PERIOD = 60


def send(loop: Path, port: int, seconds: int) -> None:
    time.sleep(1)  # the receiver must see the first frame, to which its box refers
    with av.open(f"udp://127.0.0.1:{port}?pkt_size=1316", "w", "mpegts", options={"flush_packets": "1"}) as output:
        began = time.monotonic()
        for number in repeat_into(output, loop, seconds * FPS // PERIOD):
            time.sleep(max(began + number / FPS - time.monotonic(), 0))


def consume(loop: Path, box: skyfollow.Box, seconds: int, pause: float) -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    source = LiveSource(f"udp://127.0.0.1:{port}?localaddr=127.0.0.1")
    follower = LiveFollower(skyfollow.Tracker().loop, source, [Target(box)])
    sender = multiprocessing.get_context("spawn").Process(target=send, args=(loop, port, seconds))
    sender.start()
    table = []
    for step in follower.steps():
        if not step.stalled:
            table.append((source.decoded - 1 - step.frame, time.monotonic() - step.time, step.results[1].found))
            time.sleep(pause)
        elif step.frame > (seconds - 1) * FPS or not sender.is_alive():
            silence = time.monotonic() - source.silent_since
            break
    sender.join()
    ages, delays, found = np.array(table).T
    first, *_, last = (1000 * np.median(part) for part in np.array_split(delays - delays.min(), 10))
    print(
        f"consumer pausing {1000 * pause:.0f} ms: {len(ages)} results of {source.decoded} frames, {found.mean():.0%} "
        f"found; age at most {ages[1:].max():.0f} frames (first result {ages[0]:.0f}, mean {ages.mean():.2f}); delay "
        f"{first:.0f} ms in the first tenth, {last:.0f} ms in the last; not found {silence:.2f} s after the last frame"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="10 seconds")
    duration = 10 if parser.parse_args().quick else 600
    with tempfile.TemporaryDirectory() as folder:
        flight, path = Flight("720p", PERIOD), Path(folder, "loop.mp4")
        flight.encode(path, tune="zerolatency")
        spawn = multiprocessing.get_context("spawn")
        consumers = [spawn.Process(target=consume, args=(path, flight.box(), duration, pause)) for pause in (0, 0.2)]
        for consumer in consumers:
            consumer.start()
        for consumer in consumers:
            consumer.join()
