"""The peer of `milscope predict`. Prints its time after start-up, and each slide's logits."""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

import onednn
from models import network


def predict(weights: Path, family: str, width: int, bags: list[Path]) -> None:
    """Run the model on each bag, which is mapped into memory rather than copied."""
    model = network(family, width).eval()
    model.load_state_dict(load_file(weights))
    onednn.convert(model, onednn.Frozen)
    started = time.perf_counter()
    with torch.inference_mode():
        logits = [model(torch.from_numpy(np.load(bag, mmap_mode="c")))[0].tolist() for bag in bags]
    print(json.dumps({"seconds": time.perf_counter() - started, "logits": logits}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("family")
    parser.add_argument("width", type=int)
    parser.add_argument("bags", type=Path, nargs="+")
    predict(**vars(parser.parse_args()))
