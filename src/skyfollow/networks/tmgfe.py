"""The transformer-based multi-scale and global feature encoder (Chen et al., 2023, section 3.2)."""

import torch
from torch import Tensor, nn

from skyfollow.networks.layers import to_map, to_tokens


class Mfe(nn.Module):
    """The multi-scale feature encoder: [B,C,H,W] → [B,C,H,W]."""

    def __init__(self, channels: int, subsets: int = 4) -> None:
        super().__init__()
        self.width = channels // subsets
        filters = [nn.Conv2d(self.width, self.width, 3, padding=1, groups=self.width) for _ in range(subsets)]
        for conv in filters:  # near the identity, so that a pretrained backbone's features pass from the first step
            conv.weight.data *= 0.3
            conv.weight.data[:, 0, 1, 1] += 1
        self.filters = nn.ModuleList(filters)

    def forward(self, stage: Tensor) -> Tensor:
        y: list[Tensor] = []
        for d, x in zip(self.filters, stage.split(self.width, 1), strict=True):
            y.append(d(x + y[-1] if y else x))  # eq. 2
        return torch.cat(y, 1)  # eq. 3


class Tgfe(nn.Module):
    """The transformer-based global feature encoder: query and stage [B,C,H,W] → [B,C,H,W]."""

    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.scale = channels**-0.5
        self.attention_norm, self.feed_norm = nn.LayerNorm(channels), nn.LayerNorm(channels)
        self.feed = nn.Sequential(nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, channels))  # eq. 8

    def forward(self, query: Tensor, stage: Tensor) -> Tensor:
        q, v = to_tokens(query), to_tokens(stage)
        attention = (q @ v.transpose(1, 2) * self.scale).softmax(-1) @ v  # eq. 5, with K = V
        y = self.attention_norm(v + attention)  # eq. 6
        return to_map(self.feed_norm(y + self.feed(y)), stage)  # eq. 7


class Tmgfe(nn.Module):
    """Three stages of one shape [B,C,H,W] → three of that shape. The middle stage asks the other two."""

    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.mfe = nn.ModuleList(Mfe(channels) for _ in range(3))
        self.low, self.high = Tgfe(channels, hidden), Tgfe(channels, hidden)

    def forward(self, stages: list[Tensor]) -> list[Tensor]:
        first, middle, last = (mfe(stage) for mfe, stage in zip(self.mfe, stages, strict=True))  # eq. 4
        return [self.low(middle, first), middle, self.high(middle, last)]
