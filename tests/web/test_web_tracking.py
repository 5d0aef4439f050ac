"""Tracking, correcting and exporting through the server."""

import io
import shlex
import zipfile

import cv2
import pytest

from skyfollow import Box, Tracker
from skyfollow.media.video import Video


def box_at(scene, frame, vehicle=0):
    return [round(float(value), 1) for value in scene.truth(frame, vehicle)]


def run_command(client, run, format, *more):
    shown = client.ask("command", format=format)
    words = shlex.split(shown["command"])
    run(*words[1:], *more)
    return words[-1], shown["note"]


@pytest.fixture
def tracked(connect, folder, scene):
    client = connect(folder)
    client.edit("add", frame=0, box=box_at(scene, 0))
    client.edit("track", steps=[1])
    return client


def test_an_export_leaves_an_object_to_the_forward_track_as_the_command_does(connect, folder, scene, run, tmp_path):
    client = connect(folder)
    for frame in (10, 30):
        client.edit("add", frame=frame, box=box_at(scene, frame))
        client.edit("track", steps=[1, -1])
    (tmp_path / "scene-boxes.csv").write_bytes(client.export("boxes"))
    name, _ = run_command(client, run, "csv")
    exported = client.export("csv")
    assert exported == (tmp_path / name).read_bytes()
    assert [row.split(",")[-1] for row in exported.decode().split() if row.startswith("20,")] == ["tracking", "lost"]


def test_every_format_equals_the_commands(connect, folder, scene, run, tmp_path):
    client = connect(folder)
    client.edit("add", frame=12, box=box_at(scene, 12))
    client.edit("describe", target=1, name="-red <car>, 'ours'")
    client.edit("track", steps=[1, -1])
    client.edit("add", frame=25, box=box_at(scene, 25, 2))
    client.edit("track", steps=[-1, 1])
    (tmp_path / "scene-boxes.csv").write_bytes(client.export("boxes"))
    files = {"jsonl": "t.jsonl", "mot": "t.txt", "cvat": "t.xml", "video": "t.mp4"}
    more = ["-o", "t.jsonl", "-o", "t.txt", "-o", "t.xml", "--video", "t.mp4", "--yolo", "yolo"]
    files["csv"], note = run_command(client, run, "csv", *more)
    assert note == "It reads the export “Your boxes”."
    for format, name in files.items():
        assert client.export(format) == (tmp_path / name).read_bytes(), format
    archive, yolo = zipfile.ZipFile(io.BytesIO(client.export("yolo"))), tmp_path / "yolo"
    written = {path.relative_to(yolo).as_posix(): path.read_bytes() for path in yolo.rglob("*.*")}
    assert len(written) == 2 * len(scene) + 1
    assert {name: archive.read(name) for name in archive.namelist()} == written


def test_targets_that_meet_are_kept_apart_as_by_the_command(tracked, scene, run, tmp_path):
    tracked.edit("add", frame=0, box=list(Box(*box_at(scene, 0)).moved(1, 1)))
    tracked.edit("track", steps=[1])
    name, _ = run_command(tracked, run, "csv")
    assert tracked.export() == (tmp_path / name).read_bytes()
    assert {line.rpartition(",")[2] for line in tracked.lines()} != {"tracking"}


def test_a_correction_keeps_the_memory_and_leaves_the_rest_alone(tracked, folder, scene):
    plain = tracked.lines()
    tracked.edit("mark", target=1, frame=30, kind="box", box=box_at(scene, 30))
    later = tracked.lines()
    tracked.edit("mark", target=1, frame=19, kind="box", box=box_at(scene, 19, 1))
    lines = tracked.lines()
    assert lines[:19] == plain[:19]
    assert lines[30:] == later[30:] != plain[30:]

    tracker, expected = Tracker(), []
    for index, time, pixels in Video(folder / "scene.mp4").frames(0, 30):
        box = {0: box_at(scene, 0), 19: box_at(scene, 19, 1)}.get(index)
        begin = tracker.correct if index else tracker.init
        result = begin(pixels, box, time) if box else tracker.update(pixels, time)
        expected.append(",".join(f"{value:.2f}" for value in result.box) + f",{result.score:.4f},{result.state}")
    assert [line.split(",", 3)[3] for line in lines[:30]] == expected

    tracked.edit("mark", target=1, frame=19, kind=None)
    assert tracked.lines() == later
    for action, wanted in (("undo", lines), ("undo", later), ("undo", plain), ("redo", later)):
        tracked.edit(action)
        assert tracked.lines() == wanted


