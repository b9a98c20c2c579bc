"""Plans a flow job: its pyramid, and each level's tables, searches and rounds."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec import lattice, tables
from earlyvision_hdl.spec.flow import formats, search
from earlyvision_hdl.spec.flow.job import FlowJob
from earlyvision_hdl.spec.flow.plan import Constants, Level, Round
from earlyvision_hdl.spec.flow.search import Penalties, Penalty, Probe, Search
from earlyvision_hdl.spec.formats import Format
from earlyvision_hdl.spec.raster import CODED_CONTRASTS, Shape, halved

from ...choices import Effort
from ...fitting.constants import Constants as Values
from ..common.annealing import anneal
from . import presets, rounds
from .presets import LatticeConstants, SearchConstants
from .rounds import Leg
from .segments import outlines_for
from .survey import Survey

STEPS = 16
"""The number of steps in a round. A chain of 16 stages makes them in one trip."""

_SHORTEST_SIDE = 5
"""A level above level 1 is at least this many pixels wide and high."""
_SEARCHED_SIDE = 24
"""One search covers a level that is no larger than this, so a coarser one would add nothing."""
_SPARE_REACH = 5
_PIXEL = 1 << formats.FLOW_FRACTION


def set_for(found: Survey, effort: Effort) -> str:
    return presets.set_name(effort, large=math.isinf(found.motion))


def plan(frames: NDArray[np.uint8], found: Survey, values: Values, *, effort: Effort, lines: bool) -> FlowJob:
    """Plan a job for two grey `frames`, which are 2×H×W, with the `values` of the set that they need."""
    shape = frames[0].shape
    levels = _levels(
        shape,
        _depth(shape, found),
        effort,
        tuple(values.items()),
        found.noise,
        large=math.isinf(found.motion),
        near=math.isfinite(found.farthest),
    )
    return FlowJob(frames, levels, outlines_for(found) if lines else None)


@lru_cache(maxsize=16)
def _levels(
    shape: Shape,
    depth: int,
    effort: Effort,
    items: tuple[tuple[str, float], ...],
    noise: float,
    *,
    large: bool,
    near: bool,
) -> tuple[Level, ...]:
    """A sequence holds its noise steady, so a few plans serve all its pairs."""
    values, plans = dict(items), rounds.PLANS[presets.set_name(effort, large=large)]
    names = [*map(presets.level_name, range(depth))]
    legs = [plans[min(number, len(plans) - 1)] for number in range(depth)]
    if large:
        top = rounds.whole_range(depth - 1, halved(shape, depth - 1))
        names[-1], legs[-1] = presets.TOP, [Leg(top, plans[-1][-1].rounds)]
    elif near:  # so far a search could only be misled by a repeated pattern
        legs[3:] = [[Leg([], leg.rounds) for leg in each] for each in legs[3:]]

    levels = []
    for number, name in enumerate(names):
        constants = presets.lattice_constants(values, name)
        searching = presets.search_constants(values, name) if number else None
        dead_zone = presets.search_constants(values, names[number + 1]).dead_zone if number + 1 < depth else 0
        reach = min(
            (rounds.MAX_DOWN >> number) + _SPARE_REACH, formats.greatest_reach(halved(shape, number)[1])
        )
        its_rounds = _rounds(legs[number], constants, searching, values["calming_share"], dead_zone)
        levels.append(Level(_constants(constants, values["guide_knee"], noise), its_rounds, reach))
    return tuple(levels)


def _depth(shape: Shape, found: Survey) -> int:
    """Return the number of levels. Those that the motion does not need would only add aliasing and noise."""
    if found.finely_repeated:
        wanted = 2
    elif math.isinf(found.motion):
        wanted = 2 + sum(max(halved(shape, number)) > _SEARCHED_SIDE for number in range(1, 5))
    elif found.motion > 8:
        wanted = 5
    else:
        wanted = 4 if found.farthest > 4 else 3
    return 2 + sum(min(halved(shape, number)) >= _SHORTEST_SIDE for number in range(2, wanted))


def _rounds(
    legs: Sequence[Leg],
    level: LatticeConstants,
    searching: SearchConstants | None,
    calming: float,
    dead_zone: float,
) -> list[Round]:
    """t falls from round to round, and within each it rises, so that edges form before smoothing."""
    probes = [each for leg in legs for each in [leg.probes, *[[]] * (leg.rounds - 1)]]
    scales = _PIXEL * level.scale * level.first_scale ** (1 - np.arange(1, len(probes) + 1) / len(probes))
    return [
        Round(
            anneal(STEPS, scale, level.opening, level.omega, calming),
            dead_zone=0 if number else int(_PIXEL * dead_zone),
            search=_search(its_probes, searching) if its_probes and searching else None,
        )
        for number, (its_probes, scale) in enumerate(zip(probes, scales, strict=True))
    ]


def _search(probes: Sequence[Probe], level: SearchConstants) -> Search:
    def penalty(name: str) -> Penalty:
        slope, cap = getattr(level, f"{name}_slope"), getattr(level, f"{name}_cap")
        return Penalty(round(slope * 2**search.SLOPE_FRACTION), round(cap))

    return Search(
        probes,
        threshold=int(level.threshold),
        penalties=Penalties(*map(penalty, Penalties._fields)),
        kept_misfit=round(level.kept_misfit * 2**search.MISFIT_FRACTION),
        good_misfit=round(level.good_misfit * 2**search.MISFIT_FRACTION),
        margin=round(level.margin),
        max_disagreement=int(level.max_disagreement),
    )


def _constants(level: LatticeConstants, guide_knee: float, noise: float) -> Constants:
    guide = level.guide_gain * np.log2(1 + CODED_CONTRASTS / guide_knee)
    high_pass = np.array([-level.high_pass, 0, 1])
    sharpened = level.gradient_gain * (high_pass + level.sharpening * np.array([0, -1, 1]))
    faint, power = math.hypot(level.faint_gradient, level.noise_gain * noise), level.gain_power
    gains = (formats.CODED_ENERGIES**power + faint ** (2 * power)) ** (-0.5 / power)
    residuals = formats.CODED_RESIDUALS / _PIXEL
    doubt = (1 + (level.doubt * residuals) ** level.doubt_power) ** (level.doubt_fall / level.doubt_power)
    corrections = level.data_gain * residuals / doubt
    return Constants(
        tables.robust_tables(level.power, level.rest),
        _quantise(lattice.QUARTERS * guide, 0, formats.BIAS),
        _quantise(high_pass, formats.TAP_FRACTION, formats.TAP),
        _quantise(sharpened, formats.TAP_FRACTION, formats.TAP),
        _quantise(gains, formats.GAIN_FRACTION, formats.GAIN),
        _quantise(corrections, formats.FLOW_FRACTION + formats.GUARD_BITS, formats.CORRECTION),
    )


def _quantise(values: NDArray[np.float64], fraction: int, form: Format) -> NDArray[np.int64]:
    return np.rint(values * 2**fraction).clip(form.lowest, form.highest).astype(np.int64)
