import json
import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import closing

import av
import cv2
import numpy as np
import pytest

import skyfollow
from skyfollow.jobs.marks import Target
from skyfollow.live.addresses import public_name
from skyfollow.live.backlog import without_backlog
from skyfollow.live.commands import Command, parse_command
from skyfollow.live.follower import LiveFollower
from skyfollow.live.source import LiveSource


class Camera:
    """A source whose frames the test releases."""

    def __init__(self, scene, history=90, targets=()):
        self.scene, self.frames, self.sent, self.notes = scene, queue.Queue(), 0, []
        self.source = LiveSource(iter(self.frames.get, None), history=history)
        self.follower = LiveFollower(skyfollow.Tracker().loop, self.source, targets, notify=self.notes.append)
        self.steps, self.send = self.follower.steps(), self.follower.send
        self.step_at(0)

    def step_at(self, last):
        """Let all frames up to `last` arrive, then take one step."""
        for index in range(self.sent, last + 1):
            self.frames.put((self.scene.frame(index), index / 30))
        while self.sent and self.source.decoded <= last:
            time.sleep(0.01)
        self.sent = last + 1
        return next(self.steps)

    def close(self):
        self.frames.put(None)
        self.steps.close()


def is_on(result, box):
    return result.found and result.box.iou(box) > 0.4


def test_a_slow_reader_gets_the_newest_frame_with_its_own_time(scene):
    with closing(Camera(scene, targets=[Target(scene.truth(0))])) as camera:
        for index in (1, 2, 5, 9):
            step = camera.step_at(index)
            assert (step.frame, step.time) == (index, pytest.approx(index / 30))
        assert is_on(step.results[1], scene.truth(9))


def test_commands_name_a_past_frame_and_the_tracker_catches_up(scene):
    with closing(Camera(scene)) as camera:
        assert camera.step_at(28).results == {}
        camera.send(Command("start", 2, scene.truth(2)))
        assert is_on(camera.step_at(29).results[1], scene.truth(29))
        camera.send(Command("correct", 20, scene.truth(20, 1)))
        camera.send(Command("start", 32, scene.truth(32, 2)))
        (corrected,) = camera.step_at(30).results.values()
        assert is_on(corrected, scene.truth(30, 1))
        assert is_on(camera.step_at(33).results[2], scene.truth(33, 2))
        camera.send(Command("stop", 33, id=1))
        assert list(camera.step_at(34).results) == [2]
        assert camera.notes == []


def test_a_command_that_cannot_be_obeyed_is_reported_and_changes_nothing(scene):
    with closing(Camera(scene, history=3, targets=[Target(scene.truth(0))])) as camera:
        camera.step_at(3)
        camera.send(Command("correct", 0, scene.truth(0, 1)))
        camera.send(Command("correct", 4, (900, 0, 5, 5)))
        camera.send(Command("stop", id=4))
        assert is_on(camera.step_at(4).results[1], scene.truth(4))
        for note, cause in zip(camera.notes, ("no longer kept", "outside", "no target 4"), strict=True):
            assert cause in note


def test_a_stall_gives_not_found_until_frames_come_again(scene):
    with closing(Camera(scene, targets=[Target(scene.truth(0))])) as camera:
        camera.step_at(1)
        for step in (next(camera.steps), next(camera.steps)):
            assert (step.stalled, step.frame, step.results[1].found, step.results[1].score) == (True, 1, False, 0)
        assert is_on(camera.step_at(2).results[1], scene.truth(2))


def test_a_list_of_frames_loses_none(scene):
    rows = list(skyfollow.track([scene.frame(index) for index in range(20)], scene.truth(0)))
    assert [row.frame for row in rows] == list(range(20)) and is_on(rows[-1], scene.truth(19))


def test_times_go_on_when_the_source_clock_is_reset_and_buffers_may_be_reused():
    def frames():
        buffer = np.zeros((8, 8), np.uint8)
        for number, stamp in enumerate([100.0, 100.5, 0.0, 0.5]):
            buffer[:] = number
            yield buffer, stamp

    taken = list(LiveSource(frames(), drop=False))
    assert [frame.pixels[0, 0] for frame in taken] == [0, 1, 2, 3]
    gaps = np.diff([frame.time for frame in taken])
    assert (gaps[0], gaps[2]) == pytest.approx((0.5, 0.5)) and gaps[1] > 0


def test_an_error_in_the_source_reaches_its_reader(scene):
    with pytest.raises(ValueError, match="uint8"):
        list(skyfollow.track(iter([scene.frame(0), np.zeros((9, 9))]), scene.truth(0)))


