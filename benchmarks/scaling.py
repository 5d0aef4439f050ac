"""How a step's time grows with the frame and with the targets, and that memory does not grow with the frames.

    python benchmarks/scaling.py [--only time|memory] [--model M] [--quick]

Time: the mean processor time of a step on one thread, over 600 frames of the looped flight. The settings take turns
frame by frame. Making a 4K frame empties the processor's cache, which slows whatever runs next, so the two sizes are
compared twice: with both frames made before each step, and with only the step's own, as a decoder would leave it.
The ten targets are the four vehicles of the scene and six patches of ground of the same size. Some are harder than
others, so ten together are set against the mean of the same ten, each tracked alone.

Memory: the resident size of `skyfollow track` (from /proc, so Linux only) after a tenth and after all of 100,000
frames: once with the target in view, and once with only ground after the first two seconds, so that it stays lost.
The frames are 640×360, which decode quickly, and the two processes run side by side, since neither is timed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from looped_flight import Flight

import skyfollow


def step_times(model: str, count: int) -> None:
    cv2.setNumThreads(1)
    loop, small, large = skyfollow.Tracker(model).loop, Flight("720p", 60), Flight("4K", 60)
    ground = [small.box()._replace(x=x, y=y) for x in (300, 600, 900) for y in (130, 560)]
    ten = [*map(small.box, range(4)), *ground]
    settings = {  # the flights whose frames are made, of which the last is tracked, and the boxes
        "720p": ([small], ten[:1]),
        "4K": ([large], [large.box()]),
        "720p, equal cache": ([large, small], ten[:1]),
        "4K, equal cache": ([small, large], [large.box()]),
        "ten targets": ([small], ten),
        **{f"alone {number}": ([small], [box]) for number, box in enumerate(ten)},
    }
    tracks = {name: [loop.start(made[-1].frame(0), box) for box in boxes] for name, (made, boxes) in settings.items()}
    seconds, found = dict.fromkeys(settings, 0.0), dict.fromkeys(settings, 0.0)
    for index in range(1, count + 6):
        for name, (made, _) in settings.items():
            frames, began = [flight.frame(index) for flight in made], time.thread_time()
            tracks[name] = loop.advance(tracks[name], frames[-1])
            if index > 5:
                seconds[name] += (time.thread_time() - began) / count
                found[name] += np.mean([track.result.found for track in tracks[name]]) / count
    seconds["one of the ten"] = np.mean([mean for name, mean in seconds.items() if name.startswith("alone")])
    for name, against in (("4K, equal cache", "720p, equal cache"), ("4K", "720p"), ("ten targets", "one of the ten")):
        print(f"{name}: {1000 * seconds[name]:.2f} ms, {found[name]:.0%} found; ", end="")
        print(f"{against}: {1000 * seconds[against]:.2f} ms; ratio {seconds[name] / seconds[against]:.2f}")


class EmptyFlight(Flight):
    def frame(self, index: int) -> np.ndarray:
        band = super().frame(index)[: self.size[1] // 6]
        return np.tile(np.vstack([band, band[::-1]]), (3, 1, 1))


def memory(model: str, count: int, is_lost: bool) -> str:
    flight = Flight("360p", 60)
    later = EmptyFlight("360p", 60) if is_lost else flight
    with tempfile.TemporaryDirectory() as folder:
        first = flight.recording(Path(folder, "first.mp4"), 60, crf="28")
        rest = later.recording(Path(folder, "rest.mp4"), count + 600, crf="28")  # the process outlives the last reading
        options = "--box", ",".join(map(str, flight.box())), "--model", model, "-o", "-"
        command, sizes, found = [sys.executable, "-m", "skyfollow", "track", first, rest, *options], [], []
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
            for row in map(json.loads, process.stdout):
                found.append(row["found"])
                if row["frame"] in (count // 10, count):
                    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
                    sizes.append(f"{pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.1f} MB at frame {row['frame']}")
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return f"memory, {'lost' if is_lost else 'tracked'} ({np.mean(found):.1%} found): {', '.join(sizes)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=["time", "memory"])
    parser.add_argument("--model", default="default")
    parser.add_argument("--quick", action="store_true", help="60 steps, and 3,000 frames")
    options = parser.parse_args()
    if options.only != "memory":
        step_times(options.model, 60 if options.quick else 600)
    if options.only != "time":
        with ThreadPoolExecutor() as pool:
            measure = partial(memory, options.model, 3000 if options.quick else 100_000)
            print(*pool.map(measure, (False, True)), sep="\n")
