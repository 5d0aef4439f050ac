import re
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

pytest.importorskip("torch")

import torch
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny_data import box_at, frame, write_layouts

from skyfollow import Tracker
from skyfollow.networks.light_file import unpack_light
from skyfollow.networks.light_growth import Growth, grown
from skyfollow.runtime.model_file import ModelFile
from skyfollow.training.recipe_files import SHIPPED, read_recipe
from skyfollow.training.sources import LAYOUTS, Source

TINY = {"steps": 2, "pretrained": False, "int8": False, "scenes": 2, "crop_sides": [96], "validation_batches": 1}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_layouts(tmp_path_factory.mktemp("layouts"))


@pytest.fixture
def train(tmp_path, data):
    """The arguments that train a tiny recipe into `run`."""
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump({**TINY, "data": [{"layout": "voc", "path": "voc"}]}))
    return ["train", "tiny.yaml", "--data", str(data), "-o", "run"]


def settings(*changes):
    return [part for change in changes for part in ("--set", change)]


def validations(printed):
    return {int(step): float(loss) for step, loss in re.findall(r"step (\d+): validation loss ([\d.]+)", printed)}


def logged_steps(run):
    return [event.step for event in EventAccumulator(str(run / "tensorboard")).Reload().Scalars("training/loss")]


def test_all_layouts_train_a_model_that_tracks(command, train, tmp_path):
    sources = [{"layout": layout, "path": layout, "cutouts": int("mask" in layout)} for layout in LAYOUTS]
    printed = command(*train, *settings(f"data={sources}", "scenes=24", "steps=3"))
    assert list(validations(printed)) == [0, 3] and logged_steps(tmp_path / "run") == [1, 2, 3]
    tracker = Tracker(tmp_path / "run/model.skyfollow")
    tracker.init(frame(0), box_at(0))
    assert np.isfinite(tracker.update(frame(1)).box).all()


def test_from_default_starts_at_the_shipped_weights_and_keeps_its_settings(command, train, tmp_path):
    losses = validations(command(*train, "--from", "default", *settings("warm_up=1")))
    assert list(losses) == [0, 2] and losses[2] != losses[0]
    shipped, tuned = (ModelFile.read(model) for model in ("default", tmp_path / "run/model.skyfollow"))
    before, after = (unpack_light(file).own.weight.flatten() for file in (shipped, tuned))
    assert 0.95 < torch.cosine_similarity(before, after, 0) < 1 and tuned.settings["crop"] == shipped.settings["crop"]
    assert "another --from" in command(*train, fails=True)


