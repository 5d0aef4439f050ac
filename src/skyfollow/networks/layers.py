"""Small layers that several parts share."""

from torch import Tensor, nn


def conv_norm(inputs: int, outputs: int) -> nn.Sequential:
    """A 1×1 convolution with batch norm."""
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))


class SeparableBlock(nn.Module):
    """A residual depthwise-separable convolution: [B,C,H,W] → [B,C,H,W]."""

    def __init__(self, channels: int, kernel: int) -> None:
        super().__init__()
        self.spatial = nn.Conv2d(channels, channels, kernel, padding=kernel // 2, groups=channels, bias=False)
        self.mix = conv_norm(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return (self.mix(self.spatial(x)) + x).relu()


def to_tokens(x: Tensor) -> Tensor:
    """[B,C,H,W] → [B,H·W,C]"""
    return x.permute(0, 2, 3, 1).flatten(1, 2)


def to_map(tokens: Tensor, like: Tensor) -> Tensor:
    """[B,H·W,C] → [B,C,H,W], with the height and width of `like`."""
    return tokens.reshape(tokens.shape[0], like.shape[2], like.shape[3], tokens.shape[2]).permute(0, 3, 1, 2)