def test_a_camera_that_is_unplugged_is_opened_again(scene, monkeypatch):
    opened = []

    class Capture:
        def __init__(self, number):
            opened.append(number)
            self.left = [] if len(opened) == 2 else [scene.frame(0)] * 2

        def isOpened(self):
            return bool(self.left)

        def read(self):
            return (True, self.left.pop()) if self.left else (False, None)

        def release(self):
            pass

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    with LiveSource("3", drop=False) as source:
        assert [source.wait(30).index for _ in range(4)] == [0, 1, 2, 3]
    assert opened[:3] == [3, 3, 3]


@pytest.fixture
def stream_bytes(scene_video, tmp_path):
    with av.open(str(scene_video)) as source, av.open(str(tmp_path / "a.ts"), "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    return (tmp_path / "a.ts").read_bytes()


def test_a_pipe_is_a_source(run, refused, scene, scene_box, stream_bytes):
    done = run("track", "-", "--box", scene_box, "-o", "-", "--keep-frames", input=stream_bytes, text=False)
    lines = list({line["frame"]: line for line in map(json.loads, done.stdout.splitlines()[::-1])}.values())[::-1]
    assert sorted(line["frame"] for line in lines) == list(range(40))
    assert skyfollow.Box(*(lines[-1][name] for name in "xywh")).iou(scene.truth(39)) > 0.4
    assert "cannot read standard input" in refused("track", "-", "--box", scene_box, input="no video")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("video_on_stdin", [False, True])
def test_a_running_command_obeys_json_lines(tmp_path, scene, stream_bytes, video_on_stdin):
    os.mkfifo(fifo := tmp_path / "fifo")
    arguments = ["-", "--commands", fifo] if video_on_stdin else [fifo]
    command = [sys.executable, "-m", "skyfollow", "track", *arguments, "-o", "-"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes, bufsize=0) as process, fifo.open("wb", 0) as other:
        video, commands = (process.stdin, other) if video_on_stdin else (other, process.stdin)
        threading.Thread(target=video.write, args=(stream_bytes,)).start()
        lines = map(json.loads, process.stdout)
        assert next(lines) == {"frame": 0, "time": 0, "id": None, "state": "idle", "found": False, "format": 1}
        next(line for line in lines if line["frame"] > 30)
        commands.write(
            b"hello\n" + json.dumps({"command": "start", "frame": 5, "box": scene.truth(5)}).encode() + b"\n"
        )
        line = next(line for line in lines if line["id"] == 1)
        assert skyfollow.Box(*(line[name] for name in "xywh")).iou(scene.truth(line["frame"])) > 0.4
        commands.write(b'{"command": "stop"}\n')
        next(line for line in lines if line["state"] == "idle")
        video.close()
        process.stdout.read()
        assert b"command ignored" in process.stderr.read()
        assert process.wait() == 0


@pytest.mark.parametrize(
    "line, message",
    [
        ("[1]", "one JSON object"),
        ('{"command": "start"}', "needs a"),
        ('{"command": "start", "box": [1, 2, null, 4]}', "not a number"),
        ('{"command": "stop", "id": 0}', "from 1"),
        ('{"command": "stop", "frame": "7"}', "from 0"),
        ('{"command": "stop", "target": 2}', "no field 'target'"),
    ],
)
def test_a_bad_command_is_refused_with_its_cause(line, message):
    with pytest.raises(ValueError, match=message):
        parse_command(line)


@pytest.mark.parametrize(
    "address, name",
    [
        ("rtsp://me:se@cret@127.0.0.1:8554/main", "rtsp://127.0.0.1:8554"),
        ("rtsp://127.0.0.1/user=me&password=secret", "rtsp://127.0.0.1"),
        ("http://[::1]?password=secret", "http://[::1]"),
        ("http://127.0.0.1/a?password=se@cret", "http://…"),
        ("rtsp://me:se/cret@127.0.0.1", "rtsp://…"),
        ("rtsp:/me:secret", "rtsp://…"),
    ],
)
def test_a_name_holds_no_password(address, name):
    assert public_name(address) == name


def test_a_decoder_that_falls_behind_skips_to_the_newest_key_frame():
    def packets():
        for number in range(25):
            packet = av.Packet(1)
            packet.pts, packet.is_keyframe = number, number % 10 == 0
            yield packet
        raise ConnectionError("broken")

    arriving = without_backlog(packets())
    next(arriving)
    time.sleep(1)
    assert [next(arriving).pts for _ in range(5)][-1] == 24
    with pytest.raises(ConnectionError):
        next(arriving)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells what is unread")
def test_lines_do_not_pile_up_before_a_slow_reader(tmp_path, scene_video, scene_box):
    arguments = [scene_video, scene_video, "--live", "--box", scene_box, "-o", "-", "-o", "a.csv"]
    with subprocess.Popen(
        [sys.executable, "-m", "skyfollow", "track", *arguments], cwd=tmp_path, stdout=subprocess.PIPE
    ) as process:
        assert process.wait(120) == 0
        assert len(process.stdout.readlines()) == 2
    assert (tmp_path / "a.csv").read_text().splitlines()[-1].startswith("79,")
