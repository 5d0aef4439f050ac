import shutil
import subprocess
import sys

import pytest

from skyfollow.jobs.batch import Batch, BatchSettings
from skyfollow.jobs.job_file import read_jobs
from skyfollow.media.track_files import read_rows
from skyfollow.parallel import Workers


@pytest.fixture
def jobs(tmp_path, scene_video, scene_box):
    """Two cards with a file of the same name, a split flight, a broken file and a bad box."""
    for card in ("card 1", "card 2"):
        (tmp_path / "in" / card).mkdir(parents=True)
        shutil.copy(scene_video, tmp_path / "in" / card / "DJI_0001.MP4")
    (tmp_path / "in/broken.mp4").write_text("no video")
    box = scene_box.replace(",", ";")
    rows = [
        "Video;X;Y;W;H;Start;End;Name",
        f"card 1\\DJI_0001.MP4;{box};;5",
        "card 1/DJI_0001.MP4;10;10;20;20;3",
        f"broken.mp4;{box}",
        f"card 2/DJI_0001.MP4;{box};0;7",
        f"card 1/DJI_0001.MP4|card 2/DJI_0001.MP4;{box};38;42;flight",
        "card 2/DJI_0001.MP4;1;2;wide;4;;;typo",
    ]
    (tmp_path / "in/jobs.csv").write_text("\r\n".join(rows), "utf-8-sig")
    return tmp_path / "in/jobs.csv"


def check_results(done, folder):
    assert done.returncode == 1
    assert "3 done, 0 done before, 2 failed" in done.stdout, done.stderr
    assert "broken.mp4 is not a video" in done.stderr and "line 7: 'wide' is not a number" in done.stderr
    counts = {path.stem: len(read_rows(path)) for path in folder.glob("*.csv")}
    assert counts == {"card 1_DJI_0001": 9, "card 2_DJI_0001": 8, "flight": 5}


def statuses(jobs, folder, **settings):
    return {name: status for name, status, _ in Batch(jobs, folder, BatchSettings(**settings)).run(Workers(1))}


def test_a_bad_job_fails_alone_in_worker_processes(run, jobs, tmp_path):
    check_results(run("batch", jobs, "-o", "out", "--workers", 2, check=False), tmp_path / "out")


def test_a_batch_runs_on_a_ray_cluster(jobs, tmp_path):
    pytest.importorskip("ray")
    cluster = (
        "import subprocess, sys; from skyfollow.parallel import ray_cluster\n"
        "with ray_cluster('local') as address:\n"
        "    done = subprocess.run([sys.executable, '-m', 'skyfollow', *sys.argv[1:], '--ray', address])\n"
        "sys.exit(done.returncode)"
    )
    command = [sys.executable, "-c", cluster, "batch", jobs, "-o", "out"]
    check_results(subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600), tmp_path / "out")


def test_a_batch_resumes_and_replaces_nothing_unasked(jobs, tmp_path):
    out = tmp_path / "out"
    statuses(jobs, out)
    (out / "card 2_DJI_0001.csv").unlink()
    again = statuses(jobs, out)
    assert (again["flight"], again["card 2_DJI_0001"], again["broken"]) == ("skipped", "done", "failed")
    jobs.write_bytes(jobs.read_bytes().replace(b";42;", b";44;"))
    assert statuses(jobs, out)["flight"] == "failed"
    assert len(read_rows(out / "flight.csv")) == 5
    forced = statuses(jobs, out, force=True)
    assert (forced["flight"], forced["card 2_DJI_0001"]) == ("done", "skipped")
    assert len(read_rows(out / "flight.csv")) == 7
    assert statuses(jobs, out, formats=("csv", "yolo"), video=True)["flight"] == "done"
    assert (out / "flight.yolo/data.yaml").exists() and (out / "flight.tracked.mp4").exists()


def test_the_job_file_is_never_an_output(jobs):
    jobs.write_text(text := "source,box,name\ncard 1/DJI_0001.MP4,5 5 20 20,jobs\n")
    assert statuses(jobs, jobs.parent, force=True) == {"jobs": "failed"}
    assert jobs.read_text() == text


@pytest.mark.parametrize(
    "rows, message",
    [
        ("", "holds no jobs"),
        ("a.mp4,1,2,3,4,../up", "cannot be a file's name"),
        ("a.mp4,1,2,3,4,same\nb.mp4,1,2,3,4,Same", "give a name"),
        ("rtsp://me:secret@127.0.0.1/a,1,2,3,4", r"line 2: the source must be a video file or an image folder$"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, rows, message):
    (tmp_path / "jobs.csv").write_text("source,x,y,w,h,name\n" + rows)
    with pytest.raises(ValueError, match=message):
        read_jobs(tmp_path / "jobs.csv")
