import cv2
import numpy as np
import pytest

pytest.importorskip("matplotlib")

from skyfollow.evaluation.contenders import model_contender
from skyfollow.evaluation.heatmaps import follow_to
from skyfollow.media.video import Video


def test_maps_are_those_of_the_chosen_frames(scene, scene_video):
    video, models = Video(scene_video), [model_contender("default")]
    moments = follow_to(video, scene.truth(2), models, 2, [9, 4])
    assert [moment.index for moment in moments] == [4, 9]
    for index, _, results in moments:
        _, heat, span = results["default"].looks[0]
        peak = (np.unravel_index(heat.argmax(), heat.shape)[::-1] + np.array(0.5)) / len(heat) * span.w + span[:2]
        assert np.hypot(*peak - scene.truth(index).centre) < scene.truth(index).side / 2
    with pytest.raises(ValueError, match="frame 2 has no heat map"):
        follow_to(video, scene.truth(2), models, 2, [2])


def test_the_command_draws_a_hot_spot_for_each_model_and_frame(tmp_path, run, refused, scene_video, scene_box):
    models = ["--model", "with=default", "--model", "without=default"]
    arguments = ["heatmaps", scene_video, "--box", scene_box, *models, "--frame", 3, "--frame", 6, "-o", "maps.png"]
    run(*arguments)
    figure = cv2.imread(str(tmp_path / "maps.png"))
    cold = cv2.inRange(figure, (50, 10, 40), (70, 30, 56))  # the colour of a score of 0
    outlines, _ = cv2.findContours(cold, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    panels = [cv2.boundingRect(outline) for outline in outlines if cv2.contourArea(outline) > 200**2]
    assert [figure[y : y + h, x : x + w, 1].max() > 180 for x, y, w, h in panels] == [True] * 4
    assert "--force" in refused(*arguments)
