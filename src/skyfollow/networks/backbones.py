"""Any timm network as a feature extractor, cut after the layers that are used."""

import logging
from itertools import pairwise
from typing import Any

import timm
import torch
from timm.models import create_feature_extractor
from torch import Tensor, nn


class TimmBackbone(nn.Module):
    """BGR pixels [B,3,H,W], 0 to 255 → the outputs of the layers named in `taps`.

    Batch norms are folded into their convolutions, which makes training on a CPU faster and steadier.
    Layers whose names start with one of `frozen` do not learn.
    """

    def __init__(self, name: str, taps: tuple[str, ...], frozen: tuple[str, ...], pretrained: bool) -> None:
        super().__init__()
        network = _create(name, pretrained).eval()
        colours = timm.data.resolve_model_data_config(network)
        self.mean, self.deviation = round(85 * sum(colours["mean"])), 85 * sum(colours["std"])
        fold_norms(network)
        self.taps = taps
        self.layers = create_feature_extractor(network, list(dict.fromkeys(taps)))
        for layer, parameter in self.layers.named_parameters():
            parameter.requires_grad_(not layer.startswith(frozen))
        with torch.no_grad():
            self.channels = [stage.shape[1] for stage in self(torch.zeros(1, 3, 64, 64))]

    def forward(self, pixels: Tensor) -> list[Tensor]:
        stages = self.layers((pixels - self.mean) / self.deviation)
        return [stages[tap] for tap in self.taps]


class TimmStages(nn.Module):
    """BGR pixels [B,3,H,W], 0 to 255 → the outputs of the numbered `stages`. Batch norms stay, as in the papers."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str, stages: tuple[int, ...], pretrained: bool, **options: Any) -> None:
        super().__init__()
        self.layers = _create(name, pretrained, features_only=True, out_indices=stages, **options)
        self.channels: list[int] = self.layers.feature_info.channels()
        colours = timm.data.resolve_model_data_config(self.layers)
        self.register_buffer("mean", 255 * torch.tensor(colours["mean"][::-1]).reshape(3, 1, 1))
        self.register_buffer("deviation", 255 * torch.tensor(colours["std"][::-1]).reshape(3, 1, 1))

    def freeze(self, layers: tuple[str, ...]) -> None:
        """Keep the named layers as they are, with their batch norms' statistics. `all` is the whole backbone."""
        known = {**dict(self.layers.named_modules()), "all": self.layers}
        for name in layers:
            if name not in known:
                names = ", ".join(child for child, _ in self.layers.named_children())
                raise ValueError(f"the backbone has no layer {name!r} to freeze: choose from all, {names}")
            known[name].requires_grad_(False)

    def train(self, mode: bool = True) -> "TimmStages":
        super().train(mode)
        for layer in self.modules():
            if isinstance(layer, nn.BatchNorm2d) and not layer.weight.requires_grad:
                layer.eval()
        return self

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return self.layers((pixels - self.mean) / self.deviation)


def _create(name: str, pretrained: bool, **options: Any) -> Any:
    """A timm network that reads BGR."""
    logging.getLogger("timm.models._builder").setLevel(logging.ERROR)  # it warns of the classifier that is cut off
    try:
        network = timm.create_model(name, pretrained=pretrained, **options)
    except (RuntimeError, TypeError) as error:
        raise ValueError(f"timm cannot make the backbone {name!r}: {str(error).splitlines()[0]}") from None
    first = next(layer for layer in network.modules() if isinstance(layer, nn.Conv2d))
    first.weight.data = first.weight.data.flip(1)
    return network


def fold_norms(module: nn.Module) -> None:
    """Fold each batch norm into the convolution declared just before it. timm keeps the activation in the norm."""
    for (conv_name, conv), (norm_name, norm) in pairwise(list(module.named_children())):
        if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            setattr(module, conv_name, nn.utils.fuse_conv_bn_eval(conv, norm))
            setattr(module, norm_name, getattr(norm, "act", nn.Identity()))
    for child in module.children():
        fold_norms(child)
