import hashlib
import json
import shutil
import zipfile

import numpy as np
import pytest

pytest.importorskip("matplotlib")

from tiny_benchmarks import named, true_boxes, write_boxes, write_folder, write_got10k, write_images, write_rows

from skyfollow.evaluation.contenders import tracker_contender
from skyfollow.evaluation.evaluate import evaluate
from skyfollow.evaluation.loading import load_benchmark
from skyfollow.parallel import Workers
from skyfollow.runtime.model_file import locate

MARKUP = "<img src=x onerror=alert(1)> $a^$"


def test_models_opencv_and_a_users_class_run_in_processes(tmp_path, run, scene, scene_video):
    write_boxes(tmp_path / "set/road/groundtruth.txt", np.array([scene.truth(n) for n in range(len(scene))]))
    shutil.copy(scene_video, tmp_path / "set/road/video.mp4")
    (tmp_path / "mine.py").write_text("class Blind:\n def init(s, f, b): pass\n def update(s, f): return None\n")
    trackers = ["--model", "default", "--tracker", "opencv:mil,samplerSearchWinSize=10", "--tracker", "mine:Blind"]
    printed = run("eval", "folder", "set", *trackers, "--workers", 2, "--matlab", "-o", "out").stdout
    scores = json.loads((tmp_path / "out/scores.json").read_text())
    assert set(scores) == {"default", "opencv-mil", "Blind"}
    assert scores["default"]["auc"] > 50 > scores["Blind"]["auc"]
    assert scores["Blind"]["long_term"]["recall"] == 0 < scores["opencv-mil"]["long_term"]["recall"]
    assert scores["default"]["protocol"] == "official"
    assert scores["default"]["model_sha256"] == hashlib.sha256(locate("default").read_bytes()).hexdigest()
    assert f"{scores['default']['auc']:.2f}" in printed
    assert (tmp_path / "out/matlab/folder/default/road_default.mat").exists()
    for name in ("success", "precision", "norm_precision", "long_term", "speed", "overlap", "frames"):
        assert (tmp_path / f"out/figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (tmp_path / f"out/figures/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_a_missing_result_ends_the_command_without_scores(tmp_path, refused):
    write_folder(tmp_path / "set")
    write_boxes(tmp_path / "ECO/a.txt", true_boxes())
    assert "1 sequence: b (no b.txt" in refused("eval", "folder", "set", "--results", "ECO", "-o", "out")
    assert not (tmp_path / "out").exists()


def test_ray_tracks_a_test_split_into_a_submission(tmp_path, run):
    pytest.importorskip("ray")
    write_got10k(tmp_path / "test", "Test")
    printed = run("eval", "got10k", ".", "--tracker", named("Perfect"), "--ray", "local", "-o", "out").stdout
    assert "Perfect.zip" in printed
    with zipfile.ZipFile(tmp_path / "out/Perfect.zip") as archive:
        names = [f"GOT-10k_Test_00000{n}/GOT-10k_Test_00000{n}_{end}.txt" for n in (1, 2) for end in ("001", "time")]
        assert archive.namelist() == names
        assert np.array_equal(np.loadtxt(archive.open(names[0]), delimiter=",") - [1, 1, 0, 0], true_boxes())


def test_got10k_toolkit_reads_our_results_and_agrees(tmp_path):
    experiments = pytest.importorskip("got10k.experiments")
    benchmark = load_benchmark("got10k", write_got10k(tmp_path / "val", "Val"))
    contenders = [tracker_contender(named(name)) for name in ("Sloppy", "Still")]
    ours = evaluate(benchmark, tmp_path / "out", contenders, workers=Workers(1)).summary
    experiment = experiments.ExperimentGOT10k(str(tmp_path), "val", report_dir=str(tmp_path / "theirs"))
    experiment.result_dir, experiment.plot_curves = str(tmp_path / "out/results/got10k"), lambda *_: None
    for name, theirs in experiment.report(list(ours)).items():
        assert ours[name]["protocol"] == "got10k"
        assert ours[name]["ao"] == pytest.approx(100 * theirs["overall"]["ao"])
        assert ours[name]["sr50"] == pytest.approx(100 * theirs["overall"]["sr"])


def test_the_report_in_a_browser(tmp_path, program):
    playwright = pytest.importorskip("playwright.sync_api")
    for n in range(6):
        write_images(tmp_path / f"set/sequences/clip{n}")
        write_boxes(tmp_path / f"set/annotations/clip{n}.txt", true_boxes())
        write_rows(tmp_path / f"set/attributes/clip{n}_attr.txt", [1, 1, n == 2] + [0] * 9)
        write_boxes(tmp_path / f"good/clip{n}.txt", true_boxes())
        write_boxes(tmp_path / f"poor/clip{n}.txt", true_boxes() + np.array([1 + (n + 3) % 6, 0, 0, 0]))
    results = {"good": tmp_path / "good", MARKUP: tmp_path / "poor"}
    evaluate(load_benchmark("visdrone", tmp_path / "set"), tmp_path / "out", results=results)
    alone = shutil.copy(tmp_path / "out/report.html", tmp_path / "alone.html")

    with playwright.sync_playwright() as browsers:
        page, trouble = browsers.chromium.launch(executable_path=program("chromium")).new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda request: request.url == alone.as_uri() or trouble.append(request.url))
        page.goto(alone.as_uri())
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 8
        assert MARKUP in page.inner_text("#scores")
        assert "beyond noise" in page.inner_text("#noise")
        names = page.locator("#by-sequence tbody tr:visible button")
        heading = page.locator("#by-sequence thead th:visible").last
        heading.click()
        assert names.all_inner_texts() == [f"clip{n}" for n in (3, 4, 5, 0, 1, 2)]
        heading.click()
        assert names.all_inner_texts() == [f"clip{n}" for n in (2, 1, 0, 5, 4, 3)]
        names.last.click()
        assert page.inner_text("#timeline h3") == "clip3"
        page.fill("#find", "camera motion")
        page.select_option("#sequences .measure", "precision")
        assert page.locator("#by-sequence tbody td:visible").all_inner_texts() == ["6", "100.0", "100.0"]
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 400
        assert not trouble
