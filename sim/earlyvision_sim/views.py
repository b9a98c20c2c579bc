"""Generated rooms and roads, as faulty depth sensors see them. Their truth is exact."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

Frame = NDArray[np.float64]


@dataclass(frozen=True)
class View:
    """A view of flat objects. Depth is in millimetres."""

    truth: Frame
    guide: NDArray[np.uint8]

    @classmethod
    def painted(cls, rng: Generator, truth: Frame, objects: NDArray[np.int_]) -> "View":
        """Give each of the numbered `objects` a colour, and the picture a camera's noise."""
        colours = rng.uniform(40, 215, (objects.max() + 1, 3))[objects]
        return cls(truth, np.rint(colours + rng.normal(0, 3, colours.shape)).astype(np.uint8))


def room(rng: Generator, height: int = 144, width: int = 192, *, poles: bool = False) -> View:
    """A slanted wall, and before it boxes and discs, or else poles and wires from one to four pixels wide."""
    y, x = np.indices((height, width))

    def plane(distance: float) -> Frame:
        down, across = rng.normal(0, 0.04, 2) * rng.integers(2)
        return distance / (1 + down * (y / height - 0.5) + across * (x / width - 0.5))

    wall = rng.uniform(1000, 4000)
    truth, objects = plane(wall), np.zeros((height, width), int)
    for number, share in enumerate(np.sort(1 - 2 ** rng.uniform(-3.5, -0.5, 7))[::-1], 1):
        down, across = y - rng.uniform(0.1, 0.9) * height, x - rng.uniform(0.1, 0.9) * width
        size, lean = rng.uniform(8, 36), rng.normal(0, 0.3) * rng.integers(2)
        if rng.integers(2):
            down, across = across, down
        if poles:
            inside = (abs(down) < 3 * size) & (abs(across + lean * down) < rng.choice([1, 1, 2, 2, 3, 4]) / 2)
        elif rng.integers(2):
            inside = (abs(down) < size) & (abs(across + lean * down) < rng.uniform(3, 30))
        else:
            inside = np.hypot(down, across) < size
        truth, objects = np.where(inside, plane(wall * share), truth), np.where(inside, number, objects)
    return View.painted(rng, truth, objects)


def road(rng: Generator, height: int = 160, width: int = 320, cars: int = 3) -> View:
    """Level ground that runs to a far wall, with cars on it."""
    y, x = np.indices((height, width))
    horizon, ground = rng.uniform(-15, 40), rng.uniform(0.6e6, 1.2e6)
    wall = rng.uniform(30_000, 100_000)
    truth = np.minimum(wall, ground / np.maximum(y - horizon, 1e-3))
    objects = np.zeros((height, width), int)
    for number, foot in enumerate(np.sort(rng.integers(height // 2, height, cars)), 1):
        size = (foot - horizon) * rng.uniform(0.6, 0.9)
        inside = (y <= foot) & (y > foot - size) & (abs(x - rng.uniform(0, width)) < 0.6 * size)
        truth, objects = np.where(inside, truth[foot].max(), truth), np.where(inside, number, objects)
    return View.painted(rng, truth, objects)


def ramp(rng: Generator, height: int = 144, width: int = 192) -> View:
    """Two steep planes, one before the other."""
    y, x = np.indices((height, width))
    objects = (rng.normal() * (y - height / 2) + rng.normal() * (x - width / 2) > 0).astype(int)
    down, across = rng.uniform(-12, 12, (2, 2))[:, objects]
    return View.painted(
        rng, 6000 - 2000 * objects + down * (y - height / 2) + across * (x - width / 2), objects
    )


def tiled(rng: Generator, view: View) -> View:
    """Cover a view's picture with tiles, whose edges are no edges in depth."""
    y, x = np.indices(view.truth.shape) // 10
    shades = rng.integers(-35, 36, (y.max() + 1, x.max() + 1, 3))[y, x]
    return View(view.truth, np.clip(view.guide + shades, 0, 255).astype(np.uint8))


def time_of_flight(rng: Generator, truth: Frame, *, mixing: bool = True) -> Frame:
    """Even noise, pixels that mix the two sides of an edge, and lone spikes, some of them inside holes."""
    depth = ndimage.uniform_filter(truth, 3) if mixing else truth
    depth = depth + rng.normal(0, rng.uniform(1.5, 6), truth.shape)
    spikes = rng.random(truth.shape) < 0.002
    depth[ndimage.binary_dilation(spikes & (rng.random(truth.shape) < 0.3), iterations=3)] = np.nan
    return np.where(spikes, truth * 2 ** rng.uniform(-2.5, 3, truth.shape), depth)


def patchy(rng: Generator, truth: Frame) -> Frame:
    """Strong, even noise, and holes that lie anywhere, as on dark or shiny patches."""
    patches = ndimage.gaussian_filter(rng.random(truth.shape), rng.uniform(3, 8))
    seen = (patches > np.quantile(patches, 0.12)) & (rng.random(truth.shape) < rng.choice([0.3, 0.6, 1, 1]))
    return np.where(seen, truth + rng.normal(0, rng.uniform(3, 25), truth.shape), np.nan)


def holed(rng: Generator, truth: Frame) -> Frame:
    """Even noise, and wide holes that are no shadows."""
    depth = truth + rng.normal(0, rng.uniform(2, 12), truth.shape)
    for row, column in rng.integers(truth.shape, size=(8, 2)):
        depth[row:, column:][: rng.integers(4, 32), : rng.integers(4, 32)] = np.nan
    return depth


def structured_light(rng: Generator, truth: Frame) -> Frame:
    """Noise that grows as the square of the depth, and shadows on the far side of each left edge."""
    disparity = rng.uniform(8, 16) / np.ptp(1 / truth) / truth
    projected = np.arange(truth.shape[1]) - disparity
    lit = projected < np.minimum.accumulate(projected[:, ::-1], axis=1)[:, ::-1] + 0.5
    noise = rng.normal(0, rng.uniform(0.5e-6, 3.5e-6), truth.shape) * truth**2
    return np.where(lit, truth + noise, np.nan)


def lidar(rng: Generator, truth: Frame) -> Frame:
    """Scan lines from a scanner above the camera, which sees what lies behind the top of each object."""
    y, x = np.indices(truth.shape)
    gap, parallax = rng.integers(4, 7), rng.integers(8, 20)
    depth = np.where((y % gap == 0) & (x % 2 == 0), truth, np.nan)
    behind = truth[np.maximum(y - parallax, 0), x]
    seen_through = (behind > 2.5 * truth) & (y % gap == gap // 2) & (x % 2 == 1)
    seen_through &= truth == truth[np.minimum(y + 1, len(truth) - 1), x]
    return np.where(seen_through, behind, depth) + rng.normal(0, 20, truth.shape)
