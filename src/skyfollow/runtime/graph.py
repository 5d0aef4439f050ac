"""One ONNX graph on one device."""

import threading

import numpy as np
import onnxruntime as ort

_CUDA = "CUDAExecutionProvider"
PROVIDERS = {"cpu": ["CPUExecutionProvider"], "cuda": [_CUDA], "tensorrt": ["TensorrtExecutionProvider", _CUDA]}
_OPTIONS = {_CUDA: {"cudnn_conv_algo_search": "HEURISTIC"}}  # trying every algorithm stalls a frame


class Graph:
    """Runs a graph from any thread. Sizes given to `run` get a session of their own, in which shapes fold away."""

    def __init__(self, content: bytes, device: str, threads: int) -> None:
        if device not in PROVIDERS:
            raise ValueError(f"unknown device {device!r}: choose from {', '.join(PROVIDERS)}")
        if PROVIDERS[device][0] not in ort.get_available_providers():
            raise ValueError(f"device {device!r} needs the package onnxruntime-gpu in place of onnxruntime")
        if device != "cpu" and hasattr(ort, "preload_dlls"):  # from 1.21
            ort.preload_dlls()  # CUDA's libraries, where pip put them
        self._content, self._device, self._threads = content, device, threads
        self._sessions: dict[tuple[tuple[str, int], ...], ort.InferenceSession] = {}
        self._lock = threading.Lock()

    def run(self, inputs: dict[str, np.ndarray], **sizes: int) -> list[np.ndarray]:
        return self.session(**sizes).run(None, inputs)

    def session(self, **sizes: int) -> ort.InferenceSession:
        key = tuple(sizes.items())
        with self._lock:
            if key not in self._sessions:
                self._sessions[key] = self._open(sizes)
            return self._sessions[key]

    def _open(self, sizes: dict[str, int]) -> ort.InferenceSession:
        options = ort.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = self._threads, 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # leave idle cores to decoding
        for name, size in sizes.items():
            options.add_free_dimension_override_by_name(name, size)
        providers = [(name, _OPTIONS.get(name, {})) for name in PROVIDERS[self._device]]
        try:
            session = ort.InferenceSession(self._content, options, providers, enable_fallback=False)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ValueError(f"the model cannot run on {self._device}: {' '.join(str(error).split())}") from None
        if session.get_providers()[0] != PROVIDERS[self._device][0]:
            raise ValueError(f"device {self._device!r} did not start: check the GPU, its driver and CUDA's libraries")
        return session
