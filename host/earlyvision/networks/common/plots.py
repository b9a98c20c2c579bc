"""What the networks' pictures share: a grid of panels, and the PNG file."""

from collections.abc import Mapping
from io import BytesIO

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ...files.provenance import SOFTWARE

DEPTH_COLOURS = colormaps["Spectral_r"].with_extremes(bad="#1b1b1f")
ERROR_COLOURS = colormaps["magma_r"].with_extremes(bad="0.78")

_DPI = 100
_PANEL = 740, 560
"""The most pixels across and down that a panel of a two-by-two picture takes."""


def panels(images: Mapping[str, NDArray], footer: int = 0) -> tuple[Figure, list[Axes]]:
    """Lay out titled colour pictures of one size in a grid, and leave `footer` pixels free under it."""
    height, width = next(iter(images.values())).shape[:2]
    columns = 1 if width > 2.5 * height else {4: 2, 6: 3}.get(len(images), len(images))
    rows = len(images) // columns
    zoom = min(2 * _PANEL[0] / columns / width, _PANEL[1] / height)
    across, down = max(zoom * width, 250), max(zoom * height, 40)  # stretches only a sliver
    size = (across + 20) * columns / _DPI, ((down + 45) * rows + 30 + footer) / _DPI
    figure = Figure(size, layout="constrained")
    grid: list[Axes] = list(np.ravel(figure.subplots(rows, columns, squeeze=False)))
    for axes, (name, image) in zip(grid, images.items(), strict=True):
        axes.imshow(image, aspect="auto", interpolation="nearest" if across > 1.5 * width else "antialiased")
        axes.set(title=name, box_aspect=down / across, xticks=[], yticks=[])
    return figure, grid


def colour_bar(
    figure: Figure, grid: list[Axes], scale: ScalarMappable, unit: str, *, open_ended: bool = False
) -> None:
    """Draw a bar under the panels `grid`, in their footer. `open_ended` puts an arrow at its top."""
    bar = figure.colorbar(
        scale,
        ax=grid,
        location="bottom",
        shrink=0.5,
        aspect=45,
        pad=0.02,
        label=unit,
        extend="max" if open_ended else "neither",
    )
    low, high = scale.get_clim()
    bar.set_ticks([tick for tick in bar.get_ticks() if low <= tick <= high])


def ink(marks: NDArray[np.bool_], paper: NDArray | float = 1.0) -> NDArray[np.float64]:
    """Dark marks on grey `paper`, as a colour image."""
    return np.dstack([np.where(marks, 0.1, paper)] * 3)


def to_png(figure: Figure, title: str = "") -> bytes:
    if title:
        figure.suptitle(title, fontsize="x-large", parse_math=False)
    stream = BytesIO()
    figure.savefig(
        stream, format="png", dpi=_DPI, bbox_inches="tight", pad_inches=0.15, metadata={"Comment": SOFTWARE}
    )
    return stream.getvalue()
