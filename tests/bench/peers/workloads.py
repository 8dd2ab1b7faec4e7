"""Writes synthetic bags and cohorts for the benchmark."""

import argparse
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray


def _features(patches: int, width: int, seed: int) -> NDArray[np.float32]:
    return np.random.default_rng(seed).standard_normal((patches, width), dtype=np.float32)


def _grid(patches: int) -> NDArray[np.int64]:
    side = int(np.ceil(np.sqrt(patches)))
    return 256 * np.stack(np.divmod(np.arange(patches), side)[::-1], axis=1)


def write_slide(path: Path, patches: int, width: int) -> None:
    """Write f32 `.npy` with a file of coordinates, or f16 `.h5`. The features end either file."""
    features = _features(patches, width, seed=0)
    if path.suffix == ".npy":
        np.save(path, features)
        np.save(path.with_stem(f"{path.stem}_coords"), _grid(patches))
    else:
        with h5py.File(path, "w") as file:
            file["coords"], file["features"] = _grid(patches), features.astype(np.float16)


def write_cohort(root: Path, slides: int, patches: int, width: int) -> None:
    """Write training slides in torchmil's layout. Every other one has 1% of its patches shifted."""
    for folder in ("features", "coords", "labels"):
        (root / folder).mkdir(parents=True)
    for slide in range(slides):
        features = _features(patches, width, seed=slide)
        features[: patches // 100] += 0.25 * (slide % 2)
        np.save(root / f"features/{slide}.npy", features)
        np.save(root / f"coords/{slide}.npy", _grid(patches))
        np.save(root / f"labels/{slide}.npy", np.array([slide % 2]))
    rows = [f"{slide},train\n" for slide in range(slides)]
    (root / "splits.csv").write_text("".join(["bag_name,split\n", *rows]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("patches", type=int)
    parser.add_argument("width", type=int)
    parser.add_argument("--slides", type=int, help="write a cohort of this many")
    args = parser.parse_args()
    if args.slides:
        write_cohort(args.path, args.slides, args.patches, args.width)
    else:
        write_slide(args.path, args.patches, args.width)
