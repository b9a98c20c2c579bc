"""Simulates depth sensors on a stereo scene whose disparity was measured. The tools score and fit on it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from earlyvision.files.read import read_depth, read_image
from earlyvision.networks.common.frames import as_rgb
from earlyvision.networks.common.nearest import fill_from_nearest
from earlyvision.networks.surface.peers import as_frame
from earlyvision_sim.scenes import Scene

MILLIMETRE_PIXELS = 40_000
"""The depth camera's baseline times its focal length, which turns disparity into depth and back."""


@dataclass(frozen=True)
class Measurement:
    depth: NDArray
    """What the sensor gives, with 0 for a missing sample."""
    guide: NDArray[np.uint8] | None
    truth: NDArray[np.float64]
    """The true surface in the same unit, or NaN where it is unknown."""


def stored(path: Path) -> NDArray[np.float64]:
    """A PNG in KITTI's format, which has 256 counts a unit, and 0 where the value is unknown."""
    counts = read_depth(path)
    return np.where(counts > 0, counts / 256, np.nan)


def picture(path: Path) -> NDArray[np.uint8]:
    return np.ascontiguousarray(as_rgb(read_image(path), str(path)))


def read_scene(folder: Path) -> Scene:
    return Scene(stored(folder / "disparity.png"), picture(folder / "left.png"))


def reciprocal(values: NDArray) -> NDArray[np.float32]:
    """Turn the camera's depth into disparity, or the reverse. A missing sample stays 0."""
    return np.divide(MILLIMETRE_PIXELS, values, out=np.zeros(values.shape, np.float32), where=values > 0)


def sparse(scene: Scene, seed: int = 0, *, guided: bool) -> Measurement:
    """One disparity in twenty, with noise of a quarter of a pixel."""
    samples = scene.measure(share=0.05, noise=0.25, seed=seed)
    return Measurement(as_frame(samples), scene.guide if guided else None, scene.truth)


def dense(scene: Scene, seed: int = 0) -> Measurement:
    """Disparity with noise of one pixel, of which a tenth is lost in patches."""
    patches = ndimage.gaussian_filter(np.random.default_rng(seed + 1).random(scene.truth.shape), 4)
    samples = scene.measure(noise=1, seed=seed) * (patches > np.quantile(patches, 0.1))
    return Measurement(as_frame(samples), scene.guide, scene.truth)


def camera(scene: Scene, seed: int = 0) -> Measurement:
    """Whole millimetres from an active stereo camera.

    It finds disparity, so its noise is even in that, and is shared between neighbours by its matching window.
    Half of its pixels average that window, and so float between two surfaces at an edge. It has speckles of
    false matches, and it is blind in the shadows of its projector.
    """
    random, shape, unknown = np.random.default_rng(seed), scene.truth.shape, np.isnan(scene.truth)
    disparity = fill_from_nearest(scene.truth, unknown)
    found = np.where(random.integers(2, size=shape), disparity, ndimage.uniform_filter(disparity, 3))
    noise = ndimage.gaussian_filter(random.normal(size=shape), 0.7)
    found += noise * (0.3 / noise.std())
    for row, column in random.integers(shape, size=(disparity.size // 1000, 2)):
        found[row : row + 2, column : column + 2] = random.uniform(2, 2 * disparity.max())
    seen = ~unknown & ~_shadows(scene.truth)
    depth = np.rint(reciprocal(found.clip(min=1)) * seen).astype(np.uint16)
    return Measurement(depth, scene.guide, MILLIMETRE_PIXELS / scene.truth)


def _shadows(disparity: NDArray[np.float64]) -> NDArray[np.bool_]:
    """True where something further to the right hides a pixel from the projector, by over 2 pixels."""
    rays = np.arange(disparity.shape[1]) - disparity
    return np.asarray(rays - np.fliplr(np.fmin.accumulate(np.fliplr(rays), axis=1)) > 2)


SENSORS: dict[str, Callable[[Scene, int], Measurement]] = {
    "sparse": partial(sparse, guided=False),
    "sparse-guided": partial(sparse, guided=True),
    "sensor": dense,
    "camera": camera,
}
