import importlib.util
import os
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("torch")

import timm
import torch
from tiny_data import box_at, frame, write_layouts

from skyfollow import Tracker
from skyfollow.box import Box
from skyfollow.networks.importers import import_checkpoint
from skyfollow.networks.published_files import read_tensors
from skyfollow.networks.siamese import SiameseDesign, SiameseNetwork, dilated_resnet
from skyfollow.networks.siamese_file import unpack_siamese, with_modules
from skyfollow.runtime.crops import Crop, cut
from skyfollow.runtime.model import Model
from skyfollow.runtime.model_file import ModelFile

SIZES = {"blocks": (1, 1, 2, 1), "channels": (4, 4, 4, 4), "width": 32, "shortcut": 3, "tmgfe": False, "pham": False}


def published(kind):
    """A shrunken network, and its weights under the names that its authors use."""
    torch.manual_seed(0)
    shape = {"siamcar": {}, "siamrpn++": {"head": "anchors"}, "siammask": {"head": "anchors", "stages": (3,)}}[kind]
    network = SiameseNetwork(SiameseDesign(**SIZES, **shape)).eval()
    network.backbone.mean[:], network.backbone.deviation[:] = 0, 1
    network.backbone.layers.conv1.weight.data /= 64
    names = {"backbone.layers": "backbone", "template": "conv_kernel", "search": "conv_search", "head.join": "down"}
    for level, label in enumerate([""] if kind == "siammask" else "234"):
        names[f"neck.{level}."] = f"neck.downsample{label}.downsample."
        for ours, theirs in (("classes", "cls"), ("offsets", "loc")):
            names[f"head.{ours}.branches.{level}"] = f"rpn_head.{label and f'rpn{label}.'}{theirs}"
            names[f"head.{ours}.weights"] = f"rpn_head.{theirs}_weight"
    parts = {"class_tower": "cls_tower", "box_tower": "bbox_tower", "classes": "cls_logits", "sides": "bbox_pred"}
    last = {f"head.{ours}": f"car_head.{theirs}" for ours, theirs in (parts | {"centreness": "centerness"}).items()}
    weights = {}
    for name, tensor in network.state_dict().items():
        for ours, theirs in (names | last).items():
            name = name.replace(ours, theirs)
        if name not in ("backbone.mean", "backbone.deviation") and not (kind == "siammask" and "_weight" in name):
            weights[name] = tensor.transpose(0, 1) if name == "down.weight" else tensor
    return network, weights


@pytest.mark.parametrize("name", ["siammask", "siamrpnpp", "siamcar"])
def test_the_importers_reproduce_the_authors_outputs(shared, tmp_path, monkeypatch, name):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    spec = importlib.util.spec_from_file_location("standin", shared / "tools/standin_checkpoint.py")
    spec.loader.exec_module(standin := importlib.util.module_from_spec(spec))
    torch.save(standin.state_dict(shared / f"data/checkpoints/{name}.tsv"), tmp_path / "model.pth")
    (_, network), (template, search) = import_checkpoint(tmp_path / "model.pth"), standin.crops()
    (tmp_path / "model.pth").unlink()
    with torch.no_grad():
        outputs = dict(zip(("cls", "loc", "cen"), network(network.template(template), search), strict=True))
    for output, expected in np.load(shared / f"data/checkpoints/{name}.npz").items():
        assert np.abs(outputs[output].numpy() - expected).max() < 1e-4 * np.abs(expected).max()


@pytest.mark.parametrize(("kind", "rule"), [("siammask", "siamrpn"), ("siamrpn++", "siamrpn"), ("siamcar", "siamcar")])
def test_an_imported_snapshot_tracks_and_its_graphs_agree_with_pytorch(command, tmp_path, kind, rule):
    network, weights = published(kind)
    weights = {f"module.{name}": tensor for name, tensor in weights.items()}
    snapshot = {"epoch": 19, "state_dict": weights, "optimizer": {"param_groups": [{"lr": np.float64(0.001)}]}}
    torch.save(snapshot, tmp_path / "theirs.pth", _use_new_zipfile_serialization=kind == "siamcar")
    assert f"{kind}, with the {rule} rule" in command("import", "theirs.pth", "-o", "ours.skyfollow")
    tracker = Tracker(tmp_path / "ours.skyfollow")
    tracker.init(frame(0), box_at(0))
    result = tracker.update(frame(1))
    assert np.isfinite(result.box).all() and result.looks[0].heat.shape == (25, 25)
    assert_graphs_agree(tracker.loop.model, network)


