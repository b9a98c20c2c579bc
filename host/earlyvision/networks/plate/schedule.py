"""Plans a thin-plate job, which alternates between a weak membrane on each slope and one on the depth.

The depth's membrane is at rest when the difference along each bond equals the slope there. The job goes down
a pyramid, so the slopes reach across wide holes, and level 0 needs only one round.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec import lattice, tables
from earlyvision_hdl.spec.plate.formats import SLOPE_FRACTION, TOLERANCE
from earlyvision_hdl.spec.plate.job import PlateJob
from earlyvision_hdl.spec.plate.plan import Pass, Tolerance
from earlyvision_hdl.spec.plate.registers import Data
from earlyvision_hdl.spec.raster import halved
from earlyvision_hdl.spec.steps import SPREAD, Action, Step
from earlyvision_hdl.spec.surface.plan import data_resistance

from ...choices import Effort
from ..common.annealing import anneal
from ..common.steady import Steady
from ..surface.guide import bond_codes, contrasts
from ..surface.statistics import extremes
from ..surface.summary import Summary
from . import presets
from .patches import noise_and_slope
from .presets import Levels, Preset


class _Work(NamedTuple):
    """A level has an opening pass over the depth, and then rounds over both slopes and the depth."""

    opening_steps: int
    rounds: int
    slope_steps: int
    depth_steps: int


_WORK = {
    "quick": (_Work(32, 1, 8, 8), _Work(16, 1, 8, 8), _Work(24, 2, 16, 16)),
    "full": (_Work(56, 1, 8, 16), _Work(24, 2, 16, 16), _Work(24, 2, 24, 24)),
}
"""For level 0, for level 1, and for each level above. Each pass is whole trips of a chain of 8 stages."""

_TOP_SIDE = 8
"""The pyramid ends at the first level that is no larger than this."""
_CALMING_SHARE = 0.15
_SLOPE_REST, _SLOPE_OMEGA = 2.5, 1.9375
_SPREAD_REACH, _MAX_SPREAD_DENSITY = 1.3, 0.4
"""Up to this density, samples spread by this multiple of the distance between them."""
_GUIDE_KNEE = 9.0

_HIDDEN = Levels(0.79, 3.9, 3.5)
"""On scan lines, a sample that is this many edges behind the surface was seen through it."""
_LEAN = 5
"""On scan lines, a bond to a farther neighbour is weaker by up to this many quarter-octaves."""

_LINE_NOISES, _LINE_SLOPES = 5.0, 1.5
"""A line is reported at a jump of this many σ plus this many typical slopes."""
_CREASE_NOISES, _CREASE_SLOPES = 0.6, 0.27
"""The same for a crease. Here σ is divided by the distance between samples."""


def schedule(
    samples: NDArray[np.uint16],
    guide: NDArray[np.uint8] | None,
    effort: Effort,
    summary: Summary,
    steady: Steady,
    unit: float,
) -> PlateJob:
    """Plan a job whose results are the final slopes and depth. `unit` is the depth's quantisation step."""
    noise, slope = noise_and_slope(samples)
    noise, slope = steady.size("patch noise", noise, unit), steady.size("patch slope", slope, unit)
    density = summary.density
    if summary.sampling == "lines":
        preset = replace(presets.SCAN_LINES, one_sided=summary.kind != "height")
    else:
        preset = presets.choose(density, slope / noise, guided=guide is not None)

    top = 0
    while max(halved(samples.shape, top)) > _TOP_SIDE:
        top += 1
    *earlier, last = _passes(_Planner(preset, noise, slope, density, top), effort)
    passes = [*earlier, replace(last, bounds=extremes(samples))]

    bonds = None
    if guide is not None:
        bonds = [
            bond_codes(contrast, preset.guide_gain.at(level), _GUIDE_KNEE)
            for level, contrast in zip(range(top + 1), contrasts(guide), strict=False)
        ]
    return PlateJob(samples, passes, summary.background, bonds)


