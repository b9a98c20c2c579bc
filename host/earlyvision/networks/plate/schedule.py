"""Plans a thin plate: a membrane on Δ minus a slope field, in turn with a weak membrane on each slope."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from earlyvision_hdl.spec import tables
from earlyvision_hdl.spec.plate.formats import SLOPE_FRACTION
from earlyvision_hdl.spec.plate.job import PlateJob
from earlyvision_hdl.spec.plate.plan import Pass
from earlyvision_hdl.spec.plate.registers import Data
from earlyvision_hdl.spec.steps import SPREAD, Step
from earlyvision_hdl.spec.surface.plan import data_resistance

from ...annealing import anneal
from ...choices import Effort
from ..surface import statistics
from ..surface.guide import contrasts, link_codes

ROUNDS = {"quick": 4, "full": 10}
_STEPS = 24
_OMEGA, _CALMING_SHARE = 1.8, 0.25
_POWER, _REST = 3.0, -3.25
_EDGE_NOISES, _EDGE_SLOPES = 3.5, 0.85
"""A line processor is half on at so many σ and so many typical slopes, together."""
_CREASE_SLOPES, _CREASE_NOISES = 0.09, 0.15
"""The same for a gradient processor. Here σ is over the distance between samples."""
_OPENING = 2.5
"""That of the first round, over that of the last."""
_DEPTH_WEIGHT, _SLOPE_WEIGHT = 0.035, 0.125
"""C_d for the depth, times the samples' density; and for a slope."""
_GUIDE_GAIN, _GUIDE_KNEE = 1.0, 9.0
_PATCHES, _PATCH_SAMPLES = 1000, 9
_LEAST_NOISE = 16.0
"""So that the rounding of a state makes no crease."""


def spreading(samples: NDArray[np.uint16]) -> list[Step]:
    """The steps that take the samples to every pixel. There is an even number of them."""
    farthest = int(ndimage.distance_transform_cdt(samples == 0, "taxicab").max())
    return [SPREAD] * (farthest // 2 * 2 + 2)


def noise_and_slope(samples: NDArray[np.uint16]) -> tuple[float, float]:
    """The median residual and steepness of planes through the samples nearest some seeded ones."""
    places = np.argwhere(samples)
    if len(places) < _PATCH_SAMPLES:
        return max(_LEAST_NOISE, statistics.noise(samples)), 0.0
    centres = np.random.default_rng(0).choice(places, _PATCHES)
    patches = places[KDTree(places).query(centres, _PATCH_SAMPLES)[1]]
    offsets, depths = patches - patches.mean(axis=1, keepdims=True), samples[*patches.T].T[..., np.newaxis]
    rises = depths - depths.mean(axis=1, keepdims=True)
    slopes = np.linalg.pinv(offsets) @ rises
    residuals = np.linalg.norm(rises - offsets @ slopes, axis=1) / np.sqrt(_PATCH_SAMPLES - 3)
    return max(_LEAST_NOISE, float(np.median(residuals))), float(np.median(np.linalg.norm(slopes, axis=1)))


def schedule(samples: NDArray[np.uint16], guide: NDArray[np.uint8] | None, effort: Effort) -> PlateJob:
    """The job keeps the last slope down, slope across and depth."""
    (noise, slope), density = noise_and_slope(samples), statistics.density(samples)
    law, half_on = tables.robust_tables(_POWER, _REST), tables.half_on(_POWER, _REST)
    edge = (_EDGE_NOISES * noise + _EDGE_SLOPES * slope) / half_on
    crease = (
        (_CREASE_SLOPES * slope + _CREASE_NOISES * noise * np.sqrt(density)) * 2**SLOPE_FRACTION / half_on
    )
    on_depth, on_slope = data_resistance(_DEPTH_WEIGHT / density), data_resistance(_SLOPE_WEIGHT)

    def steps(scale: float) -> list[Step]:
        return anneal(_STEPS, scale, 1, _OMEGA, _CALMING_SHARE)

    passes = [Pass(Data.SAMPLES, spreading(samples) + steps(edge), law, on_depth)]
    for to_go in np.linspace(1, 0, ROUNDS[effort]):
        for field in (Data.DOWN, Data.ACROSS):
            passes.append(Pass(field, steps(crease * _OPENING**to_go), law, on_slope, kept=not to_go))
        passes.append(Pass(Data.SAMPLES, steps(edge), law, on_depth, kept=not to_go))
    links = None if guide is None else link_codes(next(contrasts(guide)), _GUIDE_GAIN, _GUIDE_KNEE)
    return PlateJob(samples, passes, round(float(samples[samples > 0].mean())), links)