def test_a_correction_before_the_first_box_runs_backward(connect, folder, scene):
    client = connect(folder)
    client.edit("add", frame=30, box=box_at(scene, 30))
    client.edit("track", steps=[-1])
    plain = client.lines()
    assert client.ask("command", format="csv")["command"].endswith("--start 30 --end 30 --backward -o scene-tracks.csv")
    client.edit("mark", target=1, frame=15, kind="box", box=box_at(scene, 15, 1))
    lines = client.lines()
    assert lines[16:] == plain[16:]
    assert Box(*map(float, lines[8].split(",")[3:7])).iou(scene.truth(8, 1)) > 0.5
    assert "cannot repeat" in client.ask("command", format="csv")["note"]


def test_frames_marked_absent_never_become_labels(tracked, scene):
    plain = tracked.lines()
    tracked.edit("mark", target=1, frame=10, kind="absent")
    tracked.edit("mark", target=1, frame=20, kind="gone")
    tracked.edit("mark", target=1, frame=30, kind="box", box=box_at(scene, 30))
    assert tracked.lines()[:10] == plain[:10]
    assert len(tracked.lines()) == len(scene)
    labelled = {int(line.split(b",")[0]) - 1 for line in tracked.export("mot").splitlines()}
    assert not labelled & {10, *range(20, 30)}
    assert labelled >= set(range(30, 40))
    assert "first box" in tracked.refusal("mark", target=1, frame=0, kind="absent")


def test_stopping_restarting_and_going_on_changes_nothing(connect, demo, demo_video, run, tmp_path):
    def start():
        return connect(demo_video, video=["demo.mp4"], projects=tmp_path / "work")

    def track_some(client, beyond):
        client.ask("project", {"edit": {"action": "track", "steps": [1]}})
        client.until("project", {}, lambda project: len(project["targets"][0]["stretches"][0]["rows"]) > beyond)
        return client.edit("stop")["targets"][0]["stretches"][0]["rows"]

    client = start()
    client.edit("add", frame=0, box=box_at(demo, 0))
    rows = track_some(client, 3)
    client.close()
    client = start()
    assert client.ask("project", {})["targets"][0]["stretches"][0]["rows"] == rows
    track_some(client, min(len(rows) + 3, len(demo) - 1))
    client.edit("track", steps=[1])
    plain = client.lines()
    assert client.export() == (tmp_path / run_command(client, run, "csv")[0]).read_bytes()

    client.close()
    client = start()  # with no track kept, the memory is made again from the boxes
    assert client.ask("insight", target=1, frame=120)["views"]
    client.edit("mark", target=1, frame=200, kind="box", box=box_at(demo, 200))
    assert client.lines()[:200] == plain[:200]
    assert Box(*map(float, client.lines()[-1].split(",")[3:7])).iou(demo.truth(209)) > 0.5


def test_insight_shows_the_run_that_gave_the_result(tracked, scene):
    for frame in (21, 22, 20, 5, 39):
        insight = tracked.ask("insight", target=1, frame=frame)
        assert (insight["frame"], insight["note"]) == (frame, "")
        assert Box(*insight["looks"][0]["area"]).shared_area(scene.truth(frame)) > 0
        assert insight["views"]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"action": "add", "frame": 0, "box": [900, 900, 5, 5]}, "outside the 480×270 frame"),
        ({"action": "add", "frame": 0, "box": [9, 9, 0.2, 5]}, "empty"),
        ({"action": "add", "frame": 0, "box": [9, 9, float("nan"), 5]}, "finite"),
        ({"action": "add", "frame": 40, "box": [9, 9, 5, 5]}, "past the end"),
        ({"action": "mark", "target": 7, "frame": 3, "kind": "absent"}, "deleted"),
        ({"action": "describe", "target": 1, "name": "a\x00b"}, "name"),
        ({"action": "describe", "target": 1, "colour": "url(x)"}, "colour"),
    ],
)
def test_a_bad_edit_names_its_cause_and_changes_nothing(connect, folder, edit, cause):
    client = connect(folder)
    before = client.edit("add", frame=0, box=[50, 50, 20, 20])["targets"]
    assert cause in client.refusal(**edit)
    assert client.ask("project", {})["targets"] == before


def test_a_damaged_frame_is_passed_over_as_by_the_command(connect, scene, run, tmp_path):
    (tmp_path / "img").mkdir()
    for index in range(10):
        content = b"torn" if index in (4, 9) else cv2.imencode(".jpg", scene.frame(index))[1].tobytes()
        (tmp_path / "img" / f"{index}.jpg").write_bytes(content)
    client = connect(tmp_path / "img", video=["img"], fps=10)
    client.edit("add", frame=6, box=box_at(scene, 6))
    client.edit("track", steps=[1, -1])
    assert len(client.lines()) == 8
    assert client.export() == (tmp_path / run_command(client, run, "csv")[0]).read_bytes()
    assert "damaged" in client.refusal("add", frame=4, box=box_at(scene, 4))
