"""Plans a thin-plate job, which alternates between a weak membrane on each slope and one on the depth.

The depth's membrane is at rest when the difference along each bond equals the slope there.
"""

from collections.abc import Sequence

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

from ...choices import Effort
from ..common.annealing import anneal
from ..common.steady import Steady
from ..surface import statistics
from ..surface.guide import bond_codes, contrasts

ROUNDS = {"quick": 4, "full": 10}
_STEPS = 24
_OMEGA, _CALMING_SHARE = 1.8, 0.25
_POWER, _REST = 3.0, -3.0
_EDGE_NOISES, _EDGE_SLOPES = 1.5, 0.6
"""A line processor is half on at a jump of this many σ plus this many typical slopes."""
_CREASE_NOISES, _CREASE_SLOPES = 0.2, 0.11
"""The same for a crease in the last round. Here σ is divided by the distance between samples."""
_DEPTH_WEIGHT, _SLOPE_WEIGHT = 0.035, 0.11
"""The data weights C_d. The depth's is divided by the samples' density, and a slope's is used as it is."""
_CREASE_OPENING, _SLOPE_OPENING = 3.4, 0.3
"""The crease threshold and a slope's C_d in the first round, relative to their values in the last."""
_JOINING_OPENING, _JOINING_OMEGA = 5, 1.5
"""These set the steps after spreading, in which a pixel between two surfaces joins one of them."""
_GUIDE_GAIN, _GUIDE_KNEE = 1.0, 9.0
_PATCHES, _PATCH_SAMPLES = 1000, 9
_MIN_NOISE = 16.0
"""A floor on σ, in quantisation steps, so that rounding alone makes no crease."""


def spreading(samples: NDArray[np.uint16]) -> list[Step]:
    """The steps that take the samples to every pixel. There is an even number of them."""
    farthest = int(ndimage.distance_transform_cdt(samples == 0, "taxicab").max())
    return [SPREAD] * (farthest // 2 * 2 + 2)


def noise_and_slope(samples: NDArray[np.uint16]) -> tuple[float, float]:
    """Fit planes to random patches of samples, and return their median residual and median gradient."""
    places = np.argwhere(samples)
    if len(places) < _PATCH_SAMPLES:
        return max(_MIN_NOISE, statistics.noise(samples)), 0.0
    centres = np.random.default_rng(0).choice(places, _PATCHES)
    patches = places[KDTree(places).query(centres, _PATCH_SAMPLES)[1]]
    offsets, depths = patches - patches.mean(axis=1, keepdims=True), samples[*patches.T].T[..., np.newaxis]
    rises = depths - depths.mean(axis=1, keepdims=True)
    slopes = np.linalg.pinv(offsets) @ rises
    residuals = np.linalg.norm(rises - offsets @ slopes, axis=1) / np.sqrt(_PATCH_SAMPLES - 3)
    return max(_MIN_NOISE, float(np.median(residuals))), float(np.median(np.linalg.norm(slopes, axis=1)))


def schedule(
    samples: NDArray[np.uint16], guide: NDArray[np.uint8] | None, effort: Effort, steady: Steady, unit: float
) -> PlateJob:
    """Plan a job whose results are the final slopes and depth. `unit` is the depth's quantisation step."""
    noise, slope = noise_and_slope(samples)
    noise, slope = steady.size("noise", noise, unit), steady.size("slope", slope, unit)
    density = steady.size("density", statistics.density(samples))
    law, half_on = tables.robust_tables(_POWER, _REST), tables.half_on(_POWER, _REST)
    edge = _EDGE_NOISES * noise + _EDGE_SLOPES * slope
    crease = (_CREASE_NOISES * noise * np.sqrt(density) + _CREASE_SLOPES * slope) * 2**SLOPE_FRACTION

    def relax(field: Data, to_go: float, first: Sequence[Step] = ()) -> Pass:
        if field == Data.SAMPLES:
            scale, weight = edge, _DEPTH_WEIGHT / density
        else:
            scale, weight = crease * _CREASE_OPENING**to_go, _SLOPE_WEIGHT * _SLOPE_OPENING**to_go
        steps = [*first, *anneal(_STEPS, scale / half_on, 1, _OMEGA, _CALMING_SHARE)]
        return Pass(field, steps, law, data_resistance(weight), kept=not to_go)

    joining = anneal(_STEPS, edge / half_on, _JOINING_OPENING, _JOINING_OMEGA, _CALMING_SHARE)
    passes = [relax(Data.SAMPLES, 1, spreading(samples) + joining)]
    for to_go in np.linspace(1, 0, ROUNDS[effort]):
        passes += [relax(field, to_go) for field in (Data.DOWN, Data.ACROSS, Data.SAMPLES)]
    bonds = None if guide is None else bond_codes(next(contrasts(guide)), _GUIDE_GAIN, _GUIDE_KNEE)
    return PlateJob(samples, passes, statistics.background(samples, steady), bonds)
