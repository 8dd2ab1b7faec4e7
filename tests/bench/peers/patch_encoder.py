"""A ResNet of timm or a DINOv2 of transformers, as a map from pixels to features."""

import json
from pathlib import Path

import timm
import torch
from PIL import Image
from torch import Tensor, nn
from torch.fx.experimental.optimization import fuse
from transformers import AutoModel

SIZE = 224
OUTPUTS = ["layer3", "layer4", "class", "mean", "class-mean"]


class PatchEncoder(nn.Module):
    """What does not depend on the pixels is computed ahead, for patches of `SIZE`."""

    def __init__(self, folder: Path, output: str) -> None:
        super().__init__()
        self.output = output
        if output.startswith("layer"):
            self.network = _resnet(folder, output)
            data = json.loads((folder / "config.json").read_bytes())["pretrained_cfg"]
            self.interpolation = Image.Resampling[data["interpolation"].upper()]
            self.mean, self.std = data["mean"], data["std"]
        else:
            self.network = _dinov2(folder)
            data = json.loads((folder / "preprocessor_config.json").read_bytes())
            self.interpolation = Image.Resampling(data["resample"])
            self.mean, self.std = data["image_mean"], data["image_std"]
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> Tensor:
        if self.output.startswith("layer"):
            return self.network(pixels)
        tokens = self.network(pixels).last_hidden_state
        parts = {"class": tokens[:, 0], "mean": tokens[:, 1:].mean(1)}
        return torch.cat([parts[name] for name in self.output.split("-")], 1)


def _resnet(folder: Path, output: str) -> nn.Module:
    model = timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0).eval()
    if output == "layer3":
        model.layer4 = nn.Identity()
    return fuse(model)


def _dinov2(folder: Path) -> nn.Module:
    model = AutoModel.from_pretrained(folder)
    embeddings = model.embeddings
    tokens = torch.empty(1, 1 + (SIZE // model.config.patch_size) ** 2, model.config.hidden_size)
    table = embeddings.interpolate_pos_encoding(tokens, SIZE, SIZE)
    embeddings.position_embeddings = nn.Parameter(table)
    return model
