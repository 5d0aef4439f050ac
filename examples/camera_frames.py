"""Frames from picamera2, GStreamer and ROS 2 in the order that skyfollow takes: blue, green, red.

Each generator is a live source: `for row in skyfollow.track(picamera2_frames(), box): ...`
"""

import shlex
import subprocess
from collections.abc import Iterator

import cv2
import numpy as np

ROS_ENCODINGS = {  # channels, and the conversion to BGR
    "bgr8": (3, None),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "mono8": (1, cv2.COLOR_GRAY2BGR),
}


def picamera2_frames(size: tuple[int, int] = (1280, 720)) -> Iterator[np.ndarray]:
    from picamera2 import Picamera2

    with Picamera2() as camera:
        # libcamera names formats from the last byte to the first, so RGB888 is B, G, R in memory.
        camera.configure(camera.create_video_configuration(main={"size": size, "format": "RGB888"}))
        camera.start()
        while True:
            yield camera.capture_array("main")


def gstreamer_frames(pipeline: str, size: tuple[int, int] = (1280, 720)) -> Iterator[np.ndarray]:
    """`pipeline` gives raw video: `v4l2src`, or `nvarguscamerasrc ! nvvidconv` on a Jetson."""
    width, height = size
    caps = f"video/x-raw,format=BGRx,width={width},height={height}"  # rows of four-byte pixels are never padded
    command = shlex.split(f"gst-launch-1.0 -q {pipeline} ! videoconvert ! videoscale ! {caps} ! fdsink")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            while len(content := process.stdout.read(4 * width * height)) == 4 * width * height:
                yield np.frombuffer(content, np.uint8).reshape(height, width, 4)
        finally:
            process.terminate()


def ros_frame(image) -> tuple[np.ndarray, float]:
    """A sensor_msgs/Image as pixels and seconds. In a subscription's callback: `tracker.update(*ros_frame(image))`.

    Subscribe with a queue depth of 1 and best-effort reliability, so that ROS drops stale frames.
    """
    channels, conversion = ROS_ENCODINGS[image.encoding]
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)  # a row may be padded
    pixels = rows[:, : image.width * channels].reshape(image.height, image.width, channels)
    seconds = image.header.stamp.sec + image.header.stamp.nanosec / 1e9
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion), seconds
