"""What the search compares: the directions in which the grey level rises and falls at a pixel."""

from amaranth import Cat, Module, Value
from amaranth.lib import data

from ...engine.registers import Registers
from ...lib.fixed import shape
from ...raster.filter import Filter
from ...raster.neighbourhood import Neighbourhood
from ...raster.scanner import BOND_CODES
from ...spec.flow import formats, search
from ...spec.flow.registers import REGISTERS


class Features(Filter):
    """Gives two bits for each direction. They do not depend on brightness, and hardly on contrast."""

    takes = data.StructLayout({"grey": shape(formats.GREY), **BOND_CODES})
    gives = data.StructLayout({"features": shape(search.FEATURES)})
    top_fields = ("grey",)
    lag = Neighbourhood.row_age + 3

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe, threshold, bits = around.pipe, registers[REGISTERS.probing].threshold, []
        greys = [around.row(f"row_{number}", row) for number, row in enumerate(around.column("grey"))]
        for number, (down, right) in enumerate(search.DIRECTIONS):
            change = pipe.register(
                f"change_{number}", greys[1 + down][1 + right] - greys[1 - down][1 - right]
            )
            bits += [change > threshold, (change + threshold)[-1]]
        return {"features": Cat(bits)}
