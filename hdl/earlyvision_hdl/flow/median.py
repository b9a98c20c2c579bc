"""The 3×3 median of u and of v, which clears away lone outliers."""

from collections.abc import Sequence

from amaranth import Module, Mux, Value

from ..engine.registers import Registers
from ..lib.pipeline import Pipeline
from ..raster.filter import Filter
from ..raster.neighbourhood import Neighbourhood
from ..spec.flow.registers import REGISTERS
from .pixels import LANES, RELAXED

_SORT_LATENCY = 2
_AGE = Neighbourhood.row_age + 3 * _SORT_LATENCY


def _sort(pipe: Pipeline, name: str, three: Sequence[Value]) -> list[Value]:
    """Return three values in rising order, `_SORT_LATENCY` later. Synthesis drops any that is unused."""
    a, b, c = (pipe.register(f"{name}_{n}", value) for n, value in enumerate(three))
    ab, bc, ac = (
        pipe.register(f"{name}_{x}_under_{y}", three[x] < three[y]) for x, y in ((0, 1), (1, 2), (0, 2))
    )
    ranks = {
        "least": Mux(ab & ac, a, Mux(bc, b, c)),
        "middle": Mux(ab == bc, b, Mux(ab == ac, c, a)),
        "greatest": Mux(bc & ac, c, Mux(ab, b, a)),
    }
    return [pipe.register(f"{name}_{rank}", value) for rank, value in ranks.items()]


class Median(Filter):
    """It passes the flow unchanged unless `mode` asks for the median.

    With each column sorted, the median of nine is the middle one of the greatest of the least, the middle of
    the middle ones, and the least of the greatest.
    """

    takes = gives = RELAXED
    top_fields = LANES
    lag = _AGE + 2

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe, fields = around.pipe, {}
        wanted = registers[REGISTERS.mode].median
        for lane, unchanged in around.later(LANES, _AGE).items():
            candidates = []
            for rank, value in enumerate(_sort(pipe, f"{lane}_column", around.column(lane))):
                row = around.row(f"{lane}_{rank}", value)
                candidates.append(_sort(pipe, f"{lane}_row_{rank}", row)[2 - rank])
            fields[lane] = Mux(wanted, _sort(pipe, lane, candidates)[1], unchanged)
        return fields
