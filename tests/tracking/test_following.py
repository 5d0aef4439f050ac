from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
from staging import box_at, staged

import skyfollow
from skyfollow import State
from skyfollow.tracking.loop import Loop


def started(boxes):
    tracker = skyfollow.Tracker()
    tracker.init(staged(boxes), boxes[0])
    return tracker


def follow(scene):
    tracker = skyfollow.Tracker()
    tracker.init(scene.frame(0), scene.truth(0))
    return [tracker.update(scene.frame(index)) for index in range(1, len(scene))]


def test_it_stays_on_the_target_among_look_alikes(scene):
    for index, result in enumerate(follow(scene), 1):
        assert result.found and result.state == "tracking"
        assert result.box.iou(scene.truth(index)) > 0.6
        assert 0.7 < result.score <= 1


def test_trackers_in_threads_give_the_results_of_one_alone(scene):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(follow, [scene] * 3)) == [follow(scene)] * 3


def test_an_earlier_track_can_be_resumed(scene):
    tracker = skyfollow.Tracker()
    tracker.init(scene.frame(0), scene.truth(0))
    kept = tracker.track
    first = [tracker.update(scene.frame(index)) for index in range(1, 30)]
    tracker.track = kept
    assert [tracker.update(scene.frame(index)) for index in range(1, 30)] == first


def test_a_vanished_target_is_occluded_and_then_lost():
    tracker = started({0: box_at(100, 100)})
    results = [tracker.update(staged({})) for _ in range(60)]
    assert results[0].state is State.OCCLUDED and results[-1].state is State.LOST
    assert not any(result.found for result in results)
    assert max(result.score for result in results) < 0.3
    assert np.isfinite([result.box for result in results]).all()


@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_it_is_found_again_anywhere_at_half_to_twice_its_size(scale):
    tracker = started({0: box_at(60, 50)})
    for _ in range(80):
        tracker.update(staged({}))
    back = box_at(480, 270, scale)
    results = [tracker.update(staged({0: back})) for _ in range(45)]
    assert not results[0].found, "one frame is too little to claim a find"
    assert results[-1].found and results[-1].box.iou(back) > 0.6


@pytest.mark.parametrize("way", [1, -1])
def test_it_is_found_again_while_it_crosses_the_frame_at_its_own_size_a_frame(way):
    tracker, size = skyfollow.Tracker(), (1280, 360)
    tracker.init(staged({0: box_at(600, 150)}, size), box_at(600, 150))
    for _ in range(10):
        tracker.update(staged({}, size))
    boxes = [box_at(600 + way * round(box_at(0, 0).side) * step, 150) for step in range(12)]
    last = [tracker.update(staged({0: box}, size)) for box in boxes][-1]
    assert last.found and last.box.iou(boxes[-1]) > 0.6


def test_a_known_look_alike_is_not_taken_for_the_hidden_target():
    other = box_at(200, 150, number=1)
    tracker = started({0: box_at(200, 110), 1: other})
    for _ in range(10):
        tracker.update(staged({0: box_at(200, 110), 1: other}))
    hidden = [tracker.update(staged({1: other})) for _ in range(60)]
    assert not any(result.found for result in hidden)
    reasons = [c.reason for result in hidden for c in result.candidates if c.box.iou(other) > 0.6]
    assert reasons.count("known look-alike") > 0.8 * len(reasons)  # a glimpse at the wrong size is only "less alike"
    last = [tracker.update(staged({0: box_at(210, 108), 1: other})) for _ in range(20)][-1]
    assert last.found and last.box.iou(box_at(210, 108)) > 0.6


@pytest.mark.parametrize("number", [1, 2, 3])
@pytest.mark.parametrize("place", [(200, 150), (260, 120), (120, 200)])
def test_no_look_alike_that_stood_beside_the_target_takes_its_place(number, place):
    boxes = {0: box_at(200, 110), number: box_at(*place, number=number)}
    tracker = started(boxes)
    for _ in range(10):
        tracker.update(staged(boxes))
    assert not any(tracker.update(staged({number: boxes[number]})).found for _ in range(40))


