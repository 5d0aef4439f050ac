"""A MAVLink camera that tracks: `python examples/mavlink_camera.py SOURCE udpout:127.0.0.1:14550`.

It answers MAV_CMD_CAMERA_TRACK_RECTANGLE and MAV_CMD_CAMERA_STOP_TRACKING, and sends CAMERA_TRACKING_IMAGE_STATUS.
MAVLink's rectangles are corners from 0 to 1, from the top left. Needs `pip install pymavlink`.
"""

import math
import os
import sys
import time

os.environ["MAVLINK20"] = "1"  # read when pymavlink is imported

from pymavlink import mavutil

import skyfollow
from skyfollow.live.commands import Command
from skyfollow.live.follower import LiveFollower
from skyfollow.live.source import LiveSource

mavlink = mavutil.mavlink
SYSTEM, CAMERA = 1, mavlink.MAV_COMP_ID_CAMERA


def obey(message, follower: LiveFollower, width: int, height: int) -> int:
    if message.command == mavlink.MAV_CMD_CAMERA_STOP_TRACKING:
        follower.send(Command("stop"))
    elif message.command == mavlink.MAV_CMD_CAMERA_TRACK_RECTANGLE:
        left, top, right, bottom = message.param1, message.param2, message.param3, message.param4
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            return mavlink.MAV_RESULT_DENIED
        box = left * width, top * height, (right - left) * width, (bottom - top) * height
        follower.send(Command("start", box=box, id=1))  # MAVLink names no frame, so the box is in the newest
    else:
        return mavlink.MAV_RESULT_UNSUPPORTED
    return mavlink.MAV_RESULT_ACCEPTED


def report(link, result: skyfollow.Result | None, width: int, height: int) -> None:
    status, corners = mavlink.CAMERA_TRACKING_STATUS_FLAGS_IDLE, [math.nan] * 4
    if result and result.found:
        x, y, w, h = result.box
        status = mavlink.CAMERA_TRACKING_STATUS_FLAGS_ACTIVE
        corners = [x / width, y / height, (x + w) / width, (y + h) / height]
    elif result:
        status = mavlink.CAMERA_TRACKING_STATUS_FLAGS_ERROR
    mode, data = mavlink.CAMERA_TRACKING_MODE_RECTANGLE, mavlink.CAMERA_TRACKING_TARGET_DATA_IN_STATUS
    link.mav.camera_tracking_image_status_send(status, mode, data, math.nan, math.nan, math.nan, *corners)


def serve(source, address: str) -> None:
    link = mavutil.mavlink_connection(address, source_system=SYSTEM, source_component=CAMERA)
    follower, beat = LiveFollower(skyfollow.Tracker().loop, LiveSource(source), notify=print), -math.inf
    for step in follower.steps():
        height, width = step.pixels.shape[:2]
        if time.monotonic() - beat >= 1:
            beat = time.monotonic()
            link.mav.heartbeat_send(
                mavlink.MAV_TYPE_CAMERA, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, mavlink.MAV_STATE_ACTIVE
            )
        while message := link.recv_match(type="COMMAND_LONG"):
            if message.target_system in (0, SYSTEM) and message.target_component in (0, CAMERA):
                link.mav.command_ack_send(message.command, obey(message, follower, width, height))
        report(link, step.results.get(1), width, height)
    link.close()


if __name__ == "__main__":
    serve(*sys.argv[1:])
