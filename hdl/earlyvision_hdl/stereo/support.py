"""The support check: a match is trusted only if enough of its neighbours agree with it."""

from amaranth import Cat, Module, Value
from amaranth.lib import data

from ..engine.registers import Registers
from ..lib.multiplier import Multiplier
from ..raster.filter import Filter
from ..raster.neighbourhood import Neighbourhood
from ..raster.scanner import BOND_CODES
from ..spec.stereo import formats
from ..spec.stereo.registers import REGISTERS
from .uniqueness import CHECKED


class Support(Filter):
    """Its window is symmetric, so the rows may go by from right to left."""

    takes = gives = data.StructLayout({**CHECKED.members, **BOND_CODES})
    pitch_register = REGISTERS.cell_pitch
    reach, _across = formats.SUPPORT_REACH
    top_fields = ("disparity", "trusted", "north")
    lag = Neighbourhood.column_age + _across + 4 + Multiplier.latency + 2

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe, support = around.pipe, registers[REGISTERS.support]
        disparities, trusted, inside = (
            [
                tap
                for row, value in enumerate(around.padded_column(field))
                for tap in around.padded_row(f"{field or 'inside'}_row_{row}", value, self._across)
            ]
            for field in ("disparity", "trusted", None)
        )
        centre, least = len(inside) // 2, pipe.register("least", -support.tolerance)
        gaps = [pipe.register(f"gap_{n}", each - disparities[centre]) for n, each in enumerate(disparities)]
        near = Cat((gap >= least) & (gap <= support.tolerance) for gap in gaps)
        agreeing = pipe.register("agrees", near & pipe.register("matched", Cat(trusted)))
        count = pipe.count_ones("agreeing", agreeing)
        needed = pipe.multiply("needed", pipe.count_ones("present", Cat(inside)), support.share)
        own = pipe.delay_to("own", trusted[centre], pipe.age(count))
        return {"trusted": pipe.register("supported", own & (count << formats.SHARE.bits >= needed))}
