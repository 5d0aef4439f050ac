import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

from skyfollow.demo.scene import Scene
from skyfollow.demo.show import verdict
from skyfollow.media.track_files import Row, read_rows
from skyfollow.media.video import Video
from skyfollow.tracking.result import State


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The folder and the printed text of a run over what an earlier one left."""
    folder = tmp_path_factory.mktemp("demo") / "my demo"
    folder.mkdir()
    for name in ("demo-scene.mp4", "demo-tracked.mp4", "demo-tracks.csv", "tracks.csv"):
        (folder / name).write_text("from before")
    return folder, subprocess.check_output([sys.executable, "-m", "skyfollow", "demo", "-o", folder], text=True)


def test_the_demo_replaces_its_own_files_and_no_others(demo):
    folder, _ = demo
    assert (folder / "tracks.csv").read_text() == "from before"
    rows = read_rows(folder / "demo-tracks.csv")
    plain, tracked = Video(folder / "demo-scene.mp4"), Video(folder / "demo-tracked.mp4")
    assert len(rows) == len(plain) == len(tracked) == 300
    x, y, w, _ = map(round, rows[50].box)
    edge = np.s_[y, x + 3 : x + w - 3]
    assert np.abs(tracked.frame(50).pixels[edge] - plain.frame(50).pixels[edge].astype(int)).mean() > 30


def test_the_printed_score_is_that_of_the_written_tracks(demo):
    (folder, printed), scene = demo, Scene()
    overlaps = [row.box.iou(box) for row in read_rows(folder / "demo-tracks.csv") if (box := scene.truth(row.frame))]
    assert float(re.search(r"success ([\d.]+)", printed)[1]) == pytest.approx(100 * np.mean(overlaps), abs=2)


def test_the_printed_command_gives_the_same_tracks(demo, run, tmp_path):
    folder, printed = demo
    run(*shlex.split(printed.splitlines()[-1])[1:], "--end", 10, "-o", "again.csv")
    assert read_rows(tmp_path / "again.csv") == read_rows(folder / "demo-tracks.csv")[:11]


def test_the_demo_shows_a_loss_and_a_recovery(demo):
    rows, scene = read_rows(demo[0] / "demo-tracks.csv"), Scene()
    assert sum(not row.found for row in rows[143:188]) > 0.7 * 45
    assert sum(row.found and row.box.iou(scene.truth(row.frame)) > 0.5 for row in rows[220:]) > 0.9 * 80


def test_the_verdict_tells_the_right_car_from_a_look_alike():
    scene = Scene()

    def judged(vehicle_after_bridge):
        boxes = [scene.truth(index, vehicle_after_bridge if index > 142 else 0) for index in range(len(scene))]
        states = [State.TRACKING if box else State.OCCLUDED for box in boxes]
        rows = [Row(i, 0, 1, boxes[i] or scene.first_box, 1, states[i]) for i in range(len(scene))]
        return " ".join(verdict(scene, rows))

    assert re.search("precision 100.0.* said so in 45.* found in frame 188.* is on the right car", judged(0))
    assert re.search("precision 56.1.* not found again.* is not on the right car", judged(2))


def test_an_output_that_is_a_file_is_refused(refused, tmp_path):
    (tmp_path / "taken").write_text("mine")
    assert "taken" in refused("demo", "-o", "taken")
    assert (tmp_path / "taken").read_text() == "mine"
