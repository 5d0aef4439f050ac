import cv2
import numpy as np
import pytest

from skyfollow import Tracker

pytest.importorskip("got10k")
from got10k.experiments import ExperimentDTB70
from PIL import Image

from skyfollow.adapters.got10k import TrackerSkyfollow


def test_the_toolkit_runs_and_scores_it_with_the_boxes_of_the_plain_tracker(scene, tmp_path):
    images = tmp_path / "DTB70" / "Car" / "img"
    images.mkdir(parents=True)
    paths = [str(images / f"{index + 1:05}.jpg") for index in range(12)]
    for index, path in enumerate(paths):
        cv2.imwrite(path, scene.frame(index))
    np.savetxt(images.parent / "groundtruth_rect.txt", [scene.truth(index) for index in range(12)], delimiter=",")

    experiment = ExperimentDTB70(str(tmp_path / "DTB70"), str(tmp_path / "results"), str(tmp_path / "reports"))
    tracker = TrackerSkyfollow()
    experiment.run(tracker)

    boxes = np.loadtxt(tmp_path / "results" / "DTB70" / "skyfollow-default" / "Car.txt", delimiter=",")
    plain = Tracker()
    plain.init(cv2.imread(paths[0]), scene.truth(0))
    expected = [plain.update(cv2.imread(path)).box for path in paths[1:]]
    assert boxes[1:] == pytest.approx(np.array(expected), abs=0.05)
    assert experiment.report([tracker.name])[tracker.name]["overall"]["success_score"] > 0.5


@pytest.mark.parametrize("mode", ["L", "P", "RGBA"])
def test_images_of_other_modes_are_tracked(scene, mode):
    tracker = TrackerSkyfollow()
    first, second = (Image.fromarray(scene.frame(index)[..., ::-1]).convert(mode) for index in (0, 1))
    tracker.init(first, np.array(scene.truth(0)))
    assert tracker.update(second) == pytest.approx(scene.truth(1), abs=5)
