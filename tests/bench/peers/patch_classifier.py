"""The peers of `milscope patch`: a model file as ONNX, and an epoch of training in PyTorch."""

import argparse
import json
import shutil
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from patch_networks import Cnn, Compact
from tissue import tissue

SIDE, BATCH = 96, 64
WIDTHS = [32, 64, 128, 160]


def write(count: int) -> None:
    """Write synthetic JPEG patches in two classes, a zip of them, and a few to validate on."""
    for split, number in (("train", count), ("val", 2), ("test", 2)):
        strip = tissue(SIDE * min(number, 64), SIDE, 0.9)
        for index in range(number):
            path = Path(f"data/{split}/{index % 2}/{index}.jpg")
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(strip[:, SIDE * (index % 64) :][:, :SIDE]).save(path)
    shutil.make_archive("patches", "zip", "data/train")


def export(path: str) -> None:
    """Write a compact model as `encoder.onnx`, which takes standardised pixels."""
    model = Compact(WIDTHS, 2)
    model.load_state_dict(load_file(path))
    torch.onnx.export(
        nn.Sequential(model, nn.Softmax(1)).eval(),
        (torch.zeros(2, 3, SIDE, SIDE),),
        "encoder.onnx",
        input_names=["pixels"],
        dynamic_shapes=[{0: "batch"}],
        external_data=False,
        verbose=False,
    )


def train(name: str) -> None:
    """Print the time of one epoch, with channels last and a fused optimiser where there is one."""
    torch.set_flush_denormal(True)
    model = Compact(WIDTHS, 2) if name == "compact" else Cnn(SIDE, [64, 128, 256, 512], 32, 2, 0.2)
    model.to(memory_format=torch.channels_last)
    optimiser = (
        torch.optim.Adam(model.parameters(), 2e-3, weight_decay=1e-4, fused=True)
        if name == "compact"
        else torch.optim.RMSprop(model.parameters(), 1e-3, 0.9, 1e-7, foreach=True)
    )

    def step(pixels: Tensor, labels: Tensor) -> None:
        optimiser.zero_grad()
        functional.cross_entropy(model(pixels.permute(0, 3, 1, 2) / 255), labels).backward()
        optimiser.step()

    step(torch.zeros(BATCH, SIDE, SIDE, 3), torch.zeros(BATCH, dtype=torch.long))
    started, paths = time.perf_counter(), list(Path("data/train").glob("*/*.jpg"))
    patches = torch.from_numpy(np.stack([np.asarray(Image.open(path)) for path in paths]))
    labels = torch.tensor([int(path.parent.name) for path in paths])
    for batch in torch.randperm(len(paths)).split(BATCH):
        step(patches[batch], labels[batch])
    print(json.dumps({"seconds": time.perf_counter() - started}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["write", "export", "train"])
    parser.add_argument("what", help="the number of patches, the model file, or the architecture")
    arguments = parser.parse_args()
    if arguments.job == "write":
        write(int(arguments.what))
    else:
        {"export": export, "train": train}[arguments.job](arguments.what)
