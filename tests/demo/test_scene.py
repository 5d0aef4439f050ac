import numpy as np
import pytest

from skyfollow.box import Box
from skyfollow.demo.scene import Scene


def red(frame, box):
    """A mask of the red paint in and around the box."""
    x, y, w, h = (round(value) for value in box)
    blue, green, red = np.moveaxis(frame[y : y + h, x : x + w].astype(int), 2, 0)
    return (red > 1.8 * green) & (red > 1.8 * blue)


def test_a_frame_depends_on_the_seed_but_not_on_order_or_length(scene):
    later_first = Scene(scene.size, frames=1000)
    later_first.frame(900)
    assert np.array_equal(later_first.frame(7), scene.frame(7))
    assert not np.array_equal(Scene(scene.size, seed=1).frame(7), scene.frame(7))


def test_there_are_no_frames_outside_the_scene(scene):
    for index in (-1, len(scene)):
        with pytest.raises(IndexError):
            scene.frame(index)


@pytest.mark.parametrize("size", [(480, 270), (641, 481), (1920, 1080)])
def test_the_truth_fits_the_drawn_cars(size):
    scene = Scene(size, frames=100)
    for index in (0, 99):
        frame = scene.frame(index)
        assert frame.shape == (size[1], size[0], 3)
        for vehicle in range(4):
            box = scene.truth(index, vehicle)
            around = Box(*map(round, Box.around(*box.centre, box.w + 6, box.h + 6)))
            rows, columns = np.nonzero(red(frame, around))
            drawn = Box(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1).moved(around.x, around.y)
            assert drawn.iou(box) > 0.65
            assert drawn.distance(box) < 0.05 * box.w


def test_the_bridge_hides_the_target_and_it_comes_out_among_look_alikes():
    scene = Scene()
    assert [index for index in range(len(scene)) if scene.truth(index) is None] == list(range(143, 188))
    assert all(scene.truth(200, vehicle).distance(scene.truth(200)) < 200 for vehicle in (1, 2))
    before, after = scene.truth(142), scene.truth(188)
    between = Box.around(*np.mean([before.centre, after.centre], 0), 60, 60)
    assert not red(scene.frame(165), between).any()


def test_a_long_scene_keeps_the_target_in_view_between_bridges():
    scene = Scene((480, 270), frames=100_000)
    boxes = [box for index in range(0, len(scene), 97) if (box := scene.truth(index))]
    assert len(boxes) > 0.9 * len(scene) / 97
    assert all(0 < box.x < 440 and 0 < box.y < 240 for box in boxes)
