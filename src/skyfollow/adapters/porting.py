"""A model as fixed-shape ONNX graphs with sample tensors, for other runtimes. See docs/model-file.md."""

import json
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime as ort

from skyfollow.demo.probe import Call, ProbedModel
from skyfollow.demo.scene import Scene
from skyfollow.runtime.model_file import ModelFile

FORMAT = 1
CONTRACT = "contract.json"


def export_model(model: str | Path, folder: Path, side: int | None = None, boxes: int = 1) -> dict[str, Any]:
    """Write graphs that search one crop of `side` pixels and describe `boxes` boxes. Returns the contract."""
    file = ModelFile.read(model)
    probed, scene = ProbedModel(file), Scene(size=(640, 360), frames=1)
    frame, box = scene.frame(0), scene.first_box
    crop, template = probed.crop.around(box, side), probed.template(frame, box)
    described = [box.moved(2 * index, index) for index in range(boxes)]
    try:
        probed.describe(frame, probed.search(frame, [crop], [template])[0], described)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ValueError(f"the model cannot search a crop of {crop.side} px; its own is {probed.crop.side}") from error
    inputs = _latest_inputs(probed.take_calls())
    contract: dict[str, Any] = {"format": FORMAT, "crop": file.settings["crop"], "rule": file.settings["rule"]}
    contract["sample"] = {"frame": "frame.png", "box": box, "crop": crop._asdict(), "described": described}
    with tempfile.TemporaryDirectory() as scratch:  # so that a failure leaves an earlier export whole
        made = Path(scratch)
        contract["graphs"] = {
            name: _write_graph(content, inputs[kind], made / name)
            for name, content in file.members.items()
            if (kind := name.replace(".int8", "")) in inputs
        }
        (made / "frame.png").write_bytes(cv2.imencode(".png", frame)[1].tobytes())
        (made / CONTRACT).write_text(json.dumps(contract, indent=1) + "\n")
        folder.mkdir(parents=True, exist_ok=True)
        for path in made.iterdir():
            shutil.copyfile(path, folder / path.name)
    return contract


def _latest_inputs(calls: Iterable[Call]) -> dict[str, dict[str, np.ndarray]]:
    inputs: dict[str, dict[str, np.ndarray]] = {}
    for call in calls:
        inputs.update({call.name: call.arguments[0]} if call.name.endswith(".onnx") else _latest_inputs(call.inside))
    return inputs


def _write_graph(content: bytes, inputs: dict[str, np.ndarray], path: Path) -> dict[str, Any]:
    """Fix every free axis to the sample's size, and fold away what then is constant."""
    options = ort.SessionOptions()
    options.optimized_model_filepath = str(path)
    for tensor in _session(content).get_inputs():
        for axis, size in zip(tensor.shape, inputs[tensor.name].shape, strict=True):
            if isinstance(axis, str):
                options.add_free_dimension_override_by_name(axis, size)
    session = _session(content, options)
    outputs = dict(zip((tensor.name for tensor in session.get_outputs()), session.run(None, inputs), strict=True))
    return {"inputs": _write_tensors(inputs, path), "outputs": _write_tensors(outputs, path)}


def _session(content: bytes, options: ort.SessionOptions | None = None) -> ort.InferenceSession:
    options = options or ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC  # standard operators only
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return ort.InferenceSession(content, options, ["CPUExecutionProvider"])


def _write_tensors(tensors: dict[str, np.ndarray], graph: Path) -> dict[str, Any]:
    listed = {}
    for name, tensor in tensors.items():
        sample = graph.with_suffix(f".{name}.npy")
        np.save(sample, tensor)
        listed[name] = {"type": tensor.dtype.name, "shape": tensor.shape, "sample": sample.name}
    return listed
