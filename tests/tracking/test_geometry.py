import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skyfollow import Box
from skyfollow.runtime.crops import Crop, CropRule, cut
from skyfollow.runtime.model import Response
from skyfollow.tracking.peaks import peaks

seeded = settings(derandomize=True, max_examples=60, deadline=None)
places, sizes = st.floats(-500, 500), st.floats(1, 500)
boxes = st.builds(Box, places, places, sizes, sizes)


@seeded
@given(boxes, boxes)
def test_overlap_is_symmetric_and_bounded(a, b):
    assert a.iou(b) == pytest.approx(b.iou(a))
    assert 0 <= a.iou(b) <= 1 + 1e-9
    assert a.iou(a) == pytest.approx(1)
    assert a.iou(a.moved(a.w / 2, 0)) == pytest.approx(1 / 3)


@seeded
@given(boxes, st.builds(Crop, places, places, st.floats(0.01, 40), st.sampled_from([96, 255])))
def test_a_box_survives_the_trip_through_a_crop(box, crop):
    assert crop.to_frame(*crop.corners(box)) == pytest.approx(box, abs=1e-6)
    assert crop.corners(crop.area) == pytest.approx((0, 0, crop.side, crop.side), abs=1e-6)


@seeded
@given(st.floats(190, 210), st.floats(140, 160), st.floats(0.3, 1.5))
def test_pixels_land_where_the_crop_says(x, y, scale):
    frame, crop = np.zeros((300, 400, 3), np.uint8), Crop(x, y, scale, 96)
    frame[140:160, 185:215] = 255
    weights = cut(frame, crop)[..., 0].astype(float)
    centre = [np.average(np.arange(96) + 0.5, weights=weights.sum(axis)) for axis in (0, 1)]
    assert centre == pytest.approx(np.reshape(crop.corners(Box(185, 140, 30, 20)), (2, 2)).mean(0), abs=0.3)


@seeded
@given(st.floats(0, 900), st.floats(0, 700), st.floats(70, 250))
def test_a_large_targets_crop_shows_the_same_on_and_off_whole_pixels(x, y, side):
    frame = cv2.resize(np.random.default_rng(0).integers(0, 256, (70, 90, 3), np.uint8), (900, 700))
    crop = CropRule().around(Box.around(x, y, side, side))
    assert crop[:2] == pytest.approx((x, y), abs=0.5) and crop.scale * side == pytest.approx(40, rel=0.02)
    assert cv2.absdiff(cut(frame, crop), cut(frame, crop._replace(x=crop.x + 1e-3))).max() <= 2


@seeded
@given(st.integers(0, 10**6), st.integers(2, 12))
def test_peaks_are_the_cells_that_beat_their_neighbours(seed, cells):
    random = np.random.default_rng(seed)
    scores, places = random.random((cells, cells), np.float32), np.indices((cells, cells)).T.astype(float)
    boxes, pixels = np.dstack([places, places + 1])[:, :, None], random.integers(0, 256, (8, 8, 3), np.uint8)
    found = peaks(Response(Crop(4, 4, 1, 8), pixels, scores[..., None], boxes, {}), least=0.5, most=99)
    rows, columns = np.nonzero((scores == cv2.dilate(scores, None)) & (scores >= 0.5))
    expected = sorted(zip(scores[rows, columns], columns, rows, strict=True), reverse=True)
    assert [(peak.match, *peak.box[:2]) for peak in found] == expected


@seeded
@given(st.builds(Crop, places, places, st.floats(0.05, 20), st.just(32)))
def test_a_crop_anywhere_repeats_the_edge(crop):
    assert (cut(np.full((40, 60, 3), 77, np.uint8), crop) == 77).all()