def test_parts_added_to_a_model_start_without_effect_and_then_learn(command, train, tmp_path):
    grow = settings("grow={tmgfe: true, pham: true, tower: [5]}", "warm_up=1")
    command(*train, "--from", "default", *grow)
    before, after = (unpack_light(ModelFile.read(model)) for model in ("default", tmp_path / "run/model.skyfollow"))
    assert after.design.tmgfe and after.design.pham and after.design.tower == (*before.design.tower, 5)
    assert after.tmgfe.join[1].weight.abs().max() > 0
    crop, box = 255 * torch.rand(1, 3, 80, 80), torch.tensor([[[20.0, 20, 60, 60]]])
    outputs = []
    for network in (before.eval(), grown(before, Growth(tmgfe=True, pham=True, tower=(5,))).eval()):
        features, _ = network.encode(crop)
        outputs.append(network.match(features, network.template(features, box).repeat_interleave(2, 2)))
    torch.testing.assert_close(*outputs, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("method", ["fork", "forkserver"])  # Linux's default until Python 3.14, and from it
def test_workers_read_all_layouts_after_opencv_has_used_its_threads(train, tmp_path, method):
    code = f"import multiprocessing; multiprocessing.set_start_method({method!r})"
    code += "; import cv2, numpy; cv2.setNumThreads(8); cv2.resize(numpy.zeros((900, 900), 'u1'), (2000, 2000))"
    code += "; from skyfollow.cli import main; main()"
    changes = settings("workers=1", "scenes=12", f"data={[{'layout': name, 'path': name} for name in LAYOUTS]}")
    subprocess.run([sys.executable, "-c", code, *train, *changes], cwd=tmp_path, check=True, timeout=120)
    assert logged_steps(tmp_path / "run") == [1, 2]


def test_a_recipe_can_be_based_on_a_shipped_one(tmp_path):
    (tmp_path / "mine.yaml").write_text("based_on: fast\nsteps: 7")
    mine = read_recipe(str(tmp_path / "mine.yaml"))
    assert (mine.steps, mine.crop["unit"], mine.data) == (7, 32, read_recipe("default").data)
    (tmp_path / "mine.yaml").write_text("based_on: mine.yaml")
    with pytest.raises(ValueError, match="based_on takes a shipped recipe"):
        read_recipe(str(tmp_path / "mine.yaml"))


def test_a_killed_run_resumes_from_its_checkpoint(command, train, tmp_path):
    checkpoint = tmp_path / "run/checkpoint.pt"
    arguments = [sys.executable, "-m", "skyfollow", *train, *settings("steps=1000", "checkpoint_every=2")]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not checkpoint.exists():
            time.sleep(0.05)
        process.kill()
    time.sleep(1)  # TensorBoard orders its files by the second in which they began
    done = torch.load(checkpoint)["step"]
    assert list(validations(command(*train, *settings(f"steps={done + 2}")))) == [done + 2]
    assert logged_steps(tmp_path / "run")[-2:] == [done + 1, done + 2]
    assert {int(state["step"]) for state in torch.load(checkpoint)["optimiser1"]["state"].values()} == {done + 2}

    (tmp_path / "run/model.skyfollow").unlink()  # as after a kill between the last checkpoint and its export
    command(*train, *settings(f"steps={done + 2}"))
    assert "search.onnx" in ModelFile.read(tmp_path / "run/model.skyfollow").members
    assert "another head_rate" in command(*train, *settings("steps=99", "head_rate=0.5"), fails=True)
    assert "past this recipe's 1 steps" in command(*train, *settings("steps=1"), fails=True)
    checkpoint.write_bytes(checkpoint.read_bytes()[:5000])
    assert "damaged" in command(*train, fails=True)
    checkpoint.unlink()
    assert "no checkpoint to resume from" in command(*train, fails=True)


WORKER = """
import os, sys, torch
from pathlib import Path
from skyfollow.cli import main
from skyfollow.training.light_objective import LightObjective

def note(module, inputs, outputs):
    if isinstance(module, LightObjective) and module.training:
        weights = sum(weight.double().abs().sum().item() for weight in module.parameters())
        with open("rank" + os.environ["RANK"], "a") as file:
            print(inputs[0].sum().item(), weights, file=file)

torch.nn.modules.module.register_module_forward_hook(note)
main()
"""


def test_two_processes_see_different_batches_and_keep_one_model(train, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
    (tmp_path / "worker.py").write_text(WORKER)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    arguments = [*launcher, "--nproc-per-node=2", "worker.py", *train, *settings("steps=3")]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    first, second = (np.loadtxt(tmp_path / f"rank{rank}") for rank in (0, 1))
    assert (first[:, 0] != second[:, 0]).all()
    assert (first[:, 1] == second[:, 1]).all() and len(set(first[:, 1])) == 3
    assert done.stdout.count("wrote") == done.stdout.count("step 3") == 1 and logged_steps(tmp_path / "run") == [
        1,
        2,
        3,
    ]


@pytest.mark.parametrize(("precision", "steps"), [("bf16", 1), ("fp16", 12)])
def test_mixed_precision_steps_both_optimisers(command, train, tmp_path, precision, steps):
    command(*train, "--from", "default", *settings(f"precision={precision}", f"steps={steps}", "scenes=1"))
    saved = torch.load(tmp_path / "run/checkpoint.pt")
    assert all(tensor.isfinite().all() for tensor in saved["objective"].values()) and saved["optimiser0"]["state"]
    # A gradient that lost its scale twice, or never, would be off by thousands.
    assert 1e-3 < max(state["exp_avg"].abs().max() for state in saved["optimiser1"]["state"].values()) < 10


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("steps=0", "steps: input should be greater"),
        ("steps=many", "steps: input should be a valid integer"),
        ("stepz=3", "stepz: no such setting"),
        ("steps", "setting=value"),
        ("steps=[", "not valid YAML"),
        ("steps.x=1", "cannot be changed"),
        ("checkpoint_every=0", "checkpoint_every"),
        ("seed=-1", "seed"),
        ("head_rate=.nan", "finite"),
        ("precision=fp8", "precision"),
        ("task=[light]", "unknown task"),
        ("data=[]", "no data source"),
        ("data.1.path=x", "no entry '1'"),
        ("data.0.layout=pascal", "choose from yolo"),
        ("data.0.layout=yolo", "no annotated images"),
        ("data.0.path=nowhere", "nowhere does not exist"),
        ("data.0.validation=1.5", "data.0.validation"),
        ("data.0.group=(", "regular expression"),
        ("data.0.group=flight", "none can validate"),
        ("network.backbone=nonesuch", "nonesuch"),
        ("network.widht=8", "network.widht: no such setting"),
    ],
)
def test_a_bad_value_is_one_line(command, train, tmp_path, change, message):
    assert message in command(*train, "--set", change, fails=True)
    assert not (tmp_path / "run/checkpoint.pt").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "not a recipe"), (b"- a", "not a recipe"), (b"a: [", "YAML"), (b"\x89PNG", "YAML"), (b"steps: 1", "data")],
)
def test_a_bad_recipe_is_one_line(command, tmp_path, content, message):
    (tmp_path / "bad.yaml").write_bytes(content)
    assert message in command("train", "bad.yaml", "-o", "run", fails=True)


def test_a_damaged_image_in_a_worker_is_one_plain_line(command, train, tmp_path, data):
    shutil.copytree(data / "voc", tmp_path / "voc")
    source = Source("voc", "voc")
    for photo in source.split(source.read(tmp_path))[0]:
        photo.image.write_bytes(b"")
    error = command(*train, *settings(f"data.0.path={tmp_path / 'voc'}", "workers=1"), fails=True)
    assert "is not an image" in error and "Traceback" not in error


def test_shipped_recipes_are_valid_and_an_unknown_one_lists_them(command):
    names = [path.stem for path in SHIPPED.glob("*.yaml")]
    assert {"default", "tmgfe-pham", "siamreid", "hit-uav"} <= {name for name in names if read_recipe(name).steps}
    assert "tmgfe-pham" in command("train", "nonesuch", "-o", "run", fails=True)
