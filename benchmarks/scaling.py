"""How a step's time grows with the frame and with the targets, and that memory does not grow with the frames.

    python benchmarks/scaling.py [--quick]

Time: the mean processor time of a step on one thread, over 600 frames of the looped flight. The settings take turns
frame by frame, and each frame is made afresh before its step, as a decoder leaves it. The ten targets are the four
vehicles of the scene and six patches of ground of the same size.

Memory: the resident size of `skyfollow track` (from /proc, so Linux only) after a tenth and after all of 100,000
frames of 720p: once with the target in view, and once with only ground after the first two seconds, so that it
stays lost.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from looped_flight import Flight, write_repeated

import skyfollow


def step_times(count: int) -> None:
    cv2.setNumThreads(1)
    loop, small, large = skyfollow.Tracker().loop, Flight("720p", 60), Flight("4K", 60)
    ground = [small.box()._replace(x=x, y=y) for x in (300, 600, 900) for y in (130, 560)]
    ten = [*map(small.box, range(4)), *ground]
    settings = {"720p": (small, ten[:1]), "4K": (large, [large.box()]), "ten targets": (small, ten)}
    tracks = {name: [loop.start(flight.frame(0), box) for box in boxes] for name, (flight, boxes) in settings.items()}
    seconds, found = dict.fromkeys(settings, 0.0), dict.fromkeys(settings, 0.0)
    for index in range(1, count + 6):
        for name, (flight, _) in settings.items():
            pixels, began = flight.frame(index), time.thread_time()
            tracks[name] = loop.advance(tracks[name], pixels)
            if index > 5:
                seconds[name] += (time.thread_time() - began) / count
                found[name] += np.mean([track.result.found for track in tracks[name]]) / count
    for name, mean in seconds.items():
        print(f"{name}: {1000 * mean:.2f} ms, {mean / seconds['720p']:.2f} times one on 720p; {found[name]:.0%} found")


class EmptyFlight(Flight):
    def frame(self, index: int) -> np.ndarray:
        return np.ascontiguousarray(np.tile(np.vstack([band := super().frame(index)[:120], band[::-1]]), (3, 1, 1)))


def memory(count: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        first, loop, rest = (Path(name, f"{part}.mp4") for part in ("first", "loop", "rest"))
        flight = Flight("720p", 60)
        flight.encode(first, crf="30")
        for label, later in (("tracked", flight), ("lost", EmptyFlight("720p", 60))):
            later.encode(loop, crf="30")
            total = 60 + write_repeated(loop, rest, count // 60)
            box = ",".join(map(str, flight.box()))
            command = [sys.executable, "-m", "skyfollow", "track", first, rest, "--box", box, "-o", "-"]
            sizes, found = [], 0
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
                for row in map(json.loads, process.stdout):
                    found += row["found"]
                    if row["frame"] in (max(total // 10, 200), total - 500):  # the pipe holds fewer rows than that
                        pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
                        sizes.append(f"{pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.1f} MB at frame {row['frame']}")
            print(f"memory, {label} ({found / total:.1%} found): {', '.join(sizes)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="60 steps, and 1,500 frames")
    quick = parser.parse_args().quick
    step_times(60 if quick else 600)
    memory(1500 if quick else 100_500)
