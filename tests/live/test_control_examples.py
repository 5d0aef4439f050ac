import runpy
import socket
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

import skyfollow

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def test_the_gimbal_brings_the_target_to_the_middle():
    errors = example("gimbal_loop")["fly"](60)
    assert errors[0] > 100 and max(errors[-15:]) < 30


def test_a_ground_station_starts_and_stops_tracking_over_mavlink(scene, monkeypatch):
    monkeypatch.setenv("MAVLINK20", "1")
    mavutil = pytest.importorskip("pymavlink.mavutil")
    mavlink, done, picture = mavutil.mavlink, threading.Event(), scene.frame(0)
    station = mavutil.mavlink_connection("udpin:127.0.0.1:0")
    port = socket.socket.getsockname(station.port)[1]

    def frames():
        while not done.wait(1 / 30):
            yield picture

    def answer(command, *corners):
        station.mav.command_long_send(1, mavlink.MAV_COMP_ID_CAMERA, command, 0, *corners, 0, 0, 0)
        return station.recv_match(type="COMMAND_ACK", blocking=True, timeout=30).result

    def status(wanted):
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            message = station.recv_match(type="CAMERA_TRACKING_IMAGE_STATUS", blocking=True, timeout=30)
            if message.tracking_status == wanted:
                return [message.rec_top_x, message.rec_top_y, message.rec_bottom_x, message.rec_bottom_y]
        pytest.fail(f"no status {wanted}")

    camera = threading.Thread(target=example("mavlink_camera")["serve"], args=(frames(), f"udpout:127.0.0.1:{port}"))
    camera.start()
    try:
        assert station.wait_heartbeat(timeout=30).type == mavlink.MAV_TYPE_CAMERA
        x, y, w, h = scene.truth(0)
        corners = np.array([x, y, x + w, y + h]) / (scene.size * 2)
        assert answer(mavlink.MAV_CMD_CAMERA_TRACK_RECTANGLE, 0.5, 0.5, 0.2, 0.9) == mavlink.MAV_RESULT_DENIED
        assert answer(mavlink.MAV_CMD_CAMERA_TRACK_RECTANGLE, *corners) == mavlink.MAV_RESULT_ACCEPTED
        for _ in range(5):
            assert status(mavlink.CAMERA_TRACKING_STATUS_FLAGS_ACTIVE) == pytest.approx(corners, abs=0.02)
        assert answer(mavlink.MAV_CMD_CAMERA_STOP_TRACKING, 0, 0, 0, 0) == mavlink.MAV_RESULT_ACCEPTED
        assert np.isnan(status(mavlink.CAMERA_TRACKING_STATUS_FLAGS_IDLE)).all()
    finally:
        done.set()
        camera.join()
        station.close()


def test_gstreamer_frames_are_blue_green_red(program):
    program("gst-launch-1.0")
    frames = example("camera_frames")["gstreamer_frames"]
    red = list(frames("videotestsrc pattern=red num-buffers=2", (162, 90)))
    assert len(red) == 2 and red[0][45, 80, :3].tolist() == pytest.approx([0, 0, 255], abs=4)
    rows = skyfollow.track(frames("videotestsrc num-buffers=5", (320, 240)), (30, 140, 40, 50), drop=False)
    assert [row.frame for row in rows] == list(range(5))


@pytest.mark.parametrize("encoding, conversion", [("rgb8", cv2.COLOR_BGR2RGB), ("bgra8", cv2.COLOR_BGR2BGRA)])
def test_a_ros_image_with_padded_rows_becomes_the_same_frame(scene, encoding, conversion):
    typesys = pytest.importorskip("rosbags.typesys")
    store, name = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE), "sensor_msgs/msg/Image"
    header = store.types["std_msgs/msg/Header"](store.types["builtin_interfaces/msg/Time"](7, 500_000_000), "camera")
    rows = np.pad(cv2.cvtColor(scene.frame(0), conversion).reshape(270, -1), ((0, 0), (0, 8)))
    image = store.types[name](header, 270, 480, encoding, 0, rows.shape[1], rows.ravel())
    pixels, seconds = example("camera_frames")["ros_frame"](
        store.deserialize_cdr(store.serialize_cdr(image, name), name)
    )
    assert seconds == 7.5 and np.array_equal(pixels, scene.frame(0))
