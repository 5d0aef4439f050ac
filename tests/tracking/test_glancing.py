"""Between searches a steady target is followed by its pixels. That must not cost precision or honesty."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from staging import box_at, staged

import skyfollow
from skyfollow.tracking.loop import Loop

START = box_at(200, 150)


def started(**settings):
    tracker = skyfollow.Tracker()
    tracker.loop = Loop(tracker.loop.model, replace(tracker.loop.rule, **settings))
    tracker.init(staged({0: START}), START)
    return tracker


def panned(frame, x, y):
    return cv2.warpAffine(frame, np.array([[1.0, 0, x], [0, 1, y]]), frame.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


def test_most_frames_of_a_steady_target_reuse_a_map_and_keep_up_with_fractions_of_a_pixel():
    tracker, frame = started(), staged({0: START})
    path = np.cumsum(np.random.default_rng(0).normal((1.3, 0.4), 0.5, (40, 2)), 0)
    results = [tracker.update(panned(frame, x, y)) for x, y in path]
    reused = [n for n in range(1, 40) if np.array_equal(results[n].looks[0].heat, results[n - 1].looks[0].heat)]
    assert all(result.found for result in results) and len(reused) > 20
    for n in reused:
        step = np.subtract(results[n].box.centre, results[n - 1].box.centre)
        assert step == pytest.approx(path[n] - path[n - 1], abs=0.3)


def test_without_the_setting_every_frame_is_searched():
    tracker, frame = started(search_every=1), staged({0: START})
    heats = [tracker.update(panned(frame, 1.3 * n, 0.4 * n)).looks[0].heat for n in range(1, 10)]
    assert len({heat.tobytes() for heat in heats}) == len(heats)


@pytest.mark.parametrize("steady", [6, 7, 8])
@pytest.mark.parametrize("hidden", [staged({}), np.zeros((360, 640, 3), np.uint8)], ids=["ground", "black"])
def test_a_target_that_vanishes_between_searches_is_missed_at_once(steady, hidden):
    tracker = started()
    assert all(tracker.update(staged({0: START.moved(n, 0)})).found for n in range(1, steady))
    assert not tracker.update(hidden).found


@pytest.mark.parametrize("steady", [6, 7, 8])
def test_a_person_can_call_the_target_absent_between_searches(steady):
    tracker = started()
    assert all(tracker.update(staged({0: START.moved(n, 0)})).found for n in range(1, steady))
    assert not tracker.loop.absent(tracker.track, staged({0: START.moved(steady, 0)})).result.found
