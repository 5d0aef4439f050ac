"""The re-identification network in a model file, alone or beside a matcher, and back."""

import copy
from dataclasses import asdict

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from skyfollow.networks.onnx_graphs import export_graph
from skyfollow.networks.reid import ReidDesign, ReidNetwork
from skyfollow.runtime.model_file import ModelFile

GRAPH, WEIGHTS = "embed.onnx", "embedder.safetensors"


class EmbedGraph(nn.Module):
    """images [N,H,W,3] uint8 → identities [N,D] of unit length"""

    def __init__(self, network: ReidNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        return functional.normalize(self.network(images)[1], dim=1)


def pack_embedder(network: ReidNetwork) -> ModelFile:
    network, design = copy.deepcopy(network).cpu(), network.design
    images = torch.zeros(1, design.height, design.width, 3, dtype=torch.uint8)
    graph = export_graph(EmbedGraph(network), {"images": images}, ["identities"], {"images": {0: "count"}})
    weights = safetensors.torch.save({name: tensor.contiguous() for name, tensor in network.state_dict().items()})
    return ModelFile({"embedder": asdict(design)}, {GRAPH: graph, WEIGHTS: weights})


def unpack_embedder(file: ModelFile) -> ReidNetwork:
    network = ReidNetwork(ReidDesign(**file.settings["embedder"]))
    network.load_state_dict(safetensors.torch.load(file.members[WEIGHTS]))
    return network
