"""Writes a synthetic slide of any size at 0.5 µm a pixel: a BigTIFF pyramid of JPEG tiles."""

import argparse
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from imagecodecs import jpeg8_encode
from tifffile import TiffWriter

from tissue import GLASS, Array, tissue

TILE = 256
VARIANTS = 16
PIXELS_PER_CM = 20_000


def write(out: Path, width: int, height: int, tissue_share: float) -> None:
    """Write an ellipse of whole tiles of tissue on glass, with levels a factor of 4 apart."""
    rows, columns = -(-height // TILE), -(-width // TILE)
    y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
    is_tissue = np.hypot(x, y) <= np.quantile(np.hypot(x, y), tissue_share)
    factors = [4**n for n in range(5) if n == 0 or min(width, height) >= 4**n * TILE]
    with TiffWriter(out, bigtiff=True) as file:
        for factor in factors:
            file.write(
                _tiles(is_tissue, factor, height // factor, width // factor),
                shape=(height // factor, width // factor, 3),
                dtype=np.uint8,
                tile=(TILE, TILE),
                compression="jpeg",
                subfiletype=int(factor > 1),
                resolution=(PIXELS_PER_CM / factor,) * 2,
                resolutionunit="centimeter",
                metadata=None,
            )


def _tiles(is_tissue: Array, factor: int, height: int, width: int) -> Iterator[bytes]:
    """Give a level's tiles. Each covers `factor` squared of the first level's."""
    is_tissue = np.pad(is_tissue, (0, factor))
    for row in range(0, -(-height // TILE) * factor, factor):
        for column in range(0, -(-width // TILE) * factor, factor):
            covered = is_tissue[row : row + factor, column : column + factor]
            yield _tile(covered.tobytes(), factor, (5 * row + column) // factor % VARIANTS)


@cache
def _tile(covered: bytes, factor: int, variant: int) -> bytes:
    mask = np.frombuffer(covered, bool).reshape(factor, factor, 1)
    mask = mask.repeat(TILE // factor, 0).repeat(TILE // factor, 1)
    pixels = np.where(mask, _textures()[variant], GLASS).astype(np.uint8)
    return jpeg8_encode(pixels, level=75, subsampling="420")


@cache
def _textures() -> list[Array]:
    """Grain makes a tile about as large, and as slow to decode, as a scanned one."""
    stained = tissue(TILE, TILE * VARIANTS, 1.0)
    grain = np.random.default_rng(0).normal(0, 8, (*stained.shape[:2], 1))
    return np.split((stained + grain).clip(0, 255), VARIANTS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("width", type=int)
    parser.add_argument("height", type=int)
    parser.add_argument("tissue_share", type=float, nargs="?", default=0.25)
    write(**vars(parser.parse_args()))