def assert_graphs_agree(model, network):
    """On a batch of different templates, and on a larger crop."""
    crops = [Crop(60 + 9 * n, 50, 2, 255) for n in range(4)] + [Crop(60, 50, 2, 271)]
    templates = np.random.default_rng(0).normal(0, 0.3, (5, len(network.neck) * 32, 7, 7)).astype(np.float32)
    for response, template in list(zip(model.search(frame(0), crops, templates), templates, strict=True))[3:]:
        pixels = torch.tensor(response.pixels).permute(2, 0, 1)[None].float()
        with torch.no_grad():
            scores, boxes = network.head.decode(network(torch.tensor(template)[None], pixels))
        np.testing.assert_allclose(response.scores, scores[0], atol=1e-3)
        np.testing.assert_allclose(response.boxes, boxes[0], rtol=1e-3, atol=0.05)
    box = Box(*box_at(0))
    pixels = cut(frame(0), model.crop.around(box, 127))
    expected = network.template(torch.tensor(pixels).permute(2, 0, 1)[None].float())[0].detach()
    np.testing.assert_allclose(model.template(frame(0), box), expected, atol=1e-2)


def test_tmgfe_pham_trains_from_an_imported_siamcar_with_its_backbone_frozen(command, tmp_path):
    siamcar, weights = published("siamcar")
    torch.save(weights, tmp_path / "siamcar.pth")
    command("import", "siamcar.pth", "-o", "siamcar.skyfollow")
    changes = [
        "steps=2",
        "pairs=1",
        "validation_batches=1",
        "workers=0",
        "frozen=[all]",
        "int8=true",
        "data=[{layout: coco, path: coco}]",
    ]
    arguments = ["train", "tmgfe-pham", "--data", write_layouts(tmp_path), *(f"--set={change}" for change in changes)]
    command(*arguments, "--from", "siamcar.skyfollow", "-o", "run")
    file = ModelFile.read(tmp_path / "run/model.skyfollow")
    trained = unpack_siamese(file).eval()
    assert trained.design == replace(siamcar.design, tmgfe=True, pham=True) and trained.head.box_attention.alpha != 0
    torch.testing.assert_close(trained.backbone.state_dict(), siamcar.backbone.state_dict(), rtol=0, atol=0)
    exact = Model(replace(file, members={name: part for name, part in file.members.items() if "int8" not in name}))
    assert_graphs_agree(exact, trained)
    asked = frame(0), [Crop(60, 50, 2, 255)], [exact.template(frame(0), Box(*box_at(0)))]
    assert 0 < np.abs(Model(file).search(*asked)[0].scores - exact.search(*asked)[0].scores).mean() < 0.02
    assert "of kind light" in command(*arguments, "--from", "default", "-o", "other", fails=True)


def test_adding_pham_leaves_a_trained_head_as_it_was():
    network, _ = published("siamcar")
    inputs = torch.randn(1, 96, 7, 7), 255 * torch.rand(1, 3, 127, 127)
    torch.testing.assert_close(
        with_modules(network, False, True).eval()(*inputs), network(*inputs), atol=1e-3, rtol=1e-3
    )


