import cv2
import numpy as np
import pytest

from skyfollow import Box
from skyfollow.adapters.opencv import TrackerSkyfollow


@pytest.mark.parametrize("create", [cv2.TrackerMIL_create, TrackerSkyfollow.create], ids=["opencv", "skyfollow"])
def test_one_program_runs_with_either_tracker(create, scene):
    tracker = create()
    assert tracker.init(image=scene.frame(0), boundingBox=tuple(map(round, scene.truth(0)))) is None
    for index in range(1, 5):
        frame = scene.frame(index)
        ok, box = tracker.update(frame)
        assert ok is True
        assert type(box) is tuple
        assert [type(value) for value in box] == [int] * 4
        assert Box(*box).iou(scene.truth(index)) > 0.5
        cv2.rectangle(frame, box, (0, 255, 0))
        assert frame[box[1], box[0]].tolist() == [0, 255, 0]


def test_it_has_every_method_of_an_opencv_tracker():
    assert {name for name in dir(cv2.Tracker) if not name.startswith("_")} <= set(dir(TrackerSkyfollow))


def test_ok_is_false_once_the_target_is_gone(scene):
    tracker = TrackerSkyfollow.create()
    tracker.init(scene.frame(0), scene.truth(0))
    tracker.update(scene.frame(1))
    sure = tracker.getTrackingScore()
    for _ in range(10):
        ok, box = tracker.update(np.full_like(scene.frame(0), 90))
    assert ok is False
    assert min(box[2:]) > 0
    assert tracker.getTrackingScore() < sure
