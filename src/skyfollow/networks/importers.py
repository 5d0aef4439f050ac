"""PySOT's SiamMask and SiamRPN++ checkpoints, and SiamCAR's, as networks of ours."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from pydantic import TypeAdapter, ValidationError
from torch import Tensor

from skyfollow.networks.presets import PRESETS
from skyfollow.networks.published_files import read_tensors
from skyfollow.networks.siamese import SiameseDesign, SiameseNetwork

MARKS = {"siamcar": "car_head.", "siamrpn++": "rpn_head.rpn2.", "siammask": "rpn_head.cls."}  # how a name starts
UNUSED = ("mask_head.", "refine_head.")
RENAMES = {  # their names → ours, applied in this order
    r"^backbone\.": "backbone.layers.",
    r"^neck\.downsample(2?)\.downsample\.": "neck.0.",
    r"^neck\.downsample3\.downsample\.": "neck.1.",
    r"^neck\.downsample4\.downsample\.": "neck.2.",
    r"^down\.": "head.join.",
    r"^car_head\.cls_tower\.": "head.class_tower.",
    r"^car_head\.bbox_tower\.": "head.box_tower.",
    r"^car_head\.cls_logits\.": "head.classes.",
    r"^car_head\.bbox_pred\.": "head.sides.",
    r"^car_head\.centerness\.": "head.centreness.",
    r"^rpn_head\.(cls|loc)_weight": r"head.\1.weights",
    r"^rpn_head\.(?:rpn2\.)?(cls|loc)\.": r"head.\1.branches.0.",
    r"^rpn_head\.rpn3\.(cls|loc)\.": r"head.\1.branches.1.",
    r"^rpn_head\.rpn4\.(cls|loc)\.": r"head.\1.branches.2.",
    r"^head\.cls\.": "head.classes.",
    r"^head\.loc\.": "head.offsets.",
    r"\.conv_kernel\.": ".template.",
    r"\.conv_search\.": ".search.",
}


def import_checkpoint(path: Path) -> tuple[str, SiameseNetwork]:
    """The name of the checkpoint's preset, and its network. Every tensor must have its place."""
    theirs = read_tensors(path)
    kind = next((kind for kind, mark in MARKS.items() if any(name.startswith(mark) for name in theirs)), None)
    if kind is None:
        raise ValueError(f"{path} is not a SiamMask, SiamRPN++ or SiamCAR checkpoint: it has none of their heads")
    ours = {_renamed(name): name for name in theirs if not name.startswith(UNUSED)}
    weights = {name: theirs[original] for name, original in ours.items()}
    try:
        network = SiameseNetwork(_sized(PRESETS[kind].design, weights)).eval()
    except (LookupError, ValidationError):
        raise ValueError(f"{path} has a {kind} head, but not the ResNet-50 backbone and neck that go with it") from None
    weights |= {"backbone.mean": torch.zeros(3, 1, 1), "backbone.deviation": torch.ones(3, 1, 1)}  # raw pixels
    if kind == "siamcar" and "head.join.weight" in weights:  # a transposed 1×1 convolution
        weights["head.join.weight"] = weights["head.join.weight"].transpose(0, 1)
    if kind == "siammask":  # one stage has all the weight
        weights |= dict.fromkeys(["head.classes.weights", "head.offsets.weights"], torch.ones(1))
    wanted = network.state_dict()
    for name in sorted(wanted.keys() | weights.keys()):
        if not name.endswith("num_batches_tracked") and (fault := _fault(weights.get(name), wanted.get(name))):
            raise ValueError(f"{path} is not the published {kind}: {ours.get(name, name)} {fault}")
    network.load_state_dict(weights, strict=False)
    return kind, network


def _renamed(name: str) -> str:
    for theirs, ours in RENAMES.items():
        name = re.sub(theirs, ours, name)
    return name


def _sized(design: SiameseDesign, weights: dict[str, Tensor]) -> SiameseDesign:
    """The design, with the depth and widths that the weights have."""
    blocks, channels = list(design.blocks), list(design.channels)
    for stage in range(max(design.stages)):
        layer = f"backbone.layers.layer{stage + 1}."
        blocks[stage] = sum(name.startswith(layer) and name.endswith(".conv3.weight") for name in weights)
        channels[stage] = len(weights[f"{layer}0.conv1.weight"])
    sizes: dict[str, Any] = {"blocks": blocks, "channels": channels, "width": len(weights["neck.0.0.weight"])}
    return TypeAdapter(SiameseDesign).validate_python(vars(replace(design, **sizes)))


def _fault(found: Tensor | None, wanted: Tensor | None) -> str | None:
    if found is None or wanted is None:
        return "is missing" if found is None else "has no place in it"
    if found.shape != wanted.shape:
        return f"has the shape {list(found.shape)}, not {list(wanted.shape)}"
    return None if found.isfinite().all() else "holds values that are not finite"
