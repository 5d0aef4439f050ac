import pytest

from skyfollow import Box, Result, State, Tracker

sv = pytest.importorskip("supervision")
from skyfollow.adapters.supervision import to_detections  # noqa: E402

FOUND, HIDDEN = Result(Box(10, 20, 30, 40), 0.75, State.TRACKING), Result(Box(1, 2, 3, 4), 0.1, State.OCCLUDED)


def test_hidden_targets_are_left_out_and_the_others_keep_their_ids():
    detections = to_detections([HIDDEN, FOUND])
    assert detections.xyxy.tolist() == [[10, 20, 40, 60]]
    assert detections.confidence.tolist() == [0.75]
    assert detections.tracker_id.tolist() == [2]
    assert to_detections({7: FOUND, 9: HIDDEN}).tracker_id.tolist() == [7]
    assert to_detections(HIDDEN).is_empty()


def test_annotators_and_a_line_counter_take_the_results(scene):
    tracker, box = Tracker(), scene.truth(0)
    tracker.init(scene.frame(0), box)
    middle = (box.centre[0] + scene.truth(30).centre[0]) / 2
    line = sv.LineZone(sv.Point(middle, 0), sv.Point(middle, 270), triggering_anchors=[sv.Position.CENTER])
    annotators = sv.BoxAnnotator(), sv.LabelAnnotator(), sv.TraceAnnotator()
    for index in range(1, 31):
        detections = to_detections(tracker.update(frame := scene.frame(index)))
        line.trigger(detections)
        for annotator in annotators:
            drawn = annotator.annotate(frame.copy(), detections)
    assert (drawn != frame).any()
    assert line.in_count + line.out_count == 1
    for annotator in annotators:
        assert (annotator.annotate(frame.copy(), to_detections(HIDDEN)) == frame).all()
