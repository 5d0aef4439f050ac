import math
import re
from collections import Counter
from itertools import islice

import numpy as np
import pytest

pytest.importorskip("torch")

import cv2
import torch
from tiny_data import write_identities

from skyfollow import Tracker
from skyfollow.networks.reid import ReidDesign, ReidNetwork
from skyfollow.networks.reid_file import unpack_embedder
from skyfollow.runtime.model_file import ModelFile
from skyfollow.training.reid_batches import Augmentation, identity_batches
from skyfollow.training.reid_data import ReidSource
from skyfollow.training.reid_objective import Embedded, ReidObjective, retrieval_scores, triplet_loss

TINY = """
task: reid
steps: 8
pretrained: false
identities: 3
images: 2
network: {backbone: test_resnet, height: 48, width: 32}
data: {layout: market1501, path: market1501}
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = write_identities(tmp_path_factory.mktemp("identities"))
    (root / "tiny.yaml").write_text(TINY)
    return root


def test_the_triplet_loss_takes_the_hardest_pair():
    features, labels = torch.tensor([[0.0], [1], [3], [3.5], [9]]), torch.tensor([0, 0, 0, 1, 1])
    hinges = [3 - 3.5 + 0.3, 2 - 2.5 + 0.3, 3 - 0.5 + 0.3, 5.5 - 0.5 + 0.3, 5.5 - 6 + 0.3]
    assert triplet_loss(features, labels, 0.3).item() == pytest.approx(np.maximum(hinges, 0).mean())


def test_the_class_loss_is_weighted_by_effective_numbers_after_the_neck():
    torch.manual_seed(0)
    objective = ReidObjective(ReidNetwork(ReidDesign("test_resnet")), counts=[1, 3], margin=0.3, beta=0.5)
    torch.nn.init.normal_(objective.classifier.weight, std=0.1)
    images, labels = torch.randint(256, (4, 32, 32, 3), dtype=torch.uint8), [0, 0, 1, 1]
    pooled = objective.network.backbone(images.permute(0, 3, 1, 2).float())[0].detach().numpy().mean((2, 3))
    logits = (pooled - pooled.mean(0)) / np.sqrt(pooled.var(0) + 1e-5) @ objective.classifier.weight.detach().numpy().T
    inverse = np.array([1, 1 / (1 + 0.5 + 0.25)])
    losses = [
        inverse[y] / inverse.mean() * (math.log(np.exp(z).sum()) - z[y]) for z, y in zip(logits, labels, strict=True)
    ]
    expected = np.mean(losses) + triplet_loss(torch.tensor(pooled), torch.tensor(labels), 0.3).item()
    assert objective(images, torch.tensor(labels))["loss"].item() == pytest.approx(expected, rel=1e-3)


def test_a_batch_is_six_images_each_of_eight_identities():
    counts = [2, 6, 30] * 4
    for batch in islice(identity_batches(counts, 8, 6, np.random.default_rng(0)), 20):
        assert list(Counter(who for who, _ in batch).values()) == [6] * 8
        assert all(distinct == min(counts[who], 6) for who, distinct in Counter(who for who, _ in set(batch)).items())


def test_augmentation_scales_crops_and_erases():
    image, random = np.zeros((100, 100, 3), np.uint8), np.random.default_rng(0)
    image[25:75, 25:75] = 255
    moved = (Augmentation(erasing=0).apply(image, random) for _ in range(60))
    x, _, w, _ = np.array([cv2.boundingRect((view[..., 0] > 127).astype(np.uint8)) for view in moved]).T
    assert 44 <= w.min() < 47 and 53 < w.max() <= 56 and 4 < np.abs(x + w / 2 - 50).max() < 7
    erased = np.array([(Augmentation(0, 0).apply(image, random) != image).mean() for _ in range(100)])
    assert 35 < (erased > 0).sum() < 65 and 0.3 < erased.max() < 0.42


def test_map_and_rank1_ignore_the_same_view_and_queries_without_a_match():
    def embedded(*rows):
        angles, identities, cameras = map(np.array, zip(*rows, strict=True))
        return Embedded(np.c_[np.cos(angles), np.sin(angles)], identities, cameras)

    gallery = embedded((0.0, "a", 1), (0.1, "b", 2), (0.2, "a", 2), (0.3, "c", 2), (0.4, "a", 3))
    queries = embedded((0.0, "a", 1), (0.31, "c", 1), (0.0, "z", 1))  # a finds b, a, c, a
    assert retrieval_scores(queries, gallery) == pytest.approx({"mAP": ((1 / 2 + 2 / 4) / 2 + 1) / 2, "rank1": 0.5})


@pytest.mark.parametrize(
    ("layout", "sizes"), [("market1501", (2, 6)), ("veri776", (2, 6)), ("vrai", (4, 8)), ("folders", (8, 8))]
)
def test_each_layout_validates_on_identities_that_training_never_sees(data, layout, sizes):
    training, queries, gallery = ReidSource(layout, layout).read(data)
    learnt, held = ({portrait.identity for portrait in part} for part in (training, gallery))
    assert (len(training), len(queries), len(gallery)) == (16, *sizes)
    assert (len(learnt), len(held), learnt & held) == (4, 2, set())
    assert len({portrait.camera for portrait in gallery}) == (4 if layout == "folders" else 2)


def test_a_trained_embedder_joins_a_matcher(command, data, tmp_path, scene):
    printed = command("train", data / "tiny.yaml", "--data", data, "-o", "run")
    assert re.findall(r"step (\d+): validation mAP [\d.]+, rank1 [\d.]+", printed) == ["0", "8"]
    command("import", "default", "--embedder", "run/model.skyfollow", "-o", "both.skyfollow")
    tracker, pixels = Tracker(tmp_path / "both.skyfollow"), scene.frame(0)
    tracker.init(pixels, (100, 100, 32, 48))
    network = unpack_embedder(ModelFile.read(tmp_path / "both.skyfollow")).eval()
    expected = network(torch.from_numpy(pixels[None, 100:148, 100:132].copy()))[1][0].detach().numpy()
    assert tracker.track.memory.total @ expected / np.linalg.norm(expected) > 0.99

    # Starting from the joined model continues its embedder, and keeps its matcher.
    again = command("train", data / "tiny.yaml", "--data", data, "-o", "more", "--from", "both.skyfollow")
    assert again.splitlines()[0].split(":")[1] == printed.splitlines()[1].split(":")[1]
    tracker = Tracker(tmp_path / "more/model.skyfollow")
    tracker.init(pixels, scene.truth(0))
    assert tracker.update(scene.frame(1)).box.iou(scene.truth(1)) > 0.5
    assert "holds no matcher" in command("import", "run/model.skyfollow", "-o", "x", fails=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("identities=5", "training has only 4"),
        ("images=1", "images"),
        ("data.layout=veri776", "image_train"),
        ("data={layout: names, path: folders}", "does not give an identity and a camera"),
        ("data.pattern=x", "two groups"),
        ("schedule=[[0, 0.1]]", "two or more"),
        ("frozen=[layer9]", "no layer 'layer9'"),
    ],
)
def test_a_bad_reid_setting_is_one_line(command, data, change, message):
    assert message in command("train", data / "tiny.yaml", "--data", data, "-o", "run", "--set", change, fails=True)
