"""What the host measures in a frame. With the constants, that decides the whole schedule."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ...choices import Kind
from ..common.steady import Steady
from . import statistics
from .units import Units
from .voids import USUAL_MASKING_LEVEL, masking_level

Sampling = Literal["camera", "dense", "sparse", "lines"]
Faults = Literal["none", "spikes", "all"]

_DENSE, _COMPLETE = 0.2, 0.7
"""Samples are dense from the first share of the pixels up. From the second, a camera's holes are shadows."""
_GRAINY = 1 / 150
_FEW_SAMPLES = 200


@dataclass(frozen=True, kw_only=True)
class Summary:
    """Sizes are in the lattice's quantisation steps. `statistics` defines them."""

    kind: Kind
    noise: float
    """The σ of the samples, or for scan lines the rise in a pixel from one to the next."""
    density: float
    background: int
    slope: float = 0.0
    """The typical difference between neighbours, if the samples are dense and exact."""
    grainy: bool = False
    """Whether the noise is a large share of the range."""
    scan_axis: int | None = None
    faults: Faults = "all"
    """Which outliers can be told from real detail."""
    masking_level: int | None = USUAL_MASKING_LEVEL
    """With `None`, every pixel is filled."""
    infinity: float | None = None
    """The value that stands for infinite depth, if the values are inverse depths."""
    span: float | None = None
    """If this is given, the job also reads out the line processors."""

    @property
    def complete(self) -> bool:
        """Whether the sensor gives a sample at every pixel, other than in holes."""
        return self.density >= _COMPLETE

    @property
    def sampling(self) -> Sampling:
        """Which of the fitted sets of constants suits the samples."""
        if self.scan_axis is not None:
            return "lines"
        if self.density < _DENSE:
            return "sparse"
        camera = self.kind == "depth" or (self.kind == "disparity" and not self.grainy)
        return "camera" if camera and self.complete else "dense"


def summarise(
    samples: NDArray[np.uint16], kind: Kind, units: Units, steady: Steady, *, masked: bool, lines: bool
) -> Summary:
    """Measure quantised `samples`, of which there is at least one. `steady` holds a sequence's figures."""
    density, axis = steady.size("density", statistics.density(samples)), statistics.scan_axis(samples)
    axis = steady.keep("scan axis", axis, lambda held: held is not None and axis is None and density < _DENSE)
    noise = statistics.noise(samples) if axis is None else statistics.rise(samples, axis)
    noise, span = (
        steady.size("noise", noise, units.step),
        steady.size("span", statistics.span(samples), units.step),
    )
    exact = axis is None and statistics.is_exact(samples)
    slope_only = exact and density >= _DENSE
    level = masking_level(samples != 0, density) if masked else 0
    level = steady.keep("masking level", level, lambda held: 0 <= held - level <= 1)
    return Summary(
        kind=kind,
        noise=1.0 if slope_only else noise,
        slope=noise if slope_only else 0.0,
        grainy=noise > _GRAINY * span,
        density=density,
        background=statistics.background(samples, steady),
        scan_axis=axis,
        faults=_faults(samples, exact=exact),
        masking_level=level if masked else None,
        infinity=units.infinity_level,
        span=span if lines else None,
    )


def _faults(samples: NDArray[np.uint16], *, exact: bool) -> Faults:
    """A corner looks like a speckle, and so it is only safe to drop in a frame that has a sensor's noise."""
    if np.count_nonzero(samples) < _FEW_SAMPLES:
        return "none"
    return "spikes" if exact or min(samples.shape) == 1 else "all"
