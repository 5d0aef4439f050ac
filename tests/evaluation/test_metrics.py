import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skyfollow.box import Box
from skyfollow.evaluation.bootstrap import Bootstrap
from skyfollow.evaluation.long_term import Claims, long_term
from skyfollow.evaluation.metrics import Protocol, iou, score

BOX, FAR, ABSENT = [10, 10, 20, 20], [200, 10, 20, 20], [np.nan] * 4
PERFECT = 100 * 20 / 21
boxes = st.tuples(st.floats(-50, 50), st.floats(-50, 50), st.floats(1, 80), st.floats(1, 80))


@settings(derandomize=True, deadline=None)
@given(boxes, boxes)
def test_overlap_agrees_with_the_box_type(a, b):
    assert iou(np.array([a]), np.array([b]))[0] == pytest.approx(Box(*a).iou(Box(*b)), abs=1e-9)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(boxes, min_size=1, max_size=5))
def test_a_perfect_tracker_scores_95_24(truth):
    curves = score(truth, truth)
    assert (curves.auc, curves.precision, curves.norm_precision) == pytest.approx((PERFECT, 100, 100))


def test_overlap_must_exceed_its_threshold_and_error_may_equal_it():
    assert score([BOX, [10, 10, 20, 10]], [BOX, BOX]).auc == pytest.approx(100 * (20 + 10) / 42)
    assert [score([BOX, [x, 10, 20, 20]], [BOX, BOX]).precision for x in (30, 30.1)] == [100, 50]
    assert [score([BOX, [x, 10, 20, 20]], [BOX, BOX]).norm_precision for x in (14, 14.1)] == [100, 50]


@pytest.mark.parametrize("empty", [ABSENT, [0, 0, 0, 0], [5, 5, -1, 9], [np.inf, 1, 1, 1]])
def test_the_first_box_is_the_truth_and_an_empty_one_repeats_the_last(empty):
    assert score([FAR, empty, FAR, empty], [BOX] * 4).precision == 50


@pytest.mark.parametrize(
    ("second", "protocol", "hidden", "expected"),
    [
        (ABSENT, Protocol.OFFICIAL, False, (PERFECT / 2, 100)),
        (ABSENT, Protocol.GOT10K, False, (PERFECT, 100)),
        ([-1, 10, 20, 20], Protocol.OFFICIAL, False, (PERFECT / 2, 100)),  # x is 0 in the file
        ([-1, 10, 20, 20], Protocol.GOT10K, False, (PERFECT / 2, 50)),
        (FAR, Protocol.OFFICIAL, True, (PERFECT / 2, 50)),
        (FAR, Protocol.GOT10K, True, (PERFECT, 100)),
    ],
)
def test_frames_without_truth(second, protocol, hidden, expected):
    curves = score([BOX, FAR], [BOX, second], protocol, np.array([False, hidden]))
    assert (curves.auc, curves.precision) == pytest.approx(expected)


def test_runs_of_another_length_are_refused():
    with pytest.raises(ValueError, match="1 boxes cannot be scored against 2 frames"):
        score([BOX], [BOX, BOX])


def test_long_term_scores_reward_knowing_that_the_target_is_gone():
    overlap, present = np.array([0.8, 0.6, 0, 0]), np.array([True, True, False, False])
    aware = long_term([Claims(overlap, np.array([0.9, 0.7, 0.2, np.nan]), present)]).best
    unaware = long_term([Claims(overlap, np.ones(4), present)]).best
    assert aware == pytest.approx({"f_score": 70, "precision": 70, "recall": 70, "threshold": 0.7})
    assert unaware == pytest.approx({"f_score": 140 / 3, "precision": 35, "recall": 70, "threshold": 1})
    assert long_term([Claims(overlap, np.full(4, np.nan), present)]).best["f_score"] == 0


def test_intervals_match_the_standard_error_and_count_a_recording_once():
    values = np.random.default_rng(1).normal(50, 10, 200)
    names = [str(n) for n in range(200)]
    mean, (low, high) = Bootstrap(names).estimate(values)
    assert (mean - low, high - mean) == pytest.approx([1.96 * values.std() / 200**0.5] * 2, rel=0.06)
    assert Bootstrap(names * 3).estimate(np.tile(values, 3)).interval == pytest.approx((low, high))


def test_seeds_that_disagree_widen_the_interval_and_few_recordings_give_none():
    assert Bootstrap(list("abcdef"), seeds=2).estimate([[3] * 6, [-1] * 6]).interval == pytest.approx((-1, 3))
    assert Bootstrap(list("aabbcc")).estimate([1, 2, 3, 4, 5, 6]) == (3.5, None)
