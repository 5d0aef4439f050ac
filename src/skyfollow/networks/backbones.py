"""Any timm network as a feature extractor, cut after the layers that are used."""

from itertools import pairwise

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
        network = timm.create_model(name, pretrained=pretrained).eval()
        colours = timm.data.resolve_model_data_config(network)
        self.mean, self.deviation = round(85 * sum(colours["mean"])), 85 * sum(colours["std"])
        first = next(layer for layer in network.modules() if isinstance(layer, nn.Conv2d))
        first.weight.data = first.weight.data.flip(1)  # timm's networks read RGB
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


def fold_norms(module: nn.Module) -> None:
    """Fold each batch norm into the convolution declared just before it. timm keeps the activation in the norm."""
    for (conv_name, conv), (norm_name, norm) in pairwise(list(module.named_children())):
        if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            setattr(module, conv_name, nn.utils.fuse_conv_bn_eval(conv, norm))
            setattr(module, norm_name, getattr(norm, "act", nn.Identity()))
    for child in module.children():
        fold_norms(child)
