"""What the host measures in a frame. With the constants, that decides the whole schedule."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ...choices import Kind
from ..common.steady import Steady
from . import statistics
from .units import Units
from .voids import USUAL_MASKING_LEVEL, masking_level

Sampling = Literal["camera", "dense", "partial", "sparse", "spiky", "lines"]
Faults = Literal["none", "spikes", "all"]

_DENSE, _COMPLETE = 0.2, 0.7
"""Samples are sparse under the first share of the pixels, and complete from the second."""
_GRAINY = 1 / 150
_FEW_SAMPLES = 200
_SPIKY = 1 / 5000
_JUMP_NOISES = 8
_SHADOWED, _SHADOW_HYSTERESIS = 1 / 3, 0.08
"""Holes are shadows if they hide this share of the jumps that face one way."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """Sizes are in the lattice's quantisation steps. `statistics` defines them."""

    kind: Kind
    noise: float = 1.0
    """The σ of the samples, or for scan lines the rise in a pixel from one to the next."""
    density: float
    background: int
    slope: float = 0.0
    """The typical difference between neighbours, if the samples are dense and exact."""
    grainy: bool = False
    """Whether the noise is a large share of the range."""
    shadows: bool = True
    """Whether the holes may be a projector's shadows."""
    spiky: bool = False
    """Whether the samples are the pixels of a frame that has spikes, spread over a larger guide."""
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
            return "spiky" if self.spiky else "sparse"
        if not self.complete:
            return "partial"
        camera = self.kind == "depth" or (self.kind == "disparity" and not self.grainy)
        return "camera" if camera and self.shadows else "dense"


def outline(samples: NDArray[np.uint16], kind: Kind, steady: Steady, *, masked: bool) -> Summary:
    """Measure how quantised `samples` lie, which is all that the plate needs. There is at least one sample.

    `steady` holds a sequence's figures.
    """
    density, axis = steady.size("density", statistics.density(samples)), statistics.scan_axis(samples)
    axis = steady.keep("scan axis", axis, lambda held: held is not None and axis is None and density < _DENSE)
    level = masking_level(samples != 0, density) if masked else 0
    level = steady.keep("masking level", level, lambda held: 0 <= held - level <= 1)
    return Summary(
        kind=kind,
        density=density,
        background=statistics.background(samples, steady),
        scan_axis=axis,
        masking_level=level if masked else None,
    )


def summarise(
    samples: NDArray[np.uint16], kind: Kind, units: Units, steady: Steady, *, masked: bool, lines: bool
) -> Summary:
    """Return the `outline`, with the measures of the samples' values that the membrane needs."""
    summary = outline(samples, kind, steady, masked=masked)
    axis = summary.scan_axis
    noise = statistics.noise(samples) if axis is None else statistics.rise(samples, axis)
    noise = steady.size("noise", noise, units.step)
    exact = axis is None and statistics.is_exact(samples)
    slope_only = exact and summary.density >= _DENSE
    graded = kind == "disparity" and summary.complete
    span = steady.size("span", statistics.span(samples), units.step) if lines or graded else None
    summary = replace(
        summary,
        noise=1.0 if slope_only else noise,
        slope=noise if slope_only else 0.0,
        grainy=graded and span is not None and noise > _GRAINY * span,
        faults=_faults(samples, exact=exact),
        infinity=units.infinity_level,
        span=span if lines else None,
    )
    if summary.sampling != "camera":
        return summary
    return replace(summary, shadows=_has_shadows(samples, noise, steady))


def with_spikes(summary: Summary, small: NDArray[np.uint16], steady: Steady) -> Summary:
    """Add whether the `small` frame, whose samples were spread over a guide, has spikes.

    Releasing them costs some thin objects, so it is not done without need. A sequence never stops doing it.
    """
    if summary.sampling != "sparse":
        return summary
    spiky = statistics.spike_share(small, _JUMP_NOISES * summary.noise) >= _SPIKY
    return replace(summary, spiky=steady.keep("spiky", spiky, bool))


def _has_shadows(samples: NDArray[np.uint16], noise: float, steady: Steady) -> bool:
    share = statistics.shadow_share(samples, _JUMP_NOISES * noise)

    def revise(held: bool | None) -> bool:
        if share is None or (held is not None and abs(share - _SHADOWED) < _SHADOW_HYSTERESIS):
            return held is not False
        return share >= _SHADOWED

    return steady.update("shadows", revise)


def _faults(samples: NDArray[np.uint16], *, exact: bool) -> Faults:
    """A corner looks like a speckle, and so it is only safe to drop in a frame that has a sensor's noise."""
    if np.count_nonzero(samples) < _FEW_SAMPLES:
        return "none"
    return "spikes" if exact or min(samples.shape) == 1 else "all"