@dataclass(frozen=True)
class _Law:
    """How a field's bonds weaken with their strain. Strains are those at which a line is half on."""

    power: float
    rest: float
    omega: float

    @property
    def tables(self) -> tables.Tables:
        return tables.robust_tables(self.power, -self.rest)

    def steps(self, count: int, strain: float, opening: float, reported: float | None) -> list[Step]:
        """With a `reported` strain, the last step of each colour reads the lines at that strain."""
        half_on = tables.half_on(self.power, -self.rest)
        reads = [Step(tables.threshold(reported / half_on), action=Action.READ_LINES)] * 2 if reported else []
        return anneal(count - len(reads), strain / half_on, opening, self.omega, _CALMING_SHARE) + reads


@dataclass(frozen=True)
class _Planner:
    preset: Preset
    noise: float
    slope: float
    density: float
    top: int

    def passes(self, level: int, effort: Effort) -> Iterator[Pass]:
        work = _WORK[effort][min(level, len(_WORK[effort]) - 1)]
        spreads = self._spreads(level, most=work.opening_steps // 2)
        opening = self._depth(level, work.opening_steps - spreads, self.preset.opening.at(level), kept=False)
        yield replace(opening, steps=[*[SPREAD] * spreads, *opening.steps], seeded=spreads > 0)
        for number in range(work.rounds):
            kept = level == 0 and number == work.rounds - 1
            down = self._down(level, work.slope_steps, kept=kept)
            yield down
            yield replace(down, field=Data.ACROSS)
            yield self._depth(level, work.depth_steps, 1, kept=kept)

    def _density(self, level: int) -> float:
        return float(1 - (1 - self.density) ** 4**level)

    def _spreads(self, level: int, most: int) -> int:
        """Return how many steps spread a level's samples: an even number, or none if `most` are too few."""
        if level == self.top:
            return most
        density = self._density(level)
        count = 2 * int(np.ceil(_SPREAD_REACH / np.sqrt(density) / 2))
        return count if self.preset.spreads and density <= _MAX_SPREAD_DENSITY and count <= most else 0

    def _jump(self, noises: float, slopes: float) -> float:
        return noises * self.noise + slopes * self.slope

    def _bend(self, noises: float, slopes: float) -> float:
        return self._jump(noises * self.density**0.5, slopes) * (1 << SLOPE_FRACTION)

    def _edge(self, level: int) -> float:
        return self._jump(self.preset.edge_noises.at(level), self.preset.edge_slopes.at(level))

    def _depth(self, level: int, count: int, opening: float, *, kept: bool) -> Pass:
        preset, edge = self.preset, self._edge(level)
        law = _Law(preset.power, preset.rest, preset.omega)
        steps = law.steps(count, edge, opening, self._jump(_LINE_NOISES, _LINE_SLOPES) if kept else None)
        resistance = data_resistance(preset.data_weight.at(level) / self._density(level))
        plan = Pass(Data.SAMPLES, steps, law.tables, resistance, kept=kept, level=level)
        if not preset.one_sided:
            return replace(plan, isotropic=True)
        tolerance = Tolerance(below=_code(_HIDDEN.at(level) * edge), above=TOLERANCE.highest)
        return replace(plan, tolerance=tolerance, lean=0 if level else _LEAN)

    def _down(self, level: int, count: int, *, kept: bool) -> Pass:
        """Return a pass over the slope down the frame. The slope across has the same constants."""
        preset, law = self.preset, _Law(self.preset.slope_power, _SLOPE_REST, _SLOPE_OMEGA)
        crease = self._bend(preset.crease_noises.at(level), preset.crease_slopes.at(level))
        reported = self._bend(_CREASE_NOISES, _CREASE_SLOPES) if kept else None
        steps = law.steps(count, crease, preset.crease_opening.at(level), reported)
        resistance = data_resistance(preset.slope_weight.at(level))
        code = _code(preset.slope_tolerance.at(level) * self._edge(level) * (1 << SLOPE_FRACTION))
        return Pass(
            Data.DOWN, steps, law.tables, resistance, kept=kept, level=level, tolerance=Tolerance(code, code)
        )


@lru_cache(maxsize=8)
def _passes(planner: _Planner, effort: Effort) -> tuple[Pass, ...]:
    """A sequence holds the planner's figures, so its frames share their passes."""
    return tuple(each for level in range(planner.top, -1, -1) for each in planner.passes(level, effort))


def _code(distance: float) -> int:
    """Return the tolerance that is nearest to `distance`."""
    return int(np.clip(round(lattice.CODES * np.log2(distance)), TOLERANCE.lowest, TOLERANCE.highest))
