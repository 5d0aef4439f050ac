"""From PyTorch modules to ONNX graphs, in float32 and int8."""

import io
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

OPSET = 17


def export_graph(
    module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], free: dict[str, dict[int, str]]
) -> bytes:
    """`free` names the axes of inputs that may change."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer warns of itself and of every shape that it reads
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=free,
        )
    return file.getvalue()


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, samples: Iterable[dict[str, np.ndarray]]) -> None:
        self.samples = iter(samples)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.samples, None)


def quantise(graph: bytes, samples: Iterable[dict[str, np.ndarray]], chosen: Callable[[str], bool]) -> bytes:
    """Put the convolutions whose node names are `chosen` into int8, with ranges taken from `samples`."""
    model = onnx.load_from_string(graph)
    nodes = [node.name for node in model.graph.node if chosen(node.name) and node.op_type in ("Conv", "Relu", "Add")]
    with tempfile.TemporaryDirectory() as folder:
        logging.disable(logging.WARNING)  # its advice to preprocess does not apply
        try:
            quantization.quantize_static(
                model,
                Path(folder, "int8.onnx"),
                _Samples(samples),
                nodes_to_quantize=nodes,
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,  # 7-bit weights: without VNNI, x86 sums pairs of products in 16 bits
                extra_options={"CalibMovingAverage": True},  # a typical crop's range, not the rarest value's
            )
        finally:
            logging.disable(logging.NOTSET)
        return Path(folder, "int8.onnx").read_bytes()