def test_the_unpadded_backbone_computes_timms_features_away_from_the_border():
    design = SiameseDesign(blocks=(1, 1, 1, 1), channels=(4, 4, 4, 4))
    ours, options = dilated_resnet(design, False).eval(), {"layers": design.blocks, "channels": design.channels}
    theirs = timm.create_model("resnet50", features_only=True, out_indices=(2, 3, 4), output_stride=8, **options).eval()
    for mine, original in zip(ours.layers.parameters(), theirs.parameters(), strict=True):
        original.data = torch.nn.init.normal_(mine, std=0.3).data
    pixels = torch.randn(1, 3, 255, 255)
    shifted = theirs(torch.nn.functional.pad(pixels, (1, 0, 1, 0)))[2]  # our cell 0 looks at pixel 7
    torch.testing.assert_close(
        ours.layers(pixels)[2][..., 12:19, 12:19], shifted[..., 13:20, 13:20], atol=1e-3, rtol=1e-3
    )


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.makedirs, (str(self.path),)


@pytest.mark.parametrize("zipped", [True, False])
def test_a_checkpoint_that_holds_code_is_refused_and_not_run(command, tmp_path, zipped):
    torch.save({"state_dict": Payload(tmp_path / "ran")}, tmp_path / "bad.pth", _use_new_zipfile_serialization=zipped)
    assert "would run code" in command("import", "bad.pth", "-o", "model.skyfollow", fails=True)
    assert [path.name for path in tmp_path.iterdir()] == ["bad.pth"]


def test_the_stream_format_gives_the_tensors_that_were_saved_and_a_cut_file_is_refused(tmp_path):
    whole, path = torch.arange(24.0), tmp_path / "old.pth"
    weights = {"whole": whole, "part": whole[4:16].reshape(3, 4).T, "none": torch.ones(0, 3), "count": torch.tensor(7)}
    weights |= {str(kind): whole.to(kind) for kind in (torch.half, torch.bfloat16, torch.double, torch.bool)}
    weights |= {"learnt": torch.nn.Parameter(whole / 7)} | torch.nn.BatchNorm2d(2).state_dict()
    torch.save({"state_dict": weights, "best": np.float32(0.5)}, path, _use_new_zipfile_serialization=False)
    torch.testing.assert_close(read_tensors(path), weights, rtol=0, atol=0)
    saved = path.read_bytes()
    for length in range(0, len(saved), 13):
        path.write_bytes(saved[:length])
        with pytest.raises(ValueError, match="is damaged"):
            read_tensors(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda weights: {"fc.weight": torch.ones(1)}, "none of their heads"),
        (lambda weights: [1], "no state dict"),
        (lambda weights: {k: v for k, v in weights.items() if "backbone" not in k}, "not the ResNet-50"),
        (lambda weights: {k: v for k, v in weights.items() if k != "down.bias"}, "bias is missing"),
        (lambda weights: weights | {"attention.weight": torch.ones(1)}, "attention.weight has no place"),
        (lambda weights: weights | {"down.bias": torch.ones(3)}, "down.bias has the shape [3], not [32]"),
        (lambda weights: weights | {"down.bias": torch.full((32,), torch.nan)}, "not finite"),
    ],
)
def test_another_network_is_refused_by_name(command, tmp_path, change, message):
    torch.save(change(published("siamcar")[1]), tmp_path / "other.pth")
    assert message in command("import", "other.pth", "-o", "model.skyfollow", fails=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.pth -o m", "No such file"),
        ("page.pth -o m", "not a PyTorch checkpoint"),
        ("page.pth -o page.pth", "also an input"),
        ("default -o page.pth", "--force"),
        ("default -o nowhere/m", "folder that exists"),
        ("default -o m --embedder default", "holds none"),
        ("default -o m --rule siamcar", "centre-ness"),
        ("default -o m --rule best", "unknown tracking rule"),
        ("default -o m --rule siamreid --set growth=0.5", "growth must be a number from 1"),
        ("default -o m --rule siamreid --set gap=2", "gap"),
    ],
)
def test_bad_arguments_are_one_line(command, tmp_path, arguments, message):
    (tmp_path / "page.pth").write_text("<html>quota exceeded</html>")
    assert message in command("import", *arguments.split(), fails=True)
    assert not (tmp_path / "m").exists()
