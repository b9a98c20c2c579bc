"""Seeded examples of the operators of early vision, in one dimension, to learn from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Floats = NDArray[np.float64]

SAMPLES = 64


@dataclass(frozen=True, eq=False)
class Examples:
    """Inputs and the outputs that are wanted from them, with one example in each row."""

    inputs: Floats
    outputs: Floats

    def error(self, outputs: Floats) -> float:
        """Return the RMS error of `outputs`."""
        return float(np.sqrt(np.mean((outputs - self.outputs) ** 2)))


def smoothing(count: int, noise: float = 0.2, *, seed: int = 0) -> Examples:
    """From a noisy curve to the curve, whose deviation is about 1."""
    rng = np.random.default_rng(seed)
    curves = 3.8 * ndimage.gaussian_filter1d(rng.normal(size=(count, SAMPLES)), 4, mode="wrap")
    return Examples(curves + rng.normal(0, noise, curves.shape), curves)


def interpolation(count: int, noise: float = 0.05, *, seed: int = 0) -> Examples:
    """From a quarter of a curve's noisy samples, with 0 for the others, to the curve."""
    dense, kept = smoothing(count, noise, seed=seed), np.random.default_rng(0).permutation(SAMPLES) % 4 == 0
    return Examples(dense.inputs * kept, dense.outputs)


def lightness(count: int, noise: float = 0.03, *, seed: int = 0) -> Examples:
    """From the logarithm of a Mondrian under a slope of light, to that of its reflectance."""
    rng = np.random.default_rng(seed)
    patches = np.cumsum(rng.random((count, SAMPLES)) < 0.1, axis=1, dtype=np.intp)
    reflectance = np.take_along_axis(rng.uniform(-1, 1, (count, SAMPLES + 1)), patches, 1)
    light = rng.uniform(-1, 1, (count, 2)) @ np.array([np.ones(SAMPLES), np.linspace(-1, 1, SAMPLES)])
    return Examples(reflectance + light + rng.normal(0, noise, light.shape), reflectance)
