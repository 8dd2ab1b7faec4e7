"""The peer of `milscope train --recipe reference`. Prints its time after start-up, and its loss."""

import argparse
import csv
import json
import time
from pathlib import Path

import numpy as np
import torch

import onednn
from networks import Abmil

EPOCHS = 10
LEAST = 1e-5


def train(root: Path, *, gated: bool, with_onednn: bool) -> None:
    """Train with every bag held in memory, fused Adam and no subnormal numbers."""
    with (root / "splits.csv").open() as table:
        names = [row["bag_name"] for row in csv.DictReader(table) if row["split"] == "train"]
    features, labels = (
        {path.stem: path for path in root.glob(f"**/{folder}/**/*.npy")}
        for folder in ("features", "labels")
    )
    torch.manual_seed(1)
    torch.set_flush_denormal(True)
    model = Abmil((np.load(features[names[0]]).shape[1], 500, 128), gated=gated)
    if with_onednn:
        onednn.convert(model, onednn.Trainable)
    optimiser = torch.optim.Adam(model.parameters(), lr=5e-4, weight_decay=1e-4, fused=True)

    started = time.perf_counter()
    bags = [
        (torch.from_numpy(np.load(features[name])).float(), np.load(labels[name]).item())
        for name in names
    ]
    for _ in range(EPOCHS):
        total = 0.0
        for index in torch.randperm(len(bags)).tolist():
            bag, label = bags[index]
            probability = model(bag)[0][0].sigmoid().clamp(LEAST, 1 - LEAST)
            loss = -(probability if label else 1 - probability).log()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.item()
    print(json.dumps({"seconds": time.perf_counter() - started, "loss": total / len(bags)}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("--gated", action="store_true")
    parser.add_argument("--with-onednn", action="store_true")
    train(**vars(parser.parse_args()))
