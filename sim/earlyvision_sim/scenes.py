"""Scenes with a known surface, and seeded ways to measure them, for tests and demonstrations."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from . import pairs


@dataclass(frozen=True, eq=False)
class Scene:
    truth: NDArray[np.float64]
    """The surface; NaN where it is unknown."""
    guide: NDArray[np.uint8]
    """Its colour image."""
    edges: NDArray[np.bool_] | None = None
    """Where known: true if the surface breaks between a pixel and its north or west neighbour."""
    creases: NDArray[np.bool_] | None = None
    """The same for its slope, where the surface is whole."""

    def measure(self, *, share: float = 1.0, noise: float = 0.0, seed: int = 0) -> NDArray[np.float64]:
        """A random `share` of the pixels, with Gaussian noise of deviation `noise`. The rest are NaN."""
        random = np.random.default_rng(seed)
        noisy = self.truth + random.normal(0, noise, self.truth.shape)
        return np.where(random.random(self.truth.shape) < share, noisy, np.nan)

    def error(self, answer: NDArray) -> float:
        """Return the mean absolute error wherever the truth is known. A NaN in `answer` counts as 0."""
        return float(np.nanmean(np.abs(np.nan_to_num(answer) - self.truth)))


def steps(height: int = 120, width: int = 160, *, seed: int = 0) -> Scene:
    """A slab and a disc before a wall, in millimetres. Each slopes gently; each step is 200 or more.

    In the guide each object has its own colour, under tiles whose edges are as strong as the objects'.
    """
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    down, across = y / height + random.uniform(-0.05, 0.05), x / width + random.uniform(-0.05, 0.05)
    objects = np.zeros((height, width), int)
    objects[(abs(down - 0.45) < 0.28) & (abs(across - 0.35) < 0.22)] = 1
    objects[np.hypot((down - 0.6) * height, (across - 0.65) * width) < 0.27 * min(height, width)] = 2

    slopes = random.uniform(-50, 50, (2, 3))
    truth = np.array([2000, 1600, 1200])[objects] + slopes[0, objects] * down + slopes[1, objects] * across

    tile = 10
    shades = random.integers(-40, 41, (height // tile + 1, width // tile + 1, 3))[y // tile, x // tile]
    colours = np.array([[170, 170, 150], [70, 110, 180], [190, 80, 60]])[objects]
    guide = np.clip(colours + shades + random.normal(0, 2, colours.shape), 0, 255).astype(np.uint8)

    return Scene(truth, guide, borders(objects))


def roof(height: int = 96, width: int = 128, *, slope: float = 4, step: float = 80) -> Scene:
    """Two pitches that fall by `slope` a pixel from a slanting ridge, and a step across both."""
    y, x = np.indices((height, width))
    from_ridge, raised = x - 0.5 * width + 0.1 * (y - height / 2), y > 0.55 * height + 0.08 * x
    truth = 1000 - slope * np.abs(from_ridge) + step * raised
    guide = np.full((height, width, 3), 128, np.uint8)
    return Scene(truth, guide, borders(raised), borders(from_ridge > 0))


def borders(labels: NDArray) -> NDArray[np.bool_]:
    """True where a pixel's label is not that of its north or west neighbour."""
    down, across = np.diff(labels, axis=0, prepend=labels[:1]), np.diff(labels, axis=1, prepend=labels[:, :1])
    return np.asarray((down != 0) | (across != 0))


def motorcycle() -> Scene:
    """Middlebury's Motorcycle (Scharstein et al., 2014), as scikit-image ships it: disparity in pixels."""
    pair = pairs.motorcycle()
    return Scene(pair.truth, pair.left)


def precision_and_recall(
    found: NDArray[np.bool_], edges: NDArray[np.bool_], within: float = 2
) -> tuple[float, float]:
    """The share of `found` that is near `edges`, and the share of `edges` that is near `found`."""
    if not found.any():
        return 0.0, 0.0
    near_edges, near_found = (ndimage.distance_transform_edt(~mask) <= within for mask in (edges, found))
    return float(near_edges[found].mean()), float(near_found[edges].mean())
