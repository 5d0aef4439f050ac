import re

import numpy as np
import pytest

from skyfollow import Tracker
from skyfollow.demo.probe import ProbedModel
from skyfollow.demo.timing import scene_clip, time_frames
from skyfollow.runtime.model_file import ModelFile
from skyfollow.tracking.loop import Loop


def table(printed):
    return {name: float(mean) for name, mean in re.findall(r"^([a-z ]+?) +([\d.]+) +[\d.]+ +\d+%$", printed, re.M)}


def test_the_parts_add_up_to_a_frame(run, scene_video, scene_box):
    printed = run("bench", scene_video, "--box", scene_box).stdout
    assert "39 frames of" in printed
    means = table(printed)
    assert list(means) == ["crop", "network", "identity", "the rest", "a frame"]
    assert means.pop("a frame") == pytest.approx(sum(means.values()), abs=0.03)


def test_no_time_is_counted_twice():
    timings = time_frames(ProbedModel(ModelFile.read("default")), scene_clip(30))
    assert len(timings.total) == 29
    is_searched = timings.network != 0
    assert is_searched.sum() >= 9 and timings.rest.min() > 0
    assert np.min([timings.crop[is_searched], timings.network[is_searched]]) > 0
    assert timings.identity.max() > 0


def test_a_probed_model_tracks_as_the_plain_one_does(scene):
    plain, probed = Tracker(), Tracker()
    probed.loop = Loop(ProbedModel(ModelFile.read("default")))
    for tracker in (plain, probed):
        tracker.init(scene.frame(0), scene.first_box)
    assert all(probed.update(frame) == plain.update(frame) for frame in map(scene.frame, range(1, 6)))


def test_a_video_needs_a_box_and_two_frames(refused, scene_video, scene_box):
    assert "--box" in refused("bench", scene_video)
    assert "need a video" in refused("bench", "--box", scene_box)
    assert "two frames" in refused("bench", scene_video, "--box", scene_box, "--start", 39)
