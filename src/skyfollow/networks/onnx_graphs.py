"""From PyTorch modules to ONNX graphs, in float32 and int8."""

import io
import logging
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

OPSET = 17
_NORMALISING = ("Transpose", "Cast", "Sub", "Div")
Inputs = dict[str, np.ndarray]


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
    def __init__(self, samples: Iterable[Inputs]) -> None:
        self.samples = iter(samples)

    def get_next(self) -> Inputs | None:
        return next(self.samples, None)


def quantise_backbone(graph: bytes, samples: Iterable[Inputs], given: dict[str, Inputs] | None = None) -> bytes:
    """Put the backbone into int8. Ranges are taken from `samples`, but for tensors whose scale and zero are `given`."""
    model = onnx.load_from_string(graph)
    nodes = [n.name for n in model.graph.node if "backbone" in n.name and n.op_type in ("Conv", "Relu", "Add")]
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
                extra_options={
                    "CalibMovingAverage": True,  # a typical crop's range, not the rarest value's
                    "TensorQuantOverrides": {name: [one] for name, one in (given or {}).items()},
                },
            )
        finally:
            logging.disable(logging.NOTSET)
        return Path(folder, "int8.onnx").read_bytes()


def quantise_from_pixels(graph: bytes, samples: Iterable[Inputs], mean: int, deviation: float) -> bytes:
    """As `quantise_backbone`, for a graph that transposes `image`, casts it, takes off `mean` and divides."""
    normalised = _from_image(onnx.load_from_string(graph), *_NORMALISING)[-1].output[0]
    pixels: Inputs = {"scale": np.array(1 / deviation, np.float32), "zero_point": np.array(mean, np.uint8)}
    model = onnx.load_from_string(quantise_backbone(graph, samples, {normalised: pixels}))

    # With that scale and zero point, pixels are the first activations as they come, and need no arithmetic.
    transpose, *arithmetic, quantise = _from_image(model, *_NORMALISING, "QuantizeLinear")
    for node in arithmetic:
        model.graph.node.remove(node)
    model.graph.node.insert(
        0, onnx.helper.make_node("DequantizeLinear", ["image", *quantise.input[1:]], ["normalised"])
    )
    transpose.input[0], quantise.input[0] = "normalised", transpose.output[0]
    del model.graph.value_info[:]  # it holds the transposed pixels' old type
    return model.SerializeToString()


def _from_image(model: onnx.ModelProto, *operations: str) -> list[onnx.NodeProto]:
    """The chain of nodes of these kinds that starts at the input `image`."""
    chain, tensor = [], "image"
    for operation in operations:
        chain.append(next(node for node in model.graph.node if node.op_type == operation and node.input[0] == tensor))
        tensor = chain[-1].output[0]
    return chain
