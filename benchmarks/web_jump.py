"""How long a jump to a frame takes to show in the page of `skyfollow ui`.

    python benchmarks/web_jump.py [--quick] [--group FRAMES]

The video is ten minutes of the demo scene with sensor noise: 1080p, 30 fps, H.264 with B-frames at 10 Mbit/s, and a key
frame every 250 frames, which is x264's default and several times a drone camera's. One group is encoded and repeated.
Half of the jumps go to random frames, and half to the dearest ones, the last of a group.

Headless Chromium, with no GPU, runs on the same machine. The clock is the page's own. It runs from entering the
frame's number to the screen refresh after that frame was drawn: first in any sharpness, then from the full video.
Jumps are timed straight after opening, to frames that have no preview yet, and again once all previews are made.
Needs Playwright and Debian's chromium.
"""

import argparse
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from playwright.sync_api import sync_playwright

from skyfollow.demo.scene import Scene

sys.path.append(str(Path(__file__).parents[1] / "tests" / "web"))

from web_driving import Page, Server, launch

JUMP = """(frame) => new Promise((resolve) => {
  const [canvas, field] = ["picture", "frame"].map((id) => document.getElementById(id));
  const began = performance.now();
  const shownAfter = () => new Promise(requestAnimationFrame).then(() => performance.now() - began);
  let first;
  const observer = new MutationObserver(() => {
    if (canvas.dataset.frame !== `${frame}`) return;
    first ??= shownAfter();
    if (canvas.dataset.rough === "true") return;
    observer.disconnect();
    resolve(Promise.all([first, shownAfter()]));
  });
  observer.observe(canvas, { attributes: true });
  field.value = frame;
  field.dispatchEvent(new Event("change"));
})"""


def make_video(path: Path, group: int, groups: int) -> None:
    scene, noise = Scene((1920, 1080), group), np.random.default_rng(0).integers(0, 6, (1200, 1920, 3), np.uint8)
    options = {"preset": "veryfast", "b": "10M", "x264-params": f"keyint={group}:scenecut=0:bframes=3"}
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", scene.fps, options)
        stream.codec_context.width, stream.codec_context.height = scene.size
        packets = []
        for index, pixels in enumerate(scene):
            frame = av.VideoFrame.from_ndarray(cv2.add(pixels, noise[index * 37 % 120 :][:1080]), "bgr24")
            frame.pts = index
            packets += stream.encode(frame)
        packets += stream.encode()
        for first in range(0, groups * group, group):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base, copy.is_keyframe = stream, Fraction(1, scene.fps), packet.is_keyframe
                copy.pts, copy.dts, copy.duration = packet.pts + first, packet.dts + first, 1
                file.mux(copy)


def time_jumps(page: Page, title: str, frames: np.ndarray) -> None:
    times = np.array([page.tab.evaluate(JUMP, int(frame)) for frame in frames])
    for name, column in zip(("shown", "sharp"), times.T, strict=True):
        print(f"{title}, {name}: median {np.median(column):.0f} ms, slowest {column.max():.0f} ms of {len(column)}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true", help="half a minute of video, and few jumps")
    parser.add_argument("--group", type=int, default=250, help="frames from one key frame to the next")
    arguments = parser.parse_args()
    group, jumps = arguments.group, 4 if arguments.quick else 25
    groups, random = max((1000 if arguments.quick else 18_000) // group, 2), np.random.default_rng(0)

    def frames(first_group: int) -> np.ndarray:
        dearest = (random.integers(first_group, groups, jumps) + 1) * group - 1
        return np.column_stack([dearest, random.integers(first_group * group, groups * group, jumps)]).ravel()

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        make_video(path := Path(folder, "long.mp4"), group, groups)
        print(f"{groups * group} frames, a key frame every {group}, {path.stat().st_size / 1e6:.0f} MB")
        page, server = Page(launch(playwright), size=(1600, 900)), Server(folder)
        try:
            began = time.perf_counter()
            page.open(f"{server.url}#video=long.mp4")
            print(f"opening: {time.perf_counter() - began:.1f} s")
            time_jumps(page, "before previews", frames(groups // 2))
            began = time.perf_counter()
            page.until("state.status.previews === 1", seconds=3600)
            print(f"making previews: {time.perf_counter() - began:.0f} s")
            time_jumps(page, "with previews", frames(0))
        finally:
            server.kill()


if __name__ == "__main__":
    main()
