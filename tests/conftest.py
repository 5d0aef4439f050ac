import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skyfollow.demo.scene import Scene


@pytest.fixture(scope="session")
def scene():
    """40 frames of 480×270, with the target and its look-alikes (vehicles 1 to 3) in plain view."""
    return Scene(size=(480, 270), frames=40)


@pytest.fixture(scope="session")
def scene_box(scene):
    """The target in the first frame, as `--box` takes it."""
    return ",".join(f"{value:.1f}" for value in scene.truth(0))


@pytest.fixture(scope="session")
def scene_video(scene, tmp_path_factory):
    """The scene as an H.264 file. All tests share it, so copy it before changing it."""
    import av

    path = tmp_path_factory.mktemp("scene") / "scene.mp4"
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", scene.fps, options={"crf": "16", "preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = scene.size
        for frame in scene:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        file.mux(stream.encode())
    return path


@pytest.fixture
def run(tmp_path):
    """Runs the command in `tmp_path`: `run("track", video, …)`. It must succeed, unless `check=False`."""

    def run(*arguments, check=True, **options):
        options = {"cwd": tmp_path, "capture_output": True, "text": True, "timeout": 600, **options}
        done = subprocess.run([sys.executable, "-m", "skyfollow", *map(str, arguments)], **options)
        assert not check or done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def refused(run):
    """Runs a command that must fail with one line, and returns that line."""

    def refused(*arguments, **options):
        done = run(*arguments, check=False, **options)
        assert done.returncode != 0, done.stdout
        assert len(done.stderr.splitlines()) == 1, done.stderr
        return done.stderr.strip()

    return refused


@pytest.fixture(scope="session")
def program():
    """`program("mediamtx")` is that program's path. Without it the test skips, except in CI, where it fails."""

    def program(name):
        path = shutil.which(name)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return program


@pytest.fixture(scope="session")
def shared():
    """The folder of real footage and reference data beside the checkout."""
    path = Path(__file__).resolve().parents[2] / "shared"
    if not path.is_dir():
        pytest.skip("there is no ../shared")
    return path
