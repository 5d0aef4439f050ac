import csv
import shutil

import numpy as np
import pytest
from tiny_benchmarks import Perfect, true_boxes, write_boxes, write_folder, write_images, write_rows

from skyfollow.evaluation import catalogue
from skyfollow.evaluation.loading import load_benchmark
from skyfollow.evaluation.result_files import Run, frames_a_second, read_results, write_matlab
from skyfollow.evaluation.running import run_sequence
from skyfollow.evaluation.scores import Comparison, score_tracker

# benchmark: a sequence, its truth, its images, their names, the first one's number, and how many there are
DOWNLOADS = {
    "uav123": ("bird1_2", "UAV123/anno/UAV123/bird1_2.txt", "UAV123/data_seq/UAV123/bird1", "{:06}.jpg", 775, 703),
    "uav123-10fps": ("car1_2", "anno/UAV123_10fps/car1_2.txt", "data_seq/UAV123_10fps/car1", "{:06}.jpg", 251, 293),
    "uav20l": ("car3", "anno/UAV20L/car3.txt", "data_seq/UAV123/car3", "{:06}.jpg", 1, 1717),
    "dtb70": ("Gull1", "Gull1/groundtruth_rect.txt", "Gull1/img", "{:05}.jpg", 1, 6),
    "uavdt": ("S0101", "anno/S0101_gt.txt", "UAV-benchmark-S/S0101", "img{:06}.jpg", 1, 6),
    "visdrone": ("uav1_s", "annotations/uav1_s.txt", "sequences/uav1_s", "img{:07}.jpg", 1, 6),
    "folder": ("one", "one/groundtruth.txt", "one", "{}.png", 8, 6),
}
PUBLISHED = [
    ("dtb70", "DTB70", "ECO", 50.19, 72.18),
    ("dtb70", "DTB70", "AutoTrack", 47.85, 71.72),
    ("uav123", "UAV123", "ECO", 52.77, 75.20),
    ("uav123-10fps", "UAV123_10fps", "ECO", 52.04, 71.11),
    ("uav123-10fps", "UAV123_10fps", "AutoTrack", 47.74, 67.14),
    ("uav20l", "UAV20L", "ECO", 42.71, 58.91),
    ("uavdt", "UAVDT", "ECO", 45.43, 69.95),
    ("uavdt", "UAVDT", "AutoTrack", 44.95, 71.84),
]


def summary(benchmark, runs):
    scored = score_tracker("it", {}, runs, benchmark, benchmark.protocol)
    return Comparison(benchmark, benchmark.protocol, [scored]).summary["it"]


@pytest.mark.parametrize("name", DOWNLOADS)
def test_each_layout_pairs_frames_with_their_truth(tmp_path, name):
    sequence, truth, images, pattern, first, count = DOWNLOADS[name]
    write_boxes(tmp_path / truth, true_boxes(count))
    write_images(tmp_path / images, pattern, first, count)
    if name.startswith("uav123"):  # the images of the sequences before and after
        write_images(tmp_path / images, pattern, first - 3, 3)
        write_images(tmp_path / images, pattern, first + count, 3)
    (loaded,) = load_benchmark(name, tmp_path, [sequence]).sequences
    assert np.array_equal(loaded.truth, true_boxes(count))
    assert np.array_equal(run_sequence(Perfect(), loaded).boxes, loaded.truth)


@pytest.mark.parametrize("folder", ["kite/kite-4", "kite-4"])
def test_lasot_counts_hidden_frames_as_misses_and_drops_spare_results(tmp_path, folder):
    place = tmp_path / "lasot" / folder
    write_boxes(place / "groundtruth.txt", true_boxes())
    write_rows(place / "full_occlusion.txt", [0, 1, 0, 0, 0, 0])
    write_rows(place / "out_of_view.txt", [0, 0, 0, 0, 1, 1])
    write_boxes(tmp_path / "results/kite-4.txt", true_boxes(9))
    benchmark = load_benchmark("lasot", tmp_path / "lasot")
    assert summary(benchmark, read_results(tmp_path / "results", benchmark))["precision"] == 50
    assert "test set has 280" in benchmark.notes[0]
    (tmp_path / "lasot/testing_set.txt").write_text("kite-4\r\nkite-6\r\n")
    with pytest.raises(ValueError, match="1 sequence: kite-6"):
        load_benchmark("lasot", tmp_path / "lasot")


def test_every_missing_sequence_is_named(tmp_path):
    for name in catalogue.UAVDT[5:]:
        write_boxes(tmp_path / f"anno/{name}_gt.txt", true_boxes())
    with pytest.raises(ValueError, match=r"5 sequences: S0101 .* S0102 .* S0103 .* S0201, S0301$"):
        load_benchmark("uavdt", tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("", "0 columns"),
        ("1,2,3,4\n1,2\n", "row 2 of"),
        ("NaN,NaN,NaN,NaN\n1,2,3,4\n", "does not start with a box"),
        ("1,2,3,4,5,6,7,8\n", "8 columns"),
        ("1,2,3,4\n1,two,3,4\n", "'two' is not a number"),
    ],
)
def test_bad_truth_is_refused_with_its_cause(tmp_path, text, cause):
    truth = write_folder(tmp_path) / "b/groundtruth.txt"
    truth.unlink() if text is None else truth.write_text(text)
    with pytest.raises(ValueError, match=f"1 sequence: b .*{cause}"):
        load_benchmark("folder", tmp_path)


