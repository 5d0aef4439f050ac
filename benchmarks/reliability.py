"""Whether `score` can be trusted: of the frames with each score, the share that are on the target (IoU above 0.3).

    python benchmarks/reliability.py FOLDER [--model M]

FOLDER holds sequences, each with video.mp4 and groundtruth.txt. Each is tracked once, from its first frame, and each
weighs the same, however long it is.
"""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np

import skyfollow
from skyfollow import Box
from skyfollow.media.tables import read_numbers
from skyfollow.media.video import Video

EDGES = (0, 0.2, 0.5, 0.75, 0.85, 0.95, 1.01)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="default")
    options, rows = parser.parse_args(), []
    for path in sorted(options.folder.glob("*/groundtruth.txt")):
        truth, tracker = read_numbers(path) - [1, 1, 0, 0], skyfollow.Tracker(options.model)
        for frame, box in zip(Video(path.parent / "video.mp4").frames(), truth, strict=True):
            if frame.index == 0:
                tracker.init(frame.pixels, box)
                continue
            result = tracker.update(frame.pixels)
            rows.append((result.score, np.isfinite(box).all() and result.box.iou(Box(*box)) > 0.3, 1 / len(truth)))
    scores, hits, weights = np.transpose(rows)
    for low, high in pairwise(EDGES):
        if (chosen := (scores >= low) & (scores < high)).any():
            score, share = (np.average(values[chosen], weights=weights[chosen]) for values in (scores, hits))
            print(f"{low} to {min(high, 1)}: {chosen.sum()} frames, mean score {score:.2f}, on the target {share:.0%}")
