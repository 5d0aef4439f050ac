"""Real protocols, all on loopback."""

import http.server
import json
import socket
import subprocess
import threading
import time
import traceback
from contextlib import closing, contextmanager, suppress
from functools import partial

import av
import cv2
import pytest

import skyfollow
from skyfollow.live.commands import Command
from skyfollow.live.follower import LiveFollower
from skyfollow.live.source import LiveSource

PASSWORD = "hunter2secret"
PATIENCE = 60  # seconds


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def pictures(scene):
    """The scene, there and back, with each frame's number written in its corner."""
    frames = [scene.frame(index).copy() for index in range(20)]
    for index, frame in enumerate(frames):
        frame[:16, :16] = 20 + 10 * index
    return frames + frames[-2:0:-1]


def truth_in(step, scene):
    return scene.truth(min(max(round((step.pixels[4:12, 4:12].mean() - 20) / 10), 0), 19))


@contextmanager
def publishing(target, pictures, format, **options):
    """Sends H.264 at 30 frames a second, with times from 0, while the event that it yields is set."""
    flowing, done = threading.Event(), threading.Event()

    def publish():
        with suppress(av.FFmpegError), av.open(target, "w", format, options=options) as output:
            stream = output.add_stream("libx264", 30, {"preset": "ultrafast", "tune": "zerolatency", "g": "10"})
            stream.codec_context.width, stream.codec_context.height, stream.codec_context.thread_count = 480, 270, 1
            number = 0
            while not done.wait(1 / 30):
                if flowing.is_set():
                    output.mux(stream.encode(av.VideoFrame.from_ndarray(pictures[number % len(pictures)], "bgr24")))
                    number += 1

    flowing.set()
    thread = threading.Thread(target=publish)
    thread.start()
    try:
        yield flowing
    finally:
        done.set()
        thread.join()


class Watcher:
    def __init__(self, address, scene):
        self.scene, self.notes, self.times = scene, [], []
        self.follower = LiveFollower(
            skyfollow.Tracker().loop, LiveSource(address, history=90, notify=self.notes.append)
        )
        self.steps = self.follower.steps()
        self.close = self.steps.close
        first = next(self.steps)
        self.follower.send(Command("start", first.frame, truth_in(first, scene)))

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        for step in self.steps:
            self.times.append(step.time)
            if condition(step):
                return step
            assert time.monotonic() < deadline, self.notes
        pytest.fail("the source ended")

    def until_found(self, times=10):
        for _ in range(times):
            self.until(
                lambda step: any(r.found and r.box.iou(truth_in(step, self.scene)) > 0.4 for r in step.results.values())
            )


@contextmanager
def rtsp_server(program, folder, port):
    user = {"user": "pilot", "pass": PASSWORD, "permissions": [{"action": "publish"}, {"action": "read"}]}
    settings = {"rtspAddress": f"127.0.0.1:{port}", "rtspTransports": ["tcp"], "authInternalUsers": [user]}
    settings |= dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {"paths": {"all_others": {}}}
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    with subprocess.Popen([program("mediamtx")], cwd=folder, stdout=subprocess.PIPE, text=True) as server:

        def wait_for(words):
            assert any(words in line for line in server.stdout), f"mediamtx ended without saying {words}"

        try:
            wait_for("[RTSP]")
            yield f"rtsp://pilot:{PASSWORD}@127.0.0.1:{port}/drone", partial(wait_for, "is publishing")
        finally:
            server.kill()


def test_rtsp_through_a_stall_and_a_restart_of_the_server(program, tmp_path, scene, pictures):
    port = free_port()
    with (
        rtsp_server(program, tmp_path, port) as (address, published),
        publishing(address, pictures, "rtsp", rtsp_transport="tcp") as flowing,
    ):
        published()
        watcher = Watcher(address, scene)
        watcher.until_found()
        flowing.clear()
        assert not watcher.until(lambda step: step.stalled).results[1].found
        flowing.set()
        watcher.until_found()
    with closing(watcher):
        last = watcher.until(lambda step: step.stalled and watcher.notes)
        with rtsp_server(program, tmp_path, port), publishing(address, pictures, "rtsp", rtsp_transport="tcp"):
            watcher.until(lambda step: step.frame > last.frame + 3)
            watcher.until_found()
    assert watcher.times == sorted(watcher.times)
    assert "reconnecting" in watcher.notes[0] and "is back" in watcher.notes[1]
    assert PASSWORD not in str(watcher.notes)


