"""Pictures of a surface job: its samples, surface and lines, with the guide, the truth or the errors."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import FuncNorm, Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import ndimage

from ..common.frames import as_rgb
from ..common.plots import DEPTH_COLOURS, ERROR_COLOURS, colour_bar, ink, panels, to_png
from .result import Surface
from .units import is_sample

_LINES_TITLE = "Lines: where the depth breaks"


def plot(
    samples: NDArray,
    result: Surface,
    *,
    guide: NDArray | None = None,
    truth: NDArray | None = None,
    title: str = "",
    unit: str = "depth (the input's units)",
) -> bytes:
    """Return a PNG file. A single row or column is drawn as a graph.

    `samples` has NaN where one is missing, and `result` must have its lines.
    """
    assert result.lines is not None
    surface = np.where(result.filled, result.unrounded, np.nan)
    if samples.size in samples.shape:
        figure = _profile(samples.ravel(), surface.ravel(), result.lines.ravel(), unit)
    else:
        figure = _panels(samples, surface, result.lines, result.creases, guide, truth, unit)
    return to_png(figure, title)


def plot_comparison(
    samples: NDArray,
    guide: NDArray,
    result: Surface,
    errors: Mapping[str, NDArray],
    *,
    max_error: float,
    title: str,
    unit: str,
) -> bytes:
    """Return a PNG file with the inputs and the surface above, and the lines and two error maps below.

    `errors` has each method's absolute error by its name, with NaN where the truth is unknown. Both are drawn
    on one scale from 0 to `max_error`. `result` must have its lines.
    """
    assert result.lines is not None
    samples, surface = blanked(samples), blanked(result.unrounded)
    depth_scale = ScalarMappable(_colour_scale(surface), DEPTH_COLOURS)
    error_scale = ScalarMappable(Normalize(0, max_error), ERROR_COLOURS)
    images = {
        "Guide": as_rgb(guide, "the guide"),
        f"Samples: {np.isfinite(samples).mean():.1%} of the pixels": depth_scale.to_rgba(_dots(samples)),
        "Surface": depth_scale.to_rgba(surface),
        _LINES_TITLE: ink(result.lines),
    }
    for method, error in errors.items():
        images[f"Error of {method}: mean {np.nanmean(error):.2f}"] = error_scale.to_rgba(error)

    figure, grid = panels(images, footer=115)
    colour_bar(figure, grid[1:3], depth_scale, unit)
    colour_bar(
        figure,
        grid[4:],
        error_scale,
        f"absolute error in {unit}; grey where the truth is unknown",
        open_ended=True,
    )
    for axes in grid:  # a colour bar moves its panels down to it, and the others must stay level with them
        axes.set_anchor("S")
    return to_png(figure, title)


def blanked(depth: NDArray) -> NDArray[np.float64]:
    return np.where(is_sample(depth), depth.astype(float), np.nan)


def _profile(samples: NDArray, surface: NDArray, lines: NDArray[np.bool_], unit: str) -> Figure:
    figure = Figure((11, 4.5), layout="constrained")
    draw_profile(figure.subplots(), samples, surface, lines, unit)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    return figure


def draw_profile(axes: Axes, samples: NDArray, surface: NDArray, lines: NDArray[np.bool_], unit: str) -> None:
    pixels, breaks = np.arange(samples.size, dtype=float), np.flatnonzero(lines)
    axes.plot(pixels, samples, ".", color="0.55", label="samples")
    axes.plot(np.insert(pixels, breaks, np.nan), np.insert(surface, breaks, np.nan), lw=2, label="surface")
    axes.vlines(breaks - 0.5, 0, 1, "C3", "dotted", transform=axes.get_xaxis_transform(), label="lines")
    axes.set(xlabel="pixel", ylabel=unit)


def _panels(
    samples: NDArray,
    surface: NDArray,
    lines: NDArray[np.bool_],
    creases: NDArray[np.bool_] | None,
    guide: NDArray | None,
    truth: NDArray | None,
    unit: str,
) -> Figure:
    scale = ScalarMappable(_colour_scale(surface), DEPTH_COLOURS)
    paper = np.where(np.isnan(surface), 0.85, 1.0)
    marks, legend = ink(lines, paper), _LINES_TITLE
    if creases is not None:
        marks[creases & ~lines], legend = (0.85, 0.15, 0.15), "Edges in black, and creases in red"
    images = {
        f"Samples: {np.isfinite(samples).mean():.1%} of the pixels": scale.to_rgba(_dots(samples)),
        f"Surface: {np.isfinite(surface).mean():.1%} filled": scale.to_rgba(surface),
        legend: marks,
    }
    if guide is not None:
        images["Guide"] = as_rgb(guide, "the guide")
    if truth is not None:
        images["Truth (black where unknown)"] = scale.to_rgba(truth)

    figure, grid = panels(images, footer=80)
    colour_bar(figure, grid, scale, unit)
    return figure


def _colour_scale(surface: NDArray) -> Normalize:
    """Return a scale that is half linear and half by rank, so that a few far pixels do not take it over."""
    depths = np.unique(np.nanquantile(surface, np.linspace(0.005, 0.995, 9)))
    low, high = depths[[0, -1]]
    if low == high:
        margin = np.nanmax(np.abs(surface - low)) or abs(low) / 2
        return Normalize(low - margin, high + margin)
    places = (depths - low) / (high - low) + np.linspace(0, 1, depths.size)
    return FuncNorm(
        (partial(np.interp, xp=depths, fp=places), partial(np.interp, xp=places, fp=depths)), low, high
    )


def _dots(samples: NDArray) -> NDArray:
    """Enlarge sparse samples to dots that can be seen. Dense samples are left as they are."""
    missing = np.isnan(samples)
    radius = min(0.4 / np.sqrt(1 - missing.mean()), max(samples.shape) / 200)
    distance, nearest = ndimage.distance_transform_edt(missing, return_indices=True)
    return np.where(distance <= radius, samples[tuple(nearest)], np.nan)