@pytest.mark.parametrize(
    ("boxes", "times", "delimiter"),
    [("a.txt", "times/a_time.txt", ","), ("uav_a.txt", "uav_a_time.txt", "\t"), ("a/a_001.txt", "a/a_time.txt", " ")],
)
def test_other_toolkits_result_folders(tmp_path, boxes, times, delimiter):
    benchmark = load_benchmark("folder", write_folder(tmp_path / "set", ["a"]))
    write_boxes(tmp_path / "out" / boxes, true_boxes(), delimiter)
    write_rows(tmp_path / "out" / times, [9] + [0.02] * 5, "\n")
    (run,) = read_results(tmp_path / "out", benchmark)
    assert np.array_equal(run.boxes, true_boxes())
    assert frames_a_second([run]) == pytest.approx(50)


def test_missing_and_short_results_are_named(tmp_path):
    benchmark = load_benchmark("folder", write_folder(tmp_path / "set"))
    write_boxes(tmp_path / "out/b.txt", true_boxes(5))
    with pytest.raises(ValueError, match=r"2 sequences: a \(no a.txt.*b \(5 boxes for 6 frames\)"):
        read_results(tmp_path / "out", benchmark)


def test_matlab_results_are_a_cell_of_one_struct_and_read_back(tmp_path):
    io = pytest.importorskip("scipy.io")
    benchmark = load_benchmark("folder", write_folder(tmp_path / "set", ["a"]))
    write_matlab(tmp_path / "ours", benchmark.sequences[0], Run(true_boxes(), np.full(6, 0.1)))
    assert io.whosmat(tmp_path / "ours/a_ours.mat") == [("results", (1, 1), "cell")]
    (run,) = read_results(tmp_path / "ours", benchmark)
    assert np.array_equal(run.boxes, true_boxes())
    assert frames_a_second([run]) == pytest.approx(10)
    (tmp_path / "ours/a_ours.mat").write_text("damaged")
    with pytest.raises(ValueError, match="not a one-pass result"):
        read_results(tmp_path / "ours", benchmark)


def test_scores_leave_out_all_footage_that_was_tuned_on(tmp_path):
    names = ["mine", "uav123_car9", "uav123_person12_2", "uav20l_car16"]
    benchmark = load_benchmark("folder", write_folder(tmp_path, names))
    scores = summary(benchmark, [Run(true_boxes() + 50), *[Run(true_boxes())] * 3])
    assert scores["without_tuned"]["sequences"] == 1
    assert (scores["without_tuned"]["precision"], scores["precision"]) == pytest.approx((100 / 6, 75 + 25 / 6))


def test_partial_attributes_are_reported_rather_than_averaged(tmp_path):
    for name in ("a", "b"):
        write_boxes(tmp_path / f"annotations/{name}.txt", true_boxes())
        write_rows(tmp_path / f"attributes/{name}_attr.txt", [name == "a", 1] + [0] * 10)
    scores = summary(load_benchmark("visdrone", tmp_path), [Run(true_boxes()), Run(true_boxes() + 50)])
    by_attribute = {name: round(row["precision"]) for name, row in scores["by_attribute"].items()}
    assert by_attribute == {"Aspect ratio change": 100, "Background clutter": 58}
    (tmp_path / "attributes/b_attr.txt").unlink()
    benchmark = load_benchmark("visdrone", tmp_path)
    assert benchmark.attributes == ()
    assert benchmark.notes == ("No scores by attribute: there is no attribute file for b.",)
    shutil.move(tmp_path / "annotations", tmp_path / "initialization")
    assert load_benchmark("visdrone", tmp_path).is_withheld


@pytest.mark.parametrize(("name", "folder", "tracker", "auc", "precision"), PUBLISHED)
def test_published_scores(shared, name, folder, tracker, auc, precision):
    root = shared / "data/benchmarks"
    benchmark = load_benchmark(name, root)
    scores = summary(benchmark, read_results(root / "results" / folder / tracker, benchmark))
    assert (scores["auc"], scores["precision"]) == pytest.approx((auc, precision), abs=0.006)
    assert len(scores["by_attribute"]) == len(benchmark.attributes) > 0


def test_the_catalogue_agrees_with_the_benchmarks_own_files(shared):
    root = shared / "data/benchmarks"
    spans = {"UAV123": catalogue.uav123(), "UAV123_10fps": catalogue.uav123(3), "UAV20L": catalogue.uav20l()}
    ours = [[benchmark, name, *map(str, span)] for benchmark in spans for name, span in spans[benchmark].items()]
    assert sorted(ours) == sorted(list(csv.reader((root / "frame_ranges.csv").read_text().splitlines()))[1:])
    for name, labels in catalogue.dtb70().items():
        flags = np.loadtxt(root / f"DTB70-attributes/{name}.txt", delimiter=",")
        assert [label in labels for label in catalogue.DTB70_ATTRIBUTES] == flags.tolist()
    recordings = {each.recording for each in load_benchmark("folder", shared / "data/aerial-dev").sequences}
    assert recordings == {f"{source}/{name}" for source, names in catalogue.TUNED_ON.items() for name in names}
