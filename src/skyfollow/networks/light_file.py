"""The light network in a model file, and back."""

import copy
from dataclasses import asdict
from typing import Any

import numpy as np
import safetensors.torch
import torch
from pydantic import TypeAdapter
from torch import Tensor, nn
from torch.nn import functional

from skyfollow.networks.light import PARTS, LightDesign, LightNetwork
from skyfollow.networks.onnx_graphs import export_graph, quantise_from_pixels
from skyfollow.runtime.crops import CropRule
from skyfollow.runtime.model import STRIDE
from skyfollow.runtime.model_file import WEIGHTS, ModelFile

CHANNEL_BLOCK = 16


class SearchGraph(nn.Module):
    """image [B,S,S,3] uint8, template [B,P,C] → scores [B,H,W,1], boxes [B,H,W,1,4], features and fine [B,C,H,W]"""

    def __init__(self, network: LightNetwork) -> None:
        super().__init__()
        # ONNX Runtime fuses the head only if channels come in whole blocks, so add parts that weigh nothing.
        self.network, self.spare = copy.deepcopy(network), -PARTS * network.design.templates % CHANNEL_BLOCK
        weight = self.network.similar.get_parameter("0.weight")
        weight.data = functional.pad(weight.data, (0, 0, 0, 0, 0, self.spare))

    def forward(self, image: Tensor, template: Tensor) -> tuple[Tensor, ...]:
        features, fine = self.network.encode(image.permute(0, 3, 1, 2).float())
        logits, boxes = self.network.match(features, functional.pad(template, (0, 0, 0, self.spare))[:, None])
        scores = logits.sigmoid()
        # A cell's box is the mean of its neighbours', by score squared, which steadies it.
        weight = (scores * scores + 1e-12)[:, None]
        sums = functional.avg_pool2d(torch.cat([boxes.permute(0, 3, 1, 2) * weight, weight], 1), 3, 1, 1)
        return scores[..., None], (sums[:, :4] / sums[:, 4:]).permute(0, 2, 3, 1)[:, :, :, None], features, fine


class DescribeGraph(nn.Module):
    """features and fine [1,C,H,W], boxes [1,N,4] → templates [N,P,C], identities [N,D]"""

    def __init__(self, network: LightNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor, fine: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        templates = self.network.template(features, boxes)[0].repeat(1, 1, self.network.design.templates)
        templates = templates.reshape(-1, PARTS * self.network.design.templates, self.network.design.width)
        return templates, self.network.embed(features, fine, boxes)


def pack_light(
    network: LightNetwork, crop: CropRule, rule: dict[str, Any], calibration: np.ndarray | None = None
) -> ModelFile:
    """With `calibration` crops [N,S,S,3], the file also gets a search graph whose backbone is int8, for CPUs."""
    network = copy.deepcopy(network).cpu().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    width, cells = network.design.width, crop.side // STRIDE
    template = torch.ones(1, PARTS * network.design.templates, width)
    search = export_graph(
        SearchGraph(network),
        {"image": torch.zeros(1, crop.side, crop.side, 3, dtype=torch.uint8), "template": template},
        ["scores", "boxes", "features", "fine"],
        {"image": {0: "batch", 1: "side", 2: "side"}, "template": {0: "batch"}},
    )
    maps = {name: torch.ones(1, width, cells, cells) for name in ("features", "fine")}
    describe = export_graph(
        DescribeGraph(network),
        {**maps, "boxes": torch.ones(1, 2, 4)},
        ["templates", "identities"],
        {**{name: {2: "cells", 3: "cells"} for name in maps}, "boxes": {1: "count"}},
    )
    members = {"search.onnx": search, "describe.onnx": describe, WEIGHTS: safetensors.torch.save(network.state_dict())}
    if calibration is not None:
        groups = np.array_split(calibration, max(len(calibration) // 4, 1))
        samples = ({"image": images, "template": template.numpy().repeat(len(images), 0)} for images in groups)
        members["search.int8.onnx"] = quantise_from_pixels(
            search, samples, network.backbone.mean, network.backbone.deviation
        )
    design = {"kind": "light", **asdict(network.design)}
    return ModelFile({"crop": asdict(crop), "rule": rule, "network": design}, members)


def unpack_light(file: ModelFile) -> LightNetwork:
    design = dict(file.settings.get("network", {}))
    if (kind := design.pop("kind", None)) != "light":
        raise ValueError(f"this recipe trains the light network, and the model to start from is of kind {kind}")
    network = LightNetwork(TypeAdapter(LightDesign).validate_python(design))
    network.load_state_dict(safetensors.torch.load(file.members[WEIGHTS]))
    return network
