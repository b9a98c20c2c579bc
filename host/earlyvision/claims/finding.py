"""What an experiment found, and the small figures that show it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..networks.common.plots import DEPTH_COLOURS

FLOATS, FIXED = "floats", "fixed point"
ROUNDING = 1e-6
"""A rise in an energy is ignored as rounding if it is under this share of the energy's whole fall."""


@dataclass(frozen=True)
class Finding:
    claim: str
    section: str
    results: Mapping[str, tuple[str, bool | np.bool_]]
    """By network: what was measured, and whether the claim holds."""
    figure: Figure


def row(*titles: str, width: float = 3.2) -> tuple[Figure, list[Axes]]:
    figure = Figure((width * len(titles), 2.8), layout="constrained")
    grid = list(np.ravel(figure.subplots(1, len(titles), squeeze=False)))
    for axes, title in zip(grid, titles, strict=True):
        axes.set_title(title, fontsize="medium")
    return figure, grid


def maps(images: Mapping[str, NDArray], low: float, high: float) -> Figure:
    """Draw pictures side by side on one colour scale, with NaN in black."""
    figure, grid = row(*images, width=2.6)
    for axes, image in zip(grid, images.values(), strict=True):
        shown = axes.imshow(image, DEPTH_COLOURS, vmin=low, vmax=high, interpolation="nearest")
        axes.set(xticks=[], yticks=[])
    figure.colorbar(shown, ax=grid, shrink=0.7)
    return figure


def marked(image: NDArray, lines: NDArray[np.bool_] | None) -> NDArray[np.float64]:
    assert lines is not None
    return np.where(lines, np.nan, image)


def pixels(lines: list[NDArray]) -> NDArray[np.bool_]:
    """Return a mask of the pixels whose north or west bond is broken, from a float network's lines."""
    return np.asarray(np.pad(lines[0] > 0.5, ((1, 0), (0, 0))) | np.pad(lines[1] > 0.5, ((0, 0), (1, 0))))
