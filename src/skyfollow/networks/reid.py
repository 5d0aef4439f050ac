"""The re-identification network of SiamReID (section 3.1)."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field
from torch import Tensor, nn

from skyfollow.networks.backbones import TimmStages

Side = Annotated[int, Field(ge=32, le=1024)]


@dataclass(frozen=True)
class ReidDesign:
    backbone: str = "resnet50.a1_in1k"  # a timm name
    height: Side = 256  # pixels: a box is stretched to this size
    width: Side = 256


class ReidNetwork(nn.Module):
    """BGR images [N,H,W,3] → the pooled feature f_t and the neck's output f_o, each [N,D]. Identities compare f_o."""

    def __init__(self, design: ReidDesign, pretrained: bool = False) -> None:
        super().__init__()
        self.design = design
        self.backbone = TimmStages(design.backbone, (-1,), pretrained)
        self.neck = nn.BatchNorm1d(self.backbone.channels[0])
        self.neck.bias.requires_grad_(False)  # features stay spread around the origin, which a cosine needs

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        pooled = self.backbone(images.permute(0, 3, 1, 2).float())[0].mean((2, 3))
        return pooled, self.neck(pooled)
