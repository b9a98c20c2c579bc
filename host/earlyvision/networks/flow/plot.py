"""One picture of a flow job: the first frame, the flow, its confidence, lines and segments."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ..common.plots import ink, panels, to_png
from .api import Flow

# The Middlebury wheel (Baker et al., 2011): red, yellow, green, cyan, blue and magenta, unevenly spaced.
_HUES = np.array([(1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 1, 1), (0, 0, 1), (1, 0, 1), (1, 0, 0)])
_TURNS = np.cumsum([0, 15, 6, 4, 11, 13, 6]) / 55


def colour_wheel(flow: NDArray, full_speed: float) -> NDArray[np.float64]:
    """Hue for direction, from red for rightwards, and saturation for speed."""
    u, v = np.moveaxis(flow, -1, 0)
    turns = np.arctan2(v, u) / (2 * np.pi) % 1
    hues = np.dstack([np.interp(turns, _TURNS, channel) for channel in _HUES.T])
    return 1 - np.minimum(np.hypot(u, v) / full_speed, 1)[..., np.newaxis] * (1 - hues)


def plot(first: NDArray[np.uint8], result: Flow, *, truth: NDArray | None = None, title: str = "") -> bytes:
    """Return a PNG file. `first` is grey, and `result` must have its lines."""
    assert result.lines is not None
    speeds = np.linalg.norm(result.flow if truth is None else truth, axis=-1)
    full_speed = max(float(np.quantile(speeds, 0.995)), 0.5)
    images: dict[str, NDArray] = {
        "First frame": np.dstack([first] * 3),
        "Flow": colour_wheel(result.flow, full_speed),
    }
    if truth is None:
        images[f"Speed: yellow is {full_speed:.3g} px"] = colormaps["viridis"](speeds / full_speed)
    else:
        images["Truth"] = colour_wheel(truth, full_speed)
    images |= {
        "Confidence: white is sure": np.dstack([result.confidence] * 3),
        "Lines: where the motion breaks": ink(result.lines),
        f"Segments: {result.segments.max() + 1}": colormaps["tab20"](result.segments % 20),
    }
    figure, grid = panels(images)
    beside = grid[1 if truth is None else 2]
    _legend(beside.inset_axes((1.02, 0, 0.2, 1)), full_speed)
    return to_png(figure, title)


def _legend(axes: Axes, full_speed: float) -> None:
    v, u = np.mgrid[-1:1:101j, -1:1:101j]
    axes.imshow(np.dstack([colour_wheel(np.dstack([u, v]), 1), np.hypot(u, v) <= 1]))
    axes.set_title(f"rim: {full_speed:.3g} px", fontsize="medium")
    axes.set_axis_off()
