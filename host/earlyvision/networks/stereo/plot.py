"""One picture of a stereo job: the views, the disparity, its confidence, the occlusions and any truth."""

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from numpy.typing import NDArray

from ..common.frames import as_rgb
from ..common.plots import DEPTH_COLOURS, colour_bar, ink, panels, to_png
from .api import Stereo


def plot(
    left: NDArray, right: NDArray, result: Stereo, *, truth: NDArray | None = None, title: str = ""
) -> bytes:
    """Return a PNG file."""
    low, high = np.quantile(result.disparity, [0.002, 0.998])
    scale = ScalarMappable(Normalize(low, max(high, low + 1)), DEPTH_COLOURS)
    images = {"Left": as_rgb(left, "the left picture"), "Disparity": scale.to_rgba(result.disparity)}
    images["Confidence (white is sure)"] = np.dstack([result.confidence] * 3)
    images["Right"] = as_rgb(right, "the right picture")
    if truth is None:
        sure = np.where(result.confidence > 0, result.disparity, np.nan)
        images["With evidence (black has none)"] = scale.to_rgba(sure)
    else:
        images["Truth (black where unknown)"] = scale.to_rgba(truth)
    images[f"Occluded: {result.occluded.mean():.1%}"] = ink(result.occluded)
    figure, grid = panels(images, footer=80)
    colour_bar(figure, grid, scale, "disparity (pixels)")
    return to_png(figure, title)
