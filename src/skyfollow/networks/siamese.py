"""The papers' matchers: dilated ResNet-50 → TMGFE → depthwise correlation → PHAM → head."""

from dataclasses import dataclass
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from skyfollow.networks.backbones import TimmStages
from skyfollow.networks.heads import AnchorFreeHead, AnchorHead, Prediction
from skyfollow.networks.layers import conv_norm
from skyfollow.networks.tmgfe import Tmgfe

TEMPLATE_SIDE, SEARCH_SIDE = 127, 255  # pixels
KERNEL = 7  # cells: the middle of the template's 15 × 15 that is correlated
Size = Annotated[int, Field(ge=1)]


@dataclass(frozen=True)
class SiameseDesign:
    """The defaults are the first paper's model."""

    backbone: str = "resnet50.a1_in1k"  # a timm name of a plain bottleneck ResNet
    blocks: tuple[Size, Size, Size, Size] = (3, 4, 6, 3)  # in each of its stages
    channels: tuple[Size, Size, Size, Size] = (64, 128, 256, 512)  # inside each stage's blocks
    shortcut: Literal[1, 3] = 1  # the kernel of the shortcuts of stages 2 to 4: ImageNet's is 1, and PySOT's 3
    stages: tuple[Literal[2, 3, 4], ...] = (2, 3, 4)  # those that are correlated
    width: Annotated[int, Field(ge=32, multiple_of=32)] = 256  # channels of each stage after the neck
    hidden: Size = 1024  # channels inside TGFE's feed-forward block
    head: Literal["anchor-free", "anchors"] = "anchor-free"
    tmgfe: bool = True
    pham: bool = True

    def __post_init__(self) -> None:
        if not self.stages or list(self.stages) != sorted(set(self.stages)):
            raise ValueError("stages must be one or more of 2, 3 and 4, in that order")
        if self.tmgfe and len(self.stages) != 3:
            raise ValueError("tmgfe needs all three stages")
        if self.pham and self.head == "anchors":
            raise ValueError("pham needs the anchor-free head")


def dilated_resnet(design: SiameseDesign, pretrained: bool) -> TimmStages:
    """PySOT's ResNet: stride 8, dilated in stages 3 and 4, and unpadded where it strides. 255 px give 31 cells."""
    sizes = {"layers": design.blocks, "channels": design.channels, "down_kernel_size": design.shortcut}
    backbone = TimmStages(design.backbone, design.stages, pretrained, output_stride=8, **sizes)
    strided = backbone.layers.layer2[0]
    backbone.layers.conv1.padding = strided.conv2.padding = strided.downsample[0].padding = (0, 0)
    if design.shortcut == 1:
        strided.downsample.insert(0, nn.ZeroPad2d(-1))  # drop the border that the unpadded 3×3 beside it drops
    return backbone


class SiameseNetwork(nn.Module):
    """Crops are BGR, [B,3,S,S], 0 to 255. A search crop's side is 255 px, or differs from it by a multiple of 8."""

    def __init__(self, design: SiameseDesign, pretrained: bool = False) -> None:
        super().__init__()
        self.design, width, count = design, design.width, len(design.stages)
        self.backbone = dilated_resnet(design, pretrained)
        self.neck = nn.ModuleList(conv_norm(channels, width) for channels in self.backbone.channels)
        self.tmgfe = Tmgfe(width, design.hidden) if design.tmgfe else None
        self.head = AnchorHead(count, width) if design.head == "anchors" else AnchorFreeHead(count, width, design.pham)

    def encode(self, crops: Tensor) -> Tensor:
        """The stages side by side (eq. 1 and 4), [B,stages·C,H,W]."""
        stages = [narrow(stage) for narrow, stage in zip(self.neck, self.backbone(crops), strict=True)]
        return torch.cat(stages if self.tmgfe is None else self.tmgfe(stages), 1)

    def template(self, crops: Tensor) -> Tensor:
        """Crops of 127 px → [B,stages·C,7,7]"""
        return self.encode(crops)[:, :, 4 : 4 + KERNEL, 4 : 4 + KERNEL]

    def forward(self, template: Tensor, crops: Tensor) -> Prediction:
        return self.head(template, self.encode(crops))
