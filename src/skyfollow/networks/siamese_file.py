"""The papers' matchers in a model file, and back."""

import copy
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import safetensors.torch
import torch
from pydantic import TypeAdapter
from torch import Tensor, nn

from skyfollow.networks.onnx_graphs import export_graph, quantise_backbone
from skyfollow.networks.siamese import KERNEL, SEARCH_SIDE, TEMPLATE_SIDE, SiameseDesign, SiameseNetwork
from skyfollow.runtime.crops import CropRule
from skyfollow.runtime.model_file import WEIGHTS, ModelFile
from skyfollow.tracking.rules import make_rule, rule_settings

CROP = CropRule(measure="context", unit=TEMPLATE_SIDE, side=SEARCH_SIDE, padding="mean")


class SiameseGraph(nn.Module):
    """image [B,127,127,3] uint8 → template. With a template, image [B,S,S,3] → scores, boxes and any centre-ness."""

    def __init__(self, network: SiameseNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor, template: Tensor | None = None) -> tuple[Tensor, ...]:
        crops = image.permute(0, 3, 1, 2).float()
        if template is None:
            return (self.network.template(crops),)
        prediction = self.network(template, crops)
        extras = () if prediction.centreness is None else (prediction.centreness[:, 0],)
        return *self.network.head.decode(prediction), *extras


def pack_siamese(network: SiameseNetwork, rule: dict[str, Any], calibration: np.ndarray | None = None) -> ModelFile:
    """With `calibration` crops [N,S,S,3], the file also gets a search graph whose backbone is int8, for CPUs."""
    network, design = copy.deepcopy(network).cpu(), network.design
    small, large = (torch.zeros(1, side, side, 3, dtype=torch.uint8) for side in (TEMPLATE_SIDE, SEARCH_SIDE))
    template = torch.zeros(1, len(design.stages) * design.width, KERNEL, KERNEL)
    members = {
        "template.onnx": export_graph(SiameseGraph(network), {"image": small}, ["template"], {"image": {0: "batch"}}),
        "search.onnx": export_graph(
            SiameseGraph(network),
            {"image": large, "template": template},
            ["scores", "boxes"] + ["centreness"] * (design.head == "anchor-free"),
            {"image": {0: "batch", 1: "side", 2: "side"}, "template": {0: "batch"}},
        ),
        WEIGHTS: safetensors.torch.save({name: tensor.contiguous() for name, tensor in network.state_dict().items()}),
    }
    if calibration is not None:
        samples = ({"image": image[None], "template": template.numpy()} for image in calibration)
        members["search.int8.onnx"] = quantise_backbone(members["search.onnx"], samples)
    described = {"kind": "siamese", **asdict(design)}
    return ModelFile({"crop": asdict(CROP), "rule": rule_settings(make_rule(rule)), "network": described}, members)


def unpack_siamese(file: ModelFile) -> SiameseNetwork:
    design = dict(file.settings.get("network", {}))
    if (kind := design.pop("kind", "embedder")) != "siamese":
        raise ValueError(f"this recipe trains a ResNet matcher, and the model to start from is of kind {kind}")
    network = SiameseNetwork(TypeAdapter(SiameseDesign).validate_python(design))
    network.load_state_dict(safetensors.torch.load(file.members[WEIGHTS]))
    return network


def with_modules(network: SiameseNetwork, tmgfe: bool, pham: bool) -> SiameseNetwork:
    """An anchor-free network with TMGFE and PHAM added or removed, and all else as it is."""
    if network.design.head != "anchor-free":
        raise ValueError("the model to start from has an anchor head: start from a SiamCAR or a tmgfe-pham model")
    changed, weights = SiameseNetwork(replace(network.design, tmgfe=tmgfe, pham=pham)), network.state_dict()
    for tower in ("class_tower", "box_tower"):  # a fresh PHAM triples its input (eq. 14)
        weights[f"head.{tower}.0.weight"] = weights[f"head.{tower}.0.weight"] * 3.0 ** (network.design.pham - pham)
    changed.load_state_dict(weights, strict=False)
    return changed
