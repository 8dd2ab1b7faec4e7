"""Writes a published encoder into a folder of its name, and the same as `encoder.onnx`."""

import argparse
import shutil
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download

from patch_encoder import SIZE, PatchEncoder

FILES = ["config.json", "model.safetensors"]
# The repository, the output to export, and the files.
MODELS = {
    "resnet18": ("timm/resnet18.a1_in1k", "layer4", FILES),
    "resnet50": ("timm/resnet50.tv_in1k", "layer3", FILES),
    "dinov2-small": ("facebook/dinov2-small", "class", [*FILES, "preprocessor_config.json"]),
}


def write(name: str) -> None:
    """Fetch and export the model. The exported one takes normalised pixels."""
    repository, output, files = MODELS[name]
    folder = Path(name)
    folder.mkdir(exist_ok=True)
    for file in files:
        shutil.copyfile(hf_hub_download(repository, file), folder / file)
    torch.onnx.export(
        PatchEncoder(folder, output),
        (torch.zeros(2, 3, SIZE, SIZE),),
        "encoder.onnx",
        input_names=["pixels"],
        output_names=["features"],
        dynamic_shapes=[{0: "batch"}],
        external_data=False,
        verbose=False,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=MODELS)
    write(**vars(parser.parse_args()))
