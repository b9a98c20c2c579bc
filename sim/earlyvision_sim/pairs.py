"""Stereo pairs with a known disparity, for tests and demonstrations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from earlyvision_hdl.spec.errors import MissingToolError


@dataclass(frozen=True, eq=False)
class Pair:
    left: NDArray[np.uint8]
    right: NDArray[np.uint8]
    truth: NDArray[np.float64]
    """The left picture's disparity; NaN where it is unknown."""

    def percent_wrong(self, disparity: NDArray) -> float:
        """Return the percentage of pixels with a known truth whose disparity is wrong by over a pixel."""
        return float(100 * np.sum(np.abs(disparity - self.truth) > 1) / np.isfinite(self.truth).sum())


def motorcycle() -> Pair:
    """Middlebury's Motorcycle (Scharstein et al., 2014), as scikit-image ships it."""
    try:
        from skimage.data import stereo_motorcycle
    except ImportError as error:
        raise MissingToolError(
            "the Motorcycle scene comes with scikit-image; run `pip install scikit-image`"
        ) from error
    left, right, disparity = stereo_motorcycle()
    return Pair(left, right, np.where(np.isfinite(disparity), disparity, np.nan).astype(float))


def displaced_square(left: NDArray[np.uint8], unseen: NDArray[np.uint8], ground: int, square: int) -> Pair:
    """Make a pair whose central square lies in front. `unseen` fills what only the right view sees."""
    height, width = left.shape
    truth, right = np.full(left.shape, float(ground)), unseen.copy()
    truth[height // 4 : -height // 4, width // 4 : -width // 4] = square
    for disparity in (ground, square):
        y, x = np.nonzero((truth == disparity) & (np.arange(width) >= disparity))
        right[y, x - disparity] = left[y, x]
    return Pair(left, right, truth)


def random_dots(size: int = 192, ground: int = 2, square: int = 8, *, seed: int = 0) -> Pair:
    """Julesz's stereogram, in black and white."""
    left, unseen = 255 * np.random.default_rng(seed).integers(2, size=(2, size, size), dtype=np.uint8)
    return displaced_square(left, unseen, ground, square)


@dataclass(frozen=True, eq=False)
class Layer:
    """A surface, in the coordinates of the left picture."""

    paint: NDArray[np.floating]
    """Its grey levels. For a layer that fills the view, it is wider than the picture by its disparity."""
    disparity: float | NDArray[np.floating]
    """One value, or a column with one for each row."""
    place: tuple[slice, slice] = np.s_[:, :]


def texture(shape: tuple[int, int], *, grain: float = 1.5, contrast: float = 25, seed: int = 0) -> NDArray:
    """Return random grey levels about 128, whose features have a radius of about `grain` pixels."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), grain)
    return 128 + contrast * field / field.std()


def layered(layers: Sequence[Layer], width: int) -> Pair:
    """Draw `layers`, from the farthest to the nearest, as two perfect cameras see them."""
    y, x = np.indices((len(layers[0].paint), width))
    left, right, truth = np.zeros((3, *x.shape))
    for layer in layers:
        covered = np.zeros(layer.paint.shape)
        covered[layer.place] = 1
        own, places = covered[:, :width] > 0, [y, x + layer.disparity]
        left, truth = np.where(own, layer.paint[:, :width], left), np.where(own, layer.disparity, truth)
        share = ndimage.map_coordinates(covered, places, order=1, mode="nearest")
        right += share * (ndimage.map_coordinates(layer.paint, places, mode="mirror") - right)
    return Pair(_bytes(left), _bytes(right), truth)


def photographed(
    scene: Pair,
    *,
    noise: float = 0,
    gain: float = 1,
    offset: float = 0,
    rows: tuple[float, float, float] = (0, 0, 0),
    seed: int = 0,
) -> Pair:
    """Add a real rig's faults: noise in each channel, and another exposure and lower rows on the right.

    `rows` gives the drop in pixels at the centre, and its change across the picture and down it.
    """
    right, random = np.atleast_3d(scene.right).astype(float), np.random.default_rng(seed)
    if any(rows):
        (height, width), (y, x) = scene.truth.shape, np.indices(scene.truth.shape)
        drop = rows[0] + rows[1] * (x / width - 0.5) + rows[2] * (y / height - 0.5)
        planes = np.moveaxis(right, -1, 0)
        right = np.dstack([ndimage.map_coordinates(each, [y - drop, x], mode="nearest") for each in planes])
    views = scene.left, gain * right.reshape(scene.right.shape) + offset
    left, right = (_bytes(view + random.normal(0, noise, view.shape)) for view in views)
    return Pair(left, right, scene.truth)


def _bytes(levels: NDArray) -> NDArray[np.uint8]:
    return np.rint(levels).clip(0, 255).astype(np.uint8)