def test_a_hidden_target_keeps_its_course_while_the_camera_pans():
    def frame(index, visible):
        world = staged({0: box_at(300 + 4 * index, 160)} if visible else {}, size=(1280, 360))
        return world[:, 2 * index : 2 * index + 640] if index < 30 else world[:, 7 * index - 150 : 7 * index + 490]

    tracker = skyfollow.Tracker()
    tracker.init(frame(0, True), box_at(300, 160))
    result = [tracker.update(frame(index, index < 30)) for index in range(1, 50)][-1]
    assert result.box.distance(box_at(300 + 4 * 49 - (7 * 49 - 150), 160)) < 25


def test_weak_evidence_is_not_followed_for_ever():
    usual, frame = skyfollow.Tracker().loop, staged({0: box_at(100, 100)})
    loop = Loop(usual.model, replace(usual.rule, near=-20, far=-20, keep=-50))
    tracks = [loop.start(frame, box_at(100, 100))]
    for _ in range(60):
        tracks = loop.advance(tracks, frame)
    assert tracks[0].result.state is State.LOST


def test_nothing_is_learnt_while_the_target_is_hidden():
    tracker = started({0: box_at(100, 100)})
    template = tracker.track.template
    for _ in range(20):
        tracker.update(staged({}))
    assert np.array_equal(tracker.track.template, template)


def test_uneven_times_give_the_velocity_in_pixels_a_second():
    tracker = skyfollow.Tracker()
    tracker.init(staged({0: box_at(20, 100)}), box_at(20, 100), time=0)
    for time in np.cumsum([0.05] * 8 + [0.05, 0.2, 0.05, 0.15] * 3):
        box = box_at(20 + round(240 * time), 100)
        result = tracker.update(staged({0: box}), time=time)
        assert result.found and result.box.iou(box) > 0.6
    assert result.velocity == pytest.approx((240, 0), abs=20)


def test_a_correction_moves_the_track_and_keeps_the_memory():
    tracker = started({0: box_at(100, 100)})
    (first_view,) = tracker.loop.rule.views(tracker.track.memory)
    frame = staged({0: box_at(400, 250, 1.5)})
    assert tracker.correct(frame, box_at(400, 250, 1.5)).box == box_at(400, 250, 1.5)
    assert tracker.update(frame).box.iou(box_at(400, 250, 1.5)) > 0.7
    assert np.array_equal(tracker.loop.rule.views(tracker.track.memory)[0], first_view)


def test_what_a_person_rejects_is_not_taken_again():
    tracker, frame = started({0: box_at(100, 100)}), staged({1: box_at(100, 100, number=1)})
    tracker.track = tracker.loop.absent(tracker.track, frame)
    assert not tracker.track.result.found
    assert not any(tracker.update(frame).found for _ in range(15))


def test_two_tracks_do_not_end_on_one_object():
    loop, boxes = skyfollow.Tracker().loop, {0: box_at(200, 110), 1: box_at(200, 145, number=1)}
    tracks = [loop.start(staged(boxes), box) for box in boxes.values()]
    for _ in range(40):
        tracks = loop.advance(tracks, staged({0: boxes[0]}))
    assert [track.result.found for track in tracks] == [True, False]


def test_targets_in_a_batch_are_followed_as_they_are_alone(scene):
    loop = skyfollow.Tracker().loop
    together = alone = [loop.start(scene.frame(0), scene.truth(0, number)) for number in range(4)]
    for index in range(1, 8):
        together = loop.advance(together, scene.frame(index))
        alone = [loop.advance([track], scene.frame(index))[0] for track in alone]
    assert np.allclose([t.result.box for t in together], [t.result.box for t in alone], atol=0.1)


def test_it_follows_through_a_change_of_frame_size(scene):
    tracker = skyfollow.Tracker()
    tracker.init(scene.frame(0), scene.truth(0))
    for index in range(1, 12):
        scale = 2 if index > 4 else 1
        result = tracker.update(cv2.resize(scene.frame(index), None, fx=scale, fy=scale))
        assert result.found and result.box.iou(scene.truth(index).scaled(scale, scale)) > 0.6
