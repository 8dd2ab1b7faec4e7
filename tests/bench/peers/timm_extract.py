"""The peer of `milscope extract`. Prints its time after start-up, and how far a bag is from it."""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import torch
from openslide import OpenSlide
from PIL import Image
from torch import Tensor

import onednn
from patch_encoder import OUTPUTS, SIZE, PatchEncoder

PATCH = 256


def extract(slide: Path, bag: Path, model: Path, output: str, batch: int) -> None:
    """Encode the bag's patches. A difference is relative to the patch's largest feature."""
    with h5py.File(bag) as file:
        coords, theirs = file["coords"][:].tolist(), torch.from_numpy(file["features"][:])
    encoder = PatchEncoder(model, output).to(memory_format=torch.channels_last)
    onednn.convert(encoder, onednn.Frozen)
    mean, std = (255 * torch.tensor(values) for values in (encoder.mean, encoder.std))

    def read(corner: list[int]) -> Tensor:
        region = source.read_region(corner, 0, (PATCH, PATCH))
        patch = Image.new("RGB", region.size, "white")
        patch.paste(region, mask=region)
        return torch.from_numpy(np.array(patch.resize((SIZE, SIZE), encoder.interpolation)))

    def encode(patches: Tensor) -> Tensor:
        return encoder(patches.float().sub_(mean).div_(std).permute(0, 3, 1, 2))

    with torch.inference_mode(), ThreadPoolExecutor(torch.get_num_threads()) as pool:
        encode(torch.zeros(batch, SIZE, SIZE, 3))
        started = time.perf_counter()
        source = OpenSlide(slide)
        batches = (coords[first : first + batch] for first in range(0, len(coords), batch))
        ours = torch.cat([encode(torch.stack([*pool.map(read, corners)])) for corners in batches])
        seconds = time.perf_counter() - started
    difference = ((ours - theirs).abs().amax(1) / ours.abs().amax(1)).max().item()
    print(json.dumps({"seconds": seconds, "patches": len(coords), "difference": difference}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slide", type=Path)
    parser.add_argument("bag", type=Path)
    parser.add_argument("model", type=Path, help="a folder that encoders.py wrote")
    parser.add_argument("output", choices=OUTPUTS)
    parser.add_argument("--batch", type=int, default=8)
    extract(**vars(parser.parse_args()))
