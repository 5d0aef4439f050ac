import json
from xml.etree import ElementTree

import av
import cv2
import numpy as np
import pytest

from skyfollow import Box, Candidate, Result, State
from skyfollow.media.drawing import REJECTED, STATE_COLOURS, annotated
from skyfollow.media.track_files import Footage, Row, open_writer, read_rows
from skyfollow.media.video import Video
from skyfollow.media.video_writer import VideoWriter
from skyfollow.tracking.result import Look

SIZE = 200, 100
PIXELS = np.full((100, 200, 3), 90, np.uint8)
RESULTS = [
    Result(Box(150, 10, 20, 30), 0.9, State.TRACKING, (12.0, -3.0)),
    Result(Box(160, 10, 20, 30), 0.2, State.OCCLUDED),
    Result(Box(190, -5, 20, 30), 0.8, State.TRACKING),
]
ROWS = [Row.of(frame, frame / 10, 1, result, SIZE) for frame, result in enumerate(RESULTS)]


def write(path, format=None):
    with open_writer(path, format, Footage(SIZE, 10, 'car & "van"')) as writer:
        for row in ROWS:
            writer.write([row], PIXELS)
    return path


def test_csv_reads_back(tmp_path):
    assert write(tmp_path / "a.csv").read_text().startswith("frame,time,id,x,y,w,h,score,state\n0,")
    assert [row[:6] for row in read_rows(tmp_path / "a.csv")] == [row[:6] for row in ROWS]


def test_json_lines_give_offset_and_velocity_rightward_and_downward(tmp_path):
    first, second, _ = map(json.loads, write(tmp_path / "a.jsonl").read_text().splitlines())
    assert [first[name] for name in ("dx", "dy", "vx", "vy", "found")] == [0.6, -0.5, 12, -3, True]
    assert (second["found"], second["state"]) == (False, "occluded")


def test_mot_counts_from_one_and_holds_no_guess(tmp_path):
    table = np.loadtxt(write(tmp_path / "a.txt"), delimiter=",")
    assert table.tolist() == [[1, 1, 151, 11, 20, 30, 0.9, -1, -1, -1], [3, 1, 191, -4, 20, 30, 0.8, -1, -1, -1]]


def test_cvat_marks_a_guess_and_the_end_as_outside(tmp_path):
    (track,) = ElementTree.parse(write(tmp_path / "a.xml")).findall("track")
    assert track.get("label") == 'car & "van"'
    assert [(box.get("frame"), box.get("outside")) for box in track] == [("0", "0"), ("1", "1"), ("2", "0"), ("3", "1")]
    assert [float(track[2].get(name)) for name in ("xtl", "ytl", "xbr", "ybr")] == [190, 0, 200, 25]


def test_yolo_holds_found_frames_with_boxes_cut_to_the_picture(tmp_path):
    folder = write(tmp_path / "set", "yolo")
    assert sorted(path.name for path in (folder / "images").iterdir()) == ["frame_000000.jpg", "frame_000002.jpg"]
    assert cv2.imread(str(folder / "images/frame_000002.jpg")).shape == PIXELS.shape
    assert np.loadtxt(folder / "labels/frame_000002.txt").tolist() == [0, 0.975, 0.125, 0.05, 0.25]
    with pytest.raises(ValueError, match="not a data set from skyfollow"):
        write(tmp_path, "yolo")


def test_the_video_is_plain_h264_with_its_times_and_colours(tmp_path):
    red, times = np.full((101, 201, 3), (30, 60, 200), np.uint8), [5.0, 5.04, 5.5, 5.54]
    with VideoWriter(tmp_path / "a.mp4", 25) as writer:
        for time in times:
            writer.write(red if time < 5.5 else red[:50, :80], time)
    with av.open(str(tmp_path / "a.mp4")) as file:
        codec = file.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 202, 102)
    video = Video(tmp_path / "a.mp4")
    assert (video.times + 5, video.problems) == (pytest.approx(times), [])
    assert video.frame(3).pixels[50, 50].tolist() == pytest.approx([30, 60, 200], abs=5)


def test_drawing_shows_the_state_the_look_alike_and_the_heat():
    heat = np.zeros((8, 8))
    heat[:, 4:] = 1
    rival, span = Candidate(Box(20, 20, 30, 30), 0.8, 0.3, "looks different"), Box(-40, 80, 160, 160)
    result = Result(Box(150, 30, 30, 30), 0.9, State.TRACKING, candidates=(rival,), looks=(Look(span, heat, span),))
    plain, heated = annotated(PIXELS, result), annotated(PIXELS, result, heatmap=True)
    assert (tuple(plain[45, 150]), tuple(plain[35, 20])) == (STATE_COLOURS[State.TRACKING], REJECTED)
    assert (heated[95, 10].argmax(), heated[95, 80].argmax()) == (0, 2)
    assert (plain[95] == 90).all() and (PIXELS == 90).all()


def test_a_named_target_has_a_class_of_its_own(tmp_path):
    footage, rows = Footage(SIZE, 1, names={2: "truck"}), [ROWS[0], ROWS[0]._replace(id=2)]
    for name, format in (("a.xml", "cvat"), ("set", "yolo")):
        with open_writer(tmp_path / name, format, footage) as writer:
            writer.write(rows, PIXELS)
    assert [track.get("label") for track in ElementTree.parse(tmp_path / "a.xml").iter("track")] == ["target", "truck"]
    assert 'names: ["truck", "target"]' in (tmp_path / "set/data.yaml").read_text()
    assert np.loadtxt(tmp_path / "set/labels/frame_000000.txt")[:, 0].tolist() == [1, 0]
