"""The 5×5 median of the disparities."""

from amaranth import Cat, Const, Module, Value
from amaranth.lib import data

from ..engine.registers import Registers
from ..raster.filter import Filter
from ..raster.neighbourhood import Neighbourhood
from ..raster.scanner import BOND_CODES
from ..raster.window5x5 import WINDOW_AGE, stack, stacked, window_5x5
from ..spec.stereo.formats import DISPARITY
from .occlusion import RESULT

FILLED = data.StructLayout({**RESULT.members, **BOND_CODES})
STACKED = data.StructLayout({**FILLED.members, **stacked("disparity", DISPARITY.bits)})

_BEATS_A_BIT = 3


class Stacker(Filter):
    """Gives each pixel the disparities above and below it, which the 5×5 window needs."""

    takes, gives = FILLED, STACKED
    top_fields = ("disparity",)
    lag = Neighbourhood.column_age + 2

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        return stack(around, "disparity", around.column_age)


class Median(Filter):
    """Each bit of the median, from the top, is the majority's. A value that is outvoted keeps its vote."""

    takes, gives = STACKED, FILLED
    top_fields = ("disparity_above",)
    lag = WINDOW_AGE + _BEATS_A_BIT * DISPARITY.bits + 2

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe, values = around.pipe, [value for row in window_5x5(around, "disparity") for value in row]
        votes = outvoted = Const(0, len(values))
        median = Const(0, 0)
        for turn, bit in enumerate(reversed(range(DISPARITY.bits))):
            own = pipe.delay(f"bit_{bit}", Cat(value[bit] for value in values), _BEATS_A_BIT * turn)
            votes = pipe.register(f"votes_{bit}", votes & outvoted | own & ~outvoted)
            majority = pipe.count_ones(f"ayes_{bit}", votes) > len(values) // 2
            votes = pipe.delay(f"cast_{bit}", votes, _BEATS_A_BIT - 1)
            outvoted = pipe.delay(f"outvoted_{bit}", outvoted, _BEATS_A_BIT) | votes ^ majority.replicate(
                len(votes)
            )
            median = Cat(majority, pipe.delay(f"median_{bit}", median, _BEATS_A_BIT))
        return {"disparity": median}
