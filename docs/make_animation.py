"""Regenerate the README's animation, docs/demo.webp, with the shipped model: python docs/make_animation.py [OUTPUT]

It shows the demo scene from before the bridge to after it, at half the frame rate. Needs Pillow.
"""

import sys
from pathlib import Path

import cv2
from PIL import Image

from skyfollow import Tracker
from skyfollow.demo.scene import Scene
from skyfollow.media.drawing import annotated

SHOWN = range(70, 260, 2)  # frames
WINDOW = slice(90, 450), slice(140, 820)  # rows and columns of the scene
MOST_BYTES = 1_500_000


def main() -> None:
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("demo.webp")
    scene, tracker, pictures = Scene(frames=SHOWN.stop), Tracker(), []
    for index, frame in enumerate(scene):
        result = tracker.update(frame) if index else tracker.init(frame, scene.first_box)
        if index in SHOWN:
            pictures.append(Image.fromarray(cv2.cvtColor(annotated(frame, result)[WINDOW], cv2.COLOR_BGR2RGB)))
    duration = round(1000 * SHOWN.step / scene.fps)
    for quality in range(60, 0, -10):
        pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=duration, loop=0, quality=quality)
        if path.stat().st_size < MOST_BYTES:
            print(f"wrote {path}: {len(pictures)} frames, quality {quality}, {path.stat().st_size / 1e6:.2f} MB")
            return
    sys.exit(f"{path} is larger than {MOST_BYTES / 1e6} MB at every quality")


if __name__ == "__main__":
    main()
