import numpy as np
import pytest
from tiny_benchmarks import Perfect, named, true_boxes, write_boxes, write_folder

from skyfollow.evaluation.contenders import check_names, model_contender, tracker_contender
from skyfollow.evaluation.loading import load_benchmark
from skyfollow.evaluation.result_files import read_results
from skyfollow.evaluation.running import run_missing
from skyfollow.parallel import Workers
from skyfollow.runtime.model_file import ModelFile


@pytest.fixture
def track(tmp_path):
    """Runs a tracker on the folder `set`, and returns how many sequences a Perfect was started on."""
    write_folder(tmp_path / "set")

    def track(text):
        before = Perfect.starts
        run_missing([tracker_contender(text)], load_benchmark("folder", tmp_path / "set"), tmp_path / "out", Workers(1))
        return Perfect.starts - before

    return track


def test_a_failure_is_named_and_a_second_call_does_only_what_is_missing(tmp_path, track, monkeypatch):
    write_boxes(tmp_path / "set/a/groundtruth.txt", true_boxes() + 1)
    monkeypatch.setenv("FRAGILE", "1")
    with pytest.raises(ValueError, match=r"1 sequence: a with Fragile \(frame 0 raised .*out of luck"):
        track(named("Fragile"))
    monkeypatch.delenv("FRAGILE")
    assert [track(named("Fragile")), track(named("Fragile"))] == [1, 0]
    assert np.loadtxt(tmp_path / "out/Fragile/b.txt", delimiter=",")[1].tolist() == [15, 21, 16, 12]
    (tmp_path / "out/Fragile/b.txt").unlink()
    assert track(named("Fragile")) == 1


def test_results_of_another_tracker_or_start_box_are_not_reused(tmp_path, track):
    assert [track("it=" + named("Perfect")), track("it=" + named("Sloppy"))] == [2, 2]
    write_boxes(tmp_path / "set/a/groundtruth.txt", true_boxes() + 1)
    assert track("it=" + named("Sloppy")) == 1
    run = read_results(tmp_path / "out/it", load_benchmark("folder", tmp_path / "set"))[0]
    assert run.confidence.tolist() == [1] + [0.7] * 5


def test_a_changed_model_file_is_another_tracker(tmp_path):
    (tmp_path / "lr=0.1").mkdir()
    file, path = ModelFile.read("default"), tmp_path / "lr=0.1/model.skyfollow"
    file.write(path)
    contender = model_contender(str(path))
    before = contender.identity()
    ModelFile(file.settings | {"note": 1}, file.members).write(path)
    assert contender.name == "lr=0.1"
    assert contender.identity()["model_sha256"] != before["model_sha256"]


def test_files_of_others_are_not_overwritten(tmp_path, track):
    write_boxes(tmp_path / "out/Perfect/a.txt", true_boxes() * 2)
    with pytest.raises(FileExistsError, match="did not write"):
        track(named("Perfect"))


def test_missing_frames_stop_the_run_before_it_starts_and_damaged_ones_are_not_skipped(tmp_path, track):
    image = tmp_path / "set/b/img/00000003.jpg"
    image.unlink()
    with pytest.raises(ValueError, match=r"lacks the frames of 1 sequence: b .*5 frames for 6 rows"):
        track(named("Perfect"))
    assert not (tmp_path / "out").exists()
    image.write_text("damaged")
    with pytest.raises(ValueError, match="frame 2 of b does not decode"):
        track(named("Perfect"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (named("Confused"), r"update returned \(1, 2, 3\)"),
        (named("Nothing"), "cannot load tiny_benchmarks:Nothing"),
        ("no_such_module:Tracker", "No module named"),
        ("pathlib:Path", "needs the methods init"),
        ("mil", "module:Class or opencv:KIND"),
        ("opencv:magic", "no tracker 'magic': it has .*mil"),
        ("opencv:mil,speed=9", "no setting 'speed'"),
        ("opencv:mil,featureSetNumFeatures=many", "cannot take"),
        ("opencv:dasiamrpn", "no weights"),
    ],
)
def test_a_bad_tracker_is_refused_with_its_cause(track, text, cause):
    with pytest.raises(ValueError, match=cause):
        track(text)


@pytest.mark.parametrize("names", [["ECO", "eco"], [".."], ["a/b"], [], list(map(str, range(65)))])
def test_names_that_cannot_be_folders_are_refused(names):
    with pytest.raises(ValueError, match="tracker"):
        check_names(names)
