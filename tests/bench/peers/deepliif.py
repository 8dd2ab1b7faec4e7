"""The peers of `milscope ihc`: a model of the published size, as ONNX and in PyTorch."""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from gan_losses import one_stain, two_steps
from gan_networks import patch_gan, resnet, unet
from tissue import tissue

SIDE, WIDTH = 512, 64
OPTIONS = "---- Options ----\nmodel: DeepLIIF\ntargets_no: 5\n---- End ----\n"


class Counting(nn.ModuleDict):
    """The three generators that a count takes. Each normalises by the tile at hand."""

    def __init__(self) -> None:
        masks = {name: unet(3, width=WIDTH, levels=9) for name in ["G51", "G55"]}
        super().__init__({"G4": resnet(3, width=WIDTH, blocks=9), **masks})

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Give the marker and the mask."""
        marker = self["G4"](pixels)
        return marker, (self["G51"](pixels) + self["G55"](marker)) / 2


def write() -> None:
    """Write random weights, a tile, a picture of 3 by 2 tiles, and two strips."""
    for folder in ["model", "data/train"]:
        Path(folder).mkdir(parents=True)
    Path("model/train_opt.txt").write_text(OPTIONS)
    for name, network in Counting().items():
        torch.save(network.state_dict(), f"model/latest_net_{name}.pth")
    Image.fromarray(tissue(SIDE, SIDE, 1)).save("tile.png")
    Image.fromarray(tissue(1408, 960, 1)).save("picture.png")
    for number in range(2):
        Image.fromarray(tissue(2 * SIDE, SIDE, 1 - number / 2)).save(f"data/train/{number}.png")


def _loaded() -> Counting:
    with torch.device("meta"):
        model = Counting()
    for name, network in model.items():
        network.load_state_dict(torch.load(f"model/latest_net_{name}.pth"), assign=True)
    return model


def _tensor(path: str) -> Tensor:
    return torch.tensor(np.asarray(Image.open(path))).permute(2, 0, 1)[None] / 127.5 - 1


def export() -> None:
    """Write the model as `encoder.onnx`, with the normalisation that ONNX has for one picture."""
    model = _loaded()
    for parent in list(model.modules()):
        for name, own in parent.named_children():
            if isinstance(own, nn.BatchNorm2d):
                norm = nn.InstanceNorm2d(own.num_features, affine=True)
                norm.weight, norm.bias = own.weight, own.bias
                setattr(parent, name, norm)
    example = (torch.zeros(1, 3, SIDE, SIDE),)
    torch.onnx.export(
        model.eval(), example, "encoder.onnx", input_names=["pixels"], external_data=False
    )


def test(path: str) -> None:
    """Print the time from the files to the outputs, with channels last. It counts no cells."""
    started = time.perf_counter()
    model, pixels = _loaded().to(memory_format=torch.channels_last), _tensor(path)
    with torch.inference_mode():
        for tile in pixels[0].unfold(1, SIDE, 448).unfold(2, SIDE, 448).flatten(1, 2).unbind(1):
            mask = model(tile[None].contiguous(memory_format=torch.channels_last))[1]
    print(json.dumps({"seconds": time.perf_counter() - started, "row": mask[0, 0, 0].tolist()}))


def train() -> None:
    """Print the time of two steps of a stain's networks. Channels last would be slower here."""
    started = time.perf_counter()
    nets = {"G1": resnet(3, width=WIDTH, blocks=9), "D1": patch_gan(6, width=WIDTH, halvings=4)}
    pictures = _tensor("data/train/0.png").split(SIDE, 3)
    two_steps(nets, lambda: one_stain(nets, *pictures), "DG")
    print(json.dumps({"seconds": time.perf_counter() - started}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["write", "export", "test", "train"])
    parser.add_argument("picture", nargs="?", help="the one to test")
    arguments = parser.parse_args()
    if arguments.job == "test":
        test(arguments.picture)
    else:
        {"write": write, "export": export, "train": train}[arguments.job]()