def test_a_password_reaches_no_output_or_error(program, run, refused, tmp_path, pictures):
    with (
        rtsp_server(program, tmp_path, free_port()) as (address, published),
        publishing(address, pictures, "rtsp", rtsp_transport="tcp"),
    ):
        published()
        box = "--box", "9,9,30,30"
        done = run("track", address, *box, "--end", 5, "-o", "-", "-o", "a.xml", "--video", "a.mp4", input="")
        told = done.stdout + done.stderr + refused("track", address, address, *box)
        with pytest.raises(
            ConnectionError, match=r"cannot read rtsp://127\.0\.0\.1:\d+: .*(401|Unauthorized)"
        ) as caught:
            list(skyfollow.track(address.replace(PASSWORD, PASSWORD + "x"), (9, 9, 30, 30)))
    assert json.loads(done.stdout.splitlines()[0])["frame"] == 0
    assert PASSWORD not in told + "".join(traceback.format_exception(caught.value)) + repr(caught.value.__context__)
    assert not any(PASSWORD.encode() in (tmp_path / name).read_bytes() for name in ("a.xml", "a.mp4"))


def test_udp_through_packet_loss_and_a_timestamp_reset(scene, pictures):
    port, losing = free_port(socket.SOCK_DGRAM), threading.Event()

    class LossyLink:
        def write(self, content):
            for number, first in enumerate(range(0, len(content), 1316)):
                if not (losing.is_set() and number % 2):
                    sender.sendto(content[first : first + 1316], ("127.0.0.1", port))
            return len(content)

    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        with publishing(LossyLink(), pictures, "mpegts", flush_packets="1"):
            watcher = Watcher(f"udp://127.0.0.1:{port}?localaddr=127.0.0.1", scene)
            watcher.until_found()
            losing.set()
            lost_from = next(watcher.steps).frame
            watcher.until(lambda step: step.frame > lost_from + 15)
            losing.clear()
            watcher.until_found(20)
        with closing(watcher):
            watcher.until(lambda step: step.stalled)
            with publishing(LossyLink(), pictures, "mpegts", flush_packets="1"):
                watcher.until_found()
    assert watcher.times == sorted(watcher.times)


def test_rtp_described_by_an_sdp_file(tmp_path, scene, pictures):
    port = free_port(socket.SOCK_DGRAM)
    lines = ["v=0", "o=- 0 0 IN IP4 127.0.0.1", "s=drone", "c=IN IP4 127.0.0.1", "t=0 0", f"m=video {port} RTP/AVP 96"]
    (tmp_path / "a.sdp").write_text("\n".join([*lines, "a=rtpmap:96 H264/90000", "a=fmtp:96 packetization-mode=1\n"]))
    with publishing(f"rtp://127.0.0.1:{port}", pictures, "rtp"), closing(Watcher(tmp_path / "a.sdp", scene)) as watcher:
        watcher.until_found()
    assert watcher.times[-1] > watcher.times[0]


@contextmanager
def http_server(handler):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_http_motion_jpeg_that_keeps_closing(scene, pictures):
    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                for picture in pictures:
                    content = cv2.imencode(".jpg", picture)[1].tobytes()
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(content)
                    self.wfile.write(head + content + b"\r\n")
                    time.sleep(1 / 30)

    with http_server(Camera) as address, closing(Watcher(address + "/video", scene)) as watcher:
        watcher.until(lambda step: step.frame > len(pictures))
        watcher.until_found(5)
    assert "is back" in watcher.notes[1]


def test_a_file_over_http_is_read_whole_and_once(tmp_path, scene, pictures):
    with av.open(str(tmp_path / "a.mkv"), "w") as file:
        stream = file.add_stream("libx264", 30, {"preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = scene.size
        for picture in [*pictures, None]:
            file.mux(stream.encode(None if picture is None else av.VideoFrame.from_ndarray(picture, "bgr24")))
    with http_server(partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)) as address:
        rows = list(skyfollow.track(f"{address}/a.mkv", scene.truth(0), end=60))
    assert sorted({row.frame for row in rows}) == list(range(len(pictures)))
