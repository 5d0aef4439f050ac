"""How long a lost 20 px target takes to find in 4K, and how often something else is claimed while it is away.

    python benchmarks/refinding.py [--quick] [--model M] [--real FOLDER]

Finding: the 4K picture is the demo scene's ground and traffic, tiled, at the scale where a vehicle is 20 px. The target
has its own paint. It is tracked for a second, is away for 10 seconds, and comes back at a random place. The time is
counted in frames at 30 a second, until it is reported as found there; a trial gives up after 60 seconds.

False finds, with --real (a folder of sequences, each with video.mp4 and groundtruth.txt): the tracker follows a
sequence for 30 frames, and then sees only the largest strip of each later frame that the target's box does not touch,
the rest being black. A false find is each change from not found to found; a minute is 1,800 frames.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

import skyfollow
from skyfollow import Box
from skyfollow.demo.scene import Scene
from skyfollow.media.tables import read_numbers
from skyfollow.media.video import Video

WIDTH, HEIGHT, FPS, SIDE = 3840, 2160, 30, 20


def frames_to_find(model: str, seed: int, seconds: list[float]) -> float:
    random, scene = np.random.default_rng(seed), Scene(frames=2, seed=seed)
    scale = SIDE / scene.truth(0).side
    tile = cv2.resize(scene.frame(0), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    x, y, w, h = map(round, scene.truth(0).scaled(scale, scale))
    paint = tile[y : y + h, x : x + w].copy()[..., ::-1]
    empty = np.pad(tile, [(0, HEIGHT - tile.shape[0]), (0, WIDTH - tile.shape[1]), (0, 0)], "symmetric")

    def with_target() -> tuple[np.ndarray, Box]:
        frame, (left, top) = empty.copy(), random.integers([WIDTH - w, HEIGHT - h]).tolist()
        frame[top : top + h, left : left + w] = paint
        return frame, Box(left, top, w, h)

    tracker, (first, box) = skyfollow.Tracker(model), with_target()
    tracker.init(first, box)
    for _ in range(FPS):
        tracker.update(first)
    for _ in range(10 * FPS):
        began = time.process_time()
        tracker.update(empty)
        seconds.append(time.process_time() - began)
    frame, box = with_target()
    for count in range(1, 60 * FPS):
        if (result := tracker.update(frame)).found and result.box.iou(box) > 0.3:
            return count
    return np.inf


def without(frame: np.ndarray, box: Box) -> np.ndarray:
    (height, width), margin = frame.shape[:2], box.side
    left, top = max(int(box.x - margin), 0), max(int(box.y - margin), 0)
    right, bottom = min(int(box.x + box.w + margin), width), min(int(box.y + box.h + margin), height)
    strips = np.s_[:, :left], np.s_[:, right:], np.s_[:top], np.s_[bottom:]
    strip, kept = max(strips, key=lambda part: frame[part].size), np.zeros_like(frame)
    kept[strip] = frame[strip]
    return kept


def false_finds(model: str, folder: Path, most: int) -> None:
    finds, claimed = 0, []
    for path in sorted(folder.glob("*/groundtruth.txt")):
        truth, tracker, was_found = read_numbers(path) - [1, 1, 0, 0], skyfollow.Tracker(model), True
        for frame, box in zip(Video(path.parent / "video.mp4").frames(), truth[: 30 + most], strict=False):
            if frame.index == 0:
                tracker.init(frame.pixels, box)
            elif frame.index < 30:
                tracker.update(frame.pixels)
            elif np.isfinite(box).all():
                claimed.append(tracker.update(without(frame.pixels, Box(*box))).found)
                finds, was_found = finds + (claimed[-1] and not was_found), claimed[-1]
    minutes = len(claimed) / (60 * FPS)
    print(f"false finds: {finds} in {minutes:.1f} minutes away, {finds / minutes:.1f} a minute", end="; ")
    print(f"{np.mean(claimed):.0%} of those frames were reported as found")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="3 trials, and 60 frames a sequence")
    parser.add_argument("--model", default="default")
    parser.add_argument("--real", type=Path)
    options, seconds = parser.parse_args(), []
    cv2.setNumThreads(1)
    counts = sorted(frames_to_find(options.model, seed, seconds) for seed in range(3 if options.quick else 9))
    print(f"frames to find it: {counts}; median {np.median(counts) / FPS:.2f} s")
    print(f"a frame without the target: {1000 * np.mean(seconds):.1f} ms")
    if options.real:
        false_finds(options.model, options.real, 60 if options.quick else 300)
