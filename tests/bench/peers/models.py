"""Writes a model with random weights, as safetensors and as ONNX."""

import argparse
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from networks import Abmil, Clam


def network(family: str, width: int) -> nn.Module:
    """Give ABMIL-CAMELYON16's gated model or CLAM's small one, in their default sizes."""
    if family == "clam":
        return Clam((width, 512, 256), classes=2)
    return Abmil((width, 500, 128), gated=True)


class Scores(nn.Module):
    """A network up to its scores, which is all that onnxruntime-web is asked for."""

    def __init__(self, whole: nn.Module) -> None:
        super().__init__()
        self.whole = whole

    def forward(self, bag: Tensor) -> Tensor:
        return self.whole(bag.float())[1]


def write(path: Path, family: str, width: int) -> None:
    """Write `PATH.safetensors`, and an ONNX file for each type of input."""
    torch.manual_seed(1)
    model = network(family, width).eval()
    save_file(model.state_dict(), path.with_suffix(".safetensors"))
    for name in ("float32", "float16"):
        torch.onnx.export(
            Scores(model).eval(),
            (torch.zeros(8, width, dtype=getattr(torch, name)),),
            path.with_suffix(f".{name}.onnx"),
            input_names=["bag"],
            output_names=["scores"],
            dynamic_axes={"bag": {0: "patches"}},
            dynamo=False,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("family", choices=["abmil", "clam"])
    parser.add_argument("width", type=int)
    write(**vars(parser.parse_args()))
