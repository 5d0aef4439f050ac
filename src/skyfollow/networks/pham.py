"""The prediction head attention module (Chen et al., 2023, section 3.3)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from skyfollow.networks.layers import to_map, to_tokens


class Pham(nn.Module):
    """Channel and position attention on a response map R: [B,C,H,W] → [B,C,H,W].

    `pool` = 1 is the paper's module. Above 1 is the light form: attention looks at R averaged over pool × pool
    cells, which divides its cost by pool², and its logits are scaled so that they do not grow with the map.
    """

    def __init__(self, channels: int, pool: int = 1) -> None:
        super().__init__()
        self.pool = pool
        # A 1×1 convolution is a linear layer on each position.
        self.channel_projection, self.position_projection = nn.Linear(channels, channels), nn.Linear(channels, channels)
        self.alpha, self.beta = nn.Parameter(torch.zeros(1)), nn.Parameter(torch.zeros(1))

    def forward(self, response: Tensor) -> Tensor:
        r = to_tokens(response)
        seen = r if self.pool == 1 else to_tokens(functional.avg_pool2d(response, self.pool))
        e, f = self.channel_projection(seen), self.position_projection(seen)
        if self.pool > 1:
            e, f = e / seen.shape[1], f * self.channel_projection.in_features**-0.5
        x = (seen.transpose(1, 2) @ e).softmax(-1)  # eq. 10: [B,C,C]
        y = (r @ f.transpose(1, 2)).softmax(-1)  # eq. 12: [B,N,N]
        channel = r @ (self.alpha * x.transpose(1, 2))  # eq. 11: K − R
        position = y @ (self.beta * seen)  # eq. 13: S − R
        return to_map(channel + position + 3 * r, response)  # eq. 14: S + K + R
