"""A picture of where a result's errors are."""

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from ..networks.common.plots import ERROR_COLOURS, colour_bar, panels, to_png
from .scoring import Score


def plot_errors(score: Score, unit: str) -> bytes:
    """Return a PNG file. The colour scale leaves out the worst fiftieth, so that they hide no others."""
    top = float(np.nanquantile(score.errors, 0.98)) or float(np.nanmax(score.errors)) or 1.0
    scale = ScalarMappable(Normalize(0, top), ERROR_COLOURS)
    title = f"Error: mean {score.mean:.3g}, {score.bad:.1f}% over 1, {score.outliers:.1f}% outliers"
    figure, grid = panels({title: scale.to_rgba(np.atleast_2d(score.errors))}, footer=80)
    colour_bar(figure, grid, scale, f"{unit}; grey where the truth is unknown", open_ended=True)
    return to_png(figure)
