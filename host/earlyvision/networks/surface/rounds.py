"""Turns the real-valued constants of a round into the integers of its steps and tables."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyvision_hdl.spec import lattice, tables
from earlyvision_hdl.spec.formats import Format
from earlyvision_hdl.spec.steps import SPREAD, Step
from earlyvision_hdl.spec.surface import formats
from earlyvision_hdl.spec.surface.plan import Coupling, Round, Trust
from earlyvision_hdl.spec.surface.registers import Seeding

from ..common.annealing import relaxation_factors
from .presets import Law
from .summary import Faults, Summary

_CALMING_SHARE = 0.25
"""Over this last share of a round's steps, the over-relaxation factor ω falls to 1."""
_NO_DOUBT = 4
"""The doubt of a sample about which nothing is known. Lower ones trust a sample more than that."""
_TIP_NEIGHBOURS = 2
"""The tip of a wedge agrees with this many neighbours. A pixel of a speckle agrees with 0, 1 or 3."""

_step = cache(Step)
"""Checking a step's fields takes most of the time to plan a job, and few steps are distinct."""


class Conditions(NamedTuple):
    """The parts of a `Summary` that decide a round. A sequence holds them, so its frames share rounds."""

    noise: float
    faults: Faults
    complete: bool
    two_sided: bool
    scan_axis: int | None

    @classmethod
    def of(cls, summary: Summary) -> "Conditions":
        two_sided = summary.kind == "height" or summary.faults != "all"
        return cls(summary.noise, summary.faults, summary.complete, two_sided, summary.scan_axis)


@lru_cache(maxsize=64)
def make_round(
    law: Law, conditions: Conditions, level: int, count: int, seeding: Seeding, spreads: int = 0
) -> Round:
    """Return `spreads` spreading steps and then `count` relaxing ones, for a `level` of the pyramid."""
    if conditions.two_sided:
        law = law.two_sided()
    if conditions.scan_axis == 1:
        law = replace(law, skew=-law.skew)
    done = np.linspace(0, 1, count)
    octaves = law.first_scale + (law.last_scale - law.first_scale) * done + 4 * law.bulge * done * (1 - done)
    scales = conditions.noise * 2 ** (octaves - law.lean - law.skew)
    omegas = relaxation_factors(count, law.omega, _CALMING_SHARE)
    if level == 0:  # a step moves half of the pixels, and one that starts between surfaces must not overshoot
        omegas[1] = omegas[0]
    steps = [_step(tables.threshold(scale), omega) for scale, omega in zip(scales, omegas, strict=True)]

    quarters = lattice.QUARTERS * np.linspace(law.first_resistance, law.last_resistance, count)
    resistances = _nearest(quarters - lattice.BIAS_PER_CODE * _NO_DOUBT, lattice.DATA_RESISTANCE)
    coupling = Coupling(
        int(_nearest(lattice.QUARTERS * law.sample_bias, formats.SAMPLE_BIAS)),
        round(law.eta) + formats.ETA.highest,
        *_nearest(2 * lattice.CODES * np.array([law.lean, law.skew]), formats.OFFSET).tolist(),
    )
    return Round(
        [SPREAD] * spreads + steps,
        [0] * spreads + resistances.tolist(),
        tables.robust_tables(law.power, law.rest),
        coupling,
        _trust(law, conditions, level),
        Seeding.ALL if spreads else seeding,
    )


def _trust(law: Law, conditions: Conditions, level: int) -> Trust:
    mixed, lone, nearer, agreeing = np.indices(Trust().doubts.shape)
    tolerance = int(_nearest(conditions.noise * 2**law.tolerance, lattice.STATE))
    if conditions.faults != "all":
        spike = lone * (agreeing == 0) * (conditions.faults == "spikes")
        return Trust(
            tolerance, np.where(spike, formats.DOUBT.highest, _NO_DOUBT * (conditions.faults != "none"))
        )

    if conditions.complete:  # so a sample with no neighbours at all lies in a hole
        lone |= agreeing == 0
    if conditions.complete and level == 0:
        lone &= agreeing != _TIP_NEIGHBOURS
    octaves = law.mixed * mixed + law.lone * lone + law.nearer * nearer + law.agreeing * agreeing
    doubts = _nearest(_NO_DOUBT + octaves * lattice.QUARTERS / lattice.BIAS_PER_CODE, formats.DOUBT)

    per_octave = lattice.CODES >> formats.MISFIT_DROPPED_BITS
    misfits = 2 ** ((np.arange(formats.MISFITS) + 0.5) / per_octave) / conditions.noise
    releases = [
        lattice.QUARTERS * power / 2 * np.log2(1 + (misfits / 2**scale) ** 2)
        for scale, power in ((law.near_scale, law.near_power), (law.far_scale, law.far_power))
    ]
    return Trust(tolerance, doubts, _nearest(releases, formats.RELEASE))


def _nearest(values: ArrayLike, form: Format) -> NDArray[np.int64]:
    return np.rint(values).clip(form.lowest, form.highest).astype(np.int64)
