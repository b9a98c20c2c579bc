"""Makes a field's samples, from measurements or from the slopes of the depth."""

from amaranth import Module, Mux, Value, signed
from amaranth.lib import data

from ..engine.registers import Registers
from ..lib.fixed import saturate, shape
from ..raster.filter import Filter
from ..raster.neighbourhood import Neighbourhood
from ..raster.scanner import BOND_CODES
from ..spec import lattice
from ..spec.lattice import STATE
from ..spec.plate import formats
from ..spec.plate.registers import REGISTERS, Data
from ..spec.raster import CUT

LINES_BITS = lattice.BONDS * lattice.LINE.bits
SLOPE = signed(STATE.bits - formats.SLOPE_FRACTION + 1)

_CARRIED = {
    "state": shape(STATE),
    "lines": LINES_BITS,  # west, north, south and east from the low end
    "north_slope": SLOPE,  # by which the state should rise along the bond towards this pixel
    "west_slope": SLOPE,
    "place": formats.HASH_BITS - 2,  # in raster order
    **BOND_CODES,
}
GIVEN = data.StructLayout({**_CARRIED, "datum": shape(STATE)})
SAMPLED = data.StructLayout({**_CARRIED, "sample": shape(STATE), "sampled": 1})

_AGE = Neighbourhood.row_age + 2


class Sampler(Filter):
    """The word from the data channel is `datum`, and `mode` says what to make of it."""

    takes, gives = GIVEN, SAMPLED
    top_fields = ("datum",)
    lag = _AGE + 2

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe, mode = around.pipe, registers[REGISTERS.mode]
        measured, down = mode.data == Data.SAMPLES, mode.data == Data.DOWN
        above, middle, _ = around.column("datum")
        before, own, _ = around.row("datum", middle)
        rise = pipe.register("rise", own - Mux(down, pipe.delay_to("above", above, pipe.age(own)), before))
        slope = pipe.register("slope", rise.shift_left(formats.SLOPE_FRACTION) + formats.FLAT)

        late = around.later(["state", "datum", *BOND_CODES], _AGE)
        sampled = Mux(measured, late["datum"].any(), Mux(down, late["north"], late["west"]) != CUT)
        return {
            "sample": Mux(measured, late["datum"], saturate(slope, STATE)),
            "sampled": sampled,
            "state": Mux(mode.seeded, Mux(sampled, late["datum"] | 1, late["state"] & ~1), late["state"]),
            **{side: late[side] for side in BOND_CODES},
        }
