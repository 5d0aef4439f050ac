"""Keep a target in the middle of the picture with a gimbal, here a simulated one: `python examples/gimbal_loop.py`."""

import cv2
import numpy as np

import skyfollow
from skyfollow.demo.scene import Scene

VIEW = (480, 270)  # pixels
PIXELS_A_DEGREE = 8.0
GAIN = 4.0  # 1/s: degrees a second for each degree off centre


class SimulatedGimbal:
    """A camera that looks at part of a wider scene. Its motors take rates, and follow them with a lag."""

    LAG = 0.08  # seconds
    MOST_RATE = 60.0  # degrees a second

    def __init__(self, aim: tuple[float, float]) -> None:
        self.aim = np.array(aim)  # the scene's point in the middle of the picture
        self.rate = np.zeros(2)

    def turn(self, right: float, down: float, seconds: float) -> None:
        wanted = np.clip((right, down), -self.MOST_RATE, self.MOST_RATE)
        self.rate += (wanted - self.rate) * min(seconds / self.LAG, 1)
        self.aim += self.rate * PIXELS_A_DEGREE * seconds

    def picture(self, world: np.ndarray) -> np.ndarray:
        return cv2.getRectSubPix(world, VIEW, tuple(self.aim))


def fly(frames: int = 90) -> list[float]:
    """Return how many pixels the target truly is off centre in each frame."""
    scene, middle = Scene(frames=frames), np.array(VIEW) / 2
    target = scene.truth(0)
    gimbal, tracker, errors = SimulatedGimbal(target.moved(120, -60).centre), skyfollow.Tracker(), []
    result = tracker.init(gimbal.picture(scene.frame(0)), target.moved(*(middle - gimbal.aim)), time=0.0)
    for index in range(1, frames):
        # Steer only on a target that is found: otherwise the box is a guess.
        degrees = (result.box.centre - middle) / PIXELS_A_DEGREE if result.found else np.zeros(2)
        gimbal.turn(*GAIN * degrees, seconds=1 / scene.fps)
        result = tracker.update(gimbal.picture(scene.frame(index)), time=index / scene.fps)
        errors.append(float(np.linalg.norm(scene.truth(index).centre - gimbal.aim)))
    return errors


if __name__ == "__main__":
    errors = fly()
    print(f"off centre: {errors[0]:.0f} px at first, {errors[-1]:.0f} px after {len(errors)} frames")
