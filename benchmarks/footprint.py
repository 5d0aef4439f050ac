"""Time from `import skyfollow` to the first result, the first update against later ones, and peak memory.

    python benchmarks/footprint.py [--quick]

Start-up: a fresh interpreter, with a warm disk cache, imports skyfollow (and so NumPy, OpenCV and ONNX Runtime), makes
a Tracker, and calls init and update on 720p frames of the demo scene, which it loads from a file. It then updates 30
more times. The first update is a search, so it is set against the later searches, and against all later updates: most
only follow the pixels. Each figure is the median of 9 such runs, by the wall clock; processor time is beside it.

Memory: the peak resident size of `skyfollow track`, as the system reports it for the whole process, on a 720p H.264
video of the demo scene, with the CSV alone and with the annotated video too. The long video is the short one's packets
20 times over, so the target is also lost at every cut. Linux and macOS only.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

START = """
import json, statistics, sys, time
wall, processor = time.perf_counter(), time.process_time()
import skyfollow
imported = time.perf_counter()
import numpy
frames, tracker = numpy.load(sys.argv[1], mmap_mode="r"), skyfollow.Tracker()
tracker.init(numpy.array(frames[0]), json.loads(sys.argv[2]))
updates, heats = [], []
for frame in map(numpy.array, frames[1:]):
    before = time.perf_counter()
    result = tracker.update(frame)
    updates.append(time.perf_counter() - before)
    heats.append(result.looks[0].heat)
    if len(updates) == 1:
        first = time.perf_counter() - wall, time.process_time() - processor
searches = [took for took, heat, last in zip(updates[1:], heats[1:], heats) if not numpy.array_equal(heat, last)]
print(json.dumps([*first, imported - wall, updates[0], statistics.median(searches), statistics.median(updates[1:])]))
"""


def make_inputs(folder: Path, frames: int, repeats: int) -> None:
    import av
    import numpy as np

    from skyfollow.demo.scene import Scene
    from skyfollow.demo.show import film

    scene = Scene((1280, 720), frames)
    (folder / "box.json").write_text(json.dumps(scene.first_box))
    np.save(folder / "frames.npy", [scene.frame(index) for index in range(32)])
    film(scene, folder / "short.mp4")
    with av.open(str(folder / "short.mp4")) as short, av.open(str(folder / "long.mp4"), "w") as long:
        source = short.streams.video[0]
        stream, period = long.add_stream_from_template(source), round(frames / scene.fps / source.time_base)
        for repeat in range(repeats):
            short.seek(0)
            for packet in short.demux(source):
                if packet.size:
                    packet.pts, packet.dts = packet.pts + repeat * period, packet.dts + repeat * period
                    packet.stream = stream
                    long.mux(packet)


def peak_megabytes(*arguments: object) -> float:
    child = subprocess.Popen([sys.executable, "-m", "skyfollow", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("skyfollow track failed")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="3 runs, and videos of 60 and 300 frames")
    runs, frames, repeats = (3, 60, 5) if parser.parse_args().quick else (9, 600, 20)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as pool:  # a child's peak starts at its parent's size, so this process stays small
            pool.submit(make_inputs, folder, frames, repeats).result()
        box = (folder / "box.json").read_text()
        command = [sys.executable, "-c", START, folder / "frames.npy", box]
        starts = [json.loads(subprocess.check_output(command)) for _ in range(1 + runs)][1:]
        wall, processor, imports, first, search, later = map(statistics.median, zip(*starts, strict=True))
        print(f"import to first result: {wall:.2f} s, {imports:.2f} s of it imports (processor time {processor:.2f} s)")
        print(f"first update: {1000 * first:.2f} ms; a later search {1000 * search:.2f}, any update {1000 * later:.2f}")
        for video, count in (("short.mp4", frames), ("long.mp4", frames * repeats)):
            track = "track", folder / video, "--box", box.strip("[]"), "-o", folder / "tracks.csv", "--force"
            plain, drawn = peak_megabytes(*track), peak_megabytes(*track, "--video", folder / "tracked.mp4")
            print(f"peak memory, {count} frames of 720p: {plain:.0f} MB; with --video {drawn:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
