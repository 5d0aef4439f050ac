"""Time to score two trackers on all of UAV123 and write the report.

    python benchmarks/scoring.py [--quick] [--real ROOT RESULTS]

It writes annotations with UAV123's 123 sequences and 112,578 frames, and two folders of results that stray from them
at random. It then times the whole of `skyfollow eval uav123 … --results A --results B`, from the interpreter's start to
the last PDF, and prints the median of 3 runs after one that fills the caches (--quick: that first run alone).
There are no images, so the report has no frames. `--real` takes UAV123's own annotations, and one real folder of
results as both trackers.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from skyfollow.evaluation.catalogue import UAV123_ATTRIBUTES, uav123


def make_input(folder: Path) -> tuple[Path, list[Path]]:
    random, anno, results = np.random.default_rng(0), folder / "anno/UAV123", [folder / "A", folder / "B"]
    for place in (anno / "att", *results):
        place.mkdir(parents=True)
    for name, span in uav123().items():
        shape = span.last - span.first + 1, 4
        truth = np.abs(np.array([600, 300, 60, 40]) + random.normal(0, 0.5, shape).cumsum(0)) + 2
        np.savetxt(anno / f"{name}.txt", truth, "%d", ",")
        np.savetxt(anno / f"att/{name}.txt", random.integers(0, 2, (1, len(UAV123_ATTRIBUTES))), "%d", ",")
        for place in results:
            np.savetxt(place / f"{name}.txt", truth + random.normal(0, 0.4, shape).cumsum(0), "%.6f", ",")
    return folder, results


def timed(command: list[str]) -> tuple[float, float]:
    began, used = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began, sum(os.times()[2:4]) - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--real", nargs=2, type=Path, metavar=("ROOT", "RESULTS"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root, results = (arguments.real[0], [arguments.real[1]] * 2) if arguments.real else make_input(Path(folder))
        command = [sys.executable, "-m", "skyfollow", "eval", "uav123", str(root), "-o", f"{folder}/report"]
        command += [f"--results={name}={place}" for name, place in zip("AB", results, strict=True)]
        runs = [timed(command)] if arguments.quick else [timed(command) for _ in range(4)][1:]
    wall, processor = map(statistics.median, zip(*runs, strict=True))
    print(f"UAV123, two trackers, scores and report: {wall:.1f} s ({processor:.1f} s of processor time)")


if __name__ == "__main__":
    main()
