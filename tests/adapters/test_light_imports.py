import subprocess
import sys

PROGRAM = """
import sys
import numpy as np
from skyfollow.adapters.opencv import TrackerSkyfollow
frame, tracker = np.random.default_rng(0).integers(0, 256, (90, 160, 3), np.uint8), TrackerSkyfollow()
tracker.init(frame, (40, 30, 20, 20))
tracker.update(frame)
print(*sys.modules)
"""


def test_tracking_in_python_imports_neither_pyav_nor_the_command_nor_an_extra():
    loaded = set(subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).split())
    assert {"skyfollow", "onnxruntime"} <= loaded
    assert not loaded & {"av", "typer", "rich", "torch", "onnx", "matplotlib", "scipy", "fastapi", "PIL"}
