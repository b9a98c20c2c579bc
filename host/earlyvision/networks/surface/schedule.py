"""Plans a surface job: the tables, and the steps of each level, from the samples' own statistics."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec import lattice, tables
from earlyvision_hdl.spec.steps import SPREAD
from earlyvision_hdl.spec.surface.job import SurfaceJob
from earlyvision_hdl.spec.surface.plan import Coupling, Level, Readout, data_resistance

from ...choices import Effort
from ...fitting.preset import Preset as FittedPreset
from ..common.annealing import anneal
from ..common.steady import Steady
from . import presets, statistics
from .guide import bond_codes, contrasts
from .presets import Preset

STEPS = {"quick": 24, "full": 72}
"""The number of steps at each pyramid level. A chain of 24 stages makes them in one trip, or in three."""
_SPREADING_STEPS = {"quick": 48, "full": 72}
"""The number of steps at level 0 when it starts by spreading the samples, which takes 28 at most."""

_MAX_LEVELS = 7
_SCALE_GROWTH, _DATA_WEIGHT_GROWTH = 4, 32
"""The factors by which t and C_d grow from one coarse level to the next."""
_CALMING_SHARE = 0.25
"""Over this last share of a level's steps, the over-relaxation factor ω falls to 1."""
_SPREAD_REACH = 1.7
"""How far each sample is spread, as a multiple of the mean distance between samples."""
_LINE_NOISES, _LINE_SPANS = 2.0, 0.015
"""A line is reported at a jump of this many σ, or of this share of the depth's range if that is more.

The second keeps the terraces of a coarse sensor, or of a sparsely sampled slope, from counting as breaks.
"""


@dataclass(frozen=True)
class Summary:
    """The statistics of the quantised samples that a schedule depends on. `statistics` defines them."""

    noise: float
    density: float
    background: int
    span: float | None = None
    """If this is given, the job also reads out the line processors."""


def schedule(
    samples: NDArray[np.uint16],
    guide: NDArray[np.uint8] | None,
    *,
    effort: Effort,
    lines: bool,
    preset: FittedPreset | None = None,
    steady: Steady | None = None,
    unit: float = 1.0,
) -> SurfaceJob:
    """Plan a job for quantised `samples`, in which 0 is missing, and an optional H×W×3 `guide`.

    There must be at least one sample. In a sequence, `steady` holds the statistics from frame to frame, and
    `unit` is this frame's quantisation step.
    """
    steady = steady or Steady()
    noise = steady.size("noise", statistics.noise(samples), unit)
    density = steady.size("density", statistics.density(samples))
    span = steady.size("span", statistics.span(samples), unit) if lines else None
    return plan(
        samples, guide, Summary(noise, density, statistics.background(samples, steady), span), effort, preset
    )


def plan(
    samples: NDArray[np.uint16],
    guide: NDArray[np.uint8] | None,
    summary: Summary,
    effort: Effort,
    fitted: FittedPreset | None = None,
) -> SurfaceJob:
    """Return a job whose steps and tables depend only on `summary` and on the frame's size."""
    noise, density = summary.noise, summary.density
    preset = presets.choose(effort, guide is not None, density, fitted)
    depth = min(_MAX_LEVELS, 1 + (max(samples.shape) - 1).bit_length())

    # With few samples and no guide, the best guess at an edge is half way between the samples on its sides.
    # Spreading each sample over its own patch finds that, and leaves level 1 nothing to add.
    spreading = guide is None and presets.denseness(density) < 0.5
    spreads = [SPREAD] * int(np.ceil(_SPREAD_REACH / np.sqrt(density))) if spreading else []

    levels = []
    for number, contrast in zip(
        range(depth), repeat(None) if guide is None else contrasts(guide), strict=False
    ):
        count = STEPS[effort]
        if number == 0:
            if spreading:
                count = _SPREADING_STEPS[effort] - len(spreads)
            steps = spreads + anneal(
                count, noise * preset.scale, preset.opening, preset.omega, _CALMING_SHARE
            )
        elif number == 1 and spreading:
            steps = []
        else:
            scale = noise * preset.coarse_scale * _SCALE_GROWTH ** (number - 1)
            steps = anneal(count, scale, preset.coarse_opening, preset.omega, _CALMING_SHARE)
        gain = preset.coarse_guide_gain if number else preset.guide_gain
        bonds = None if contrast is None else bond_codes(contrast, gain, preset.guide_knee)
        seeded = number == depth - 1 or (number == 0 and spreading)
        levels.append(Level(steps, _coupling(preset, number), bonds, seeded))

    return SurfaceJob(
        samples=samples,
        tables=tables.robust_tables(preset.power, preset.rest),
        levels=levels,
        background=summary.background,
        readout=None if summary.span is None else _readout(preset, noise, summary.span),
    )


def _coupling(preset: Preset, number: int) -> Coupling:
    if number == 0:
        return Coupling(
            data_resistance(preset.data_weight),
            round(lattice.QUARTERS * preset.sample_bias),
            preset.eta_shift,
        )
    weight = preset.coarse_data_weight * _DATA_WEIGHT_GROWTH ** (number - 1)
    return Coupling(data_resistance(weight), 0, preset.eta_shift)


def _readout(preset: Preset, noise: float, span: float) -> Readout:
    half_on = tables.half_on(preset.power, preset.rest)
    return Readout(tables.threshold(max(_LINE_NOISES * noise, _LINE_SPANS * span) / half_on))
