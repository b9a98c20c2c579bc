"""Plans a flow job: each level's tables, and its rounds of steps."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec import lattice, tables
from earlyvision_hdl.spec.flow import formats
from earlyvision_hdl.spec.flow.job import FlowJob
from earlyvision_hdl.spec.flow.plan import Constants, Level, Round
from earlyvision_hdl.spec.formats import Format
from earlyvision_hdl.spec.raster import CODED_CONTRASTS, halved

from ...choices import Effort
from ..common.annealing import anneal
from ..common.steady import Steady
from . import light, presets
from .presets import LevelConstants

STEPS = 16
"""The number of steps in a round. A chain of 16 stages makes them in one trip."""
ROUNDS = {"quick": (2, 4, 10, 12), "full": (6, 12, 24, 24)}
"""The number of rounds at each pyramid level, from level 0. The last count holds for all coarser levels."""

_SHORTEST_SIDE = 5
"""The coarsest level of the pyramid is at least this many pixels wide and high."""
_MAX_LEVELS = 8
_LINE_JUMP = 0.25
"""A line is reported where |Δu| + |Δv| across a bond exceeds this many pixels."""
_PIXEL = 1 << formats.FLOW_FRACTION


def schedule(
    frames: NDArray[np.uint8], values: Mapping[str, float], *, effort: Effort, lines: bool, steady: Steady
) -> FlowJob:
    """Plan a job for two grey `frames`, which are 2×H×W, with the `values` of a preset's set."""
    frames = light.levelled(frames, steady)
    return plan(frames, light.unsteadiness(frames, steady), values, effort=effort, lines=lines)


def plan(
    frames: NDArray[np.uint8],
    unsteadiness: float,
    values: Mapping[str, float],
    *,
    effort: Effort,
    lines: bool,
) -> FlowJob:
    shape, counts = frames[0].shape, ROUNDS[effort]
    depth = 1 + sum(min(halved(shape, number)) >= _SHORTEST_SIDE for number in range(1, _MAX_LEVELS))
    levels = [
        _level(presets.at_level(values, n, unsteadiness), values, counts[min(n, len(counts) - 1)])
        for n in range(depth)
    ]
    finest = presets.at_level(values, 0, unsteadiness)
    jump = _PIXEL * _LINE_JUMP / tables.half_on(finest.power, finest.rest)
    return FlowJob(frames, levels, tables.threshold(jump) if lines else None)


def _level(level: LevelConstants, values: Mapping[str, float], rounds: int) -> Level:
    """t falls from round to round, and within each it rises, so that edges form before smoothing."""
    scales = _PIXEL * level.scale * values["first_round_scale"] ** (1 - np.arange(1, rounds + 1) / rounds)
    steps = [Round(anneal(STEPS, t, level.opening, level.omega, values["calming_share"])) for t in scales]
    return Level(_constants(level, values["guide_knee"]), steps)


def _constants(level: LevelConstants, guide_knee: float) -> Constants:
    guide = level.guide_gain * np.log2(1 + CODED_CONTRASTS / guide_knee)
    high_pass = np.array([-level.high_pass, 0, 1])
    sharpened = level.gradient_gain * (high_pass + level.sharpening * np.array([0, -1, 1]))
    gains = 1 / np.sqrt(formats.CODED_ENERGIES + level.faint_gradient**2)
    residuals = formats.CODED_RESIDUALS / _PIXEL
    doubt = (1 + (level.doubt * residuals) ** level.doubt_power) ** (1 / level.doubt_power)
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
