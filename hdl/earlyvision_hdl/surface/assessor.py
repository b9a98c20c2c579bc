"""The assessor, which gives each pixel of the finished surface its confidence."""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data

from ..engine.registers import Registers
from ..lattice.line_processor import logarithm
from ..lib.fixed import lookup, magnitude, saturate, shape
from ..lib.pipeline import Pipeline
from ..raster.filter import Filter
from ..raster.neighbourhood import Neighbourhood
from ..raster.scanner import BOND_CODES
from ..raster.window import Window
from ..spec import lattice
from ..spec.raster import CUT
from ..spec.surface import formats
from ..spec.surface.registers import REGISTERS

_RISE_BITS = (lattice.CODES * lattice.STRAIN.bits - 1).bit_length() - formats.LOG_DROPPED_BITS
_AGE = 7


class Assessor(Filter):
    """The error of a depth grows with the steepest of its bonds, with its range, and away from samples.

    So the confidence is a table's credit for the range, less the logarithm of that rise. It saturates, and
    then loses a penalty. It is 0 in a void, and at least 1 elsewhere.
    """

    takes = data.StructLayout({"state": shape(lattice.STATE), "sampled": 1, **BOND_CODES})
    gives = data.StructLayout({"state": shape(lattice.STATE), "confidence": shape(formats.CONFIDENCE)})
    top_fields = ()
    notes = data.StructLayout({"rise": _RISE_BITS, "gap": shape(formats.GAP)})
    lag = 2 + _AGE

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        return {"confidence": assess(m, around.pipe, around.window, registers)}


def assess(m: Module, pipe: Pipeline, window: Window, registers: Registers) -> Value:
    """Return the confidence of the window's centre."""
    own, right, below = window.at(0, 0), window.at(0, 1), window.at(1, 0)

    # A pixel's west and north bonds are the east and south bonds of earlier ones.
    east = _rise(pipe, "east", own.state, right.state, right.west != CUT)
    south = _rise(pipe, "south", own.state, below.state, below.north != CUT)
    m.d.comb += window.note.rise.eq(south)
    north = pipe.wire("north", window.noted.rise, pipe.age(south))
    west = pipe.register("west", east, age=pipe.age(east))
    across, down = _greater(pipe, "across", east, west), _greater(pipe, "down", south, north)
    steepest = _greater(pipe, "steepest", across, down)

    penalties = registers[REGISTERS.penalties]
    gap = pipe.delay_to("late_gap", _gap(m, pipe, window), _AGE - 2)
    squared = lookup([each * each for each in range(formats.GAP.highest + 1)], gap)
    penalty = pipe.register(
        "penalty", Mux(gap.any(), penalties.unsampled, 0) + (squared >> penalties.gap_shift)
    )

    high_byte = own.state >> formats.RANGE_DROPPED_BITS
    range_ = logarithm(pipe, high_byte)[formats.LOG_DROPPED_BITS :][: (formats.RANGES - 1).bit_length()]
    credit = pipe.read(registers.table(REGISTERS.credits), pipe.delay_to("range", range_, _AGE - 3))

    shaped = pipe.register("shaped", credit - formats.CONFIDENCE_PER_RISE * steepest)
    left = pipe.register("left", saturate(shaped, formats.CONFIDENCE) - penalty)
    solid = pipe.delay("solid", own.state.any(), _AGE)
    return Mux(solid, Mux(left[-1] | ~left.any(), 1, left[: formats.CONFIDENCE.bits]), 0)


def _gap(m: Module, pipe: Pipeline, window: Window) -> Signal:
    """Return how many bonds away the nearest known sample is, a beat later.

    Those of the rows below, and of the columns to the right, are known only if they are neighbours.
    """
    own, right, below = window.at(0, 0), window.at(0, 1), window.at(1, 0)
    gap, far = Signal(shape(formats.GAP), name="gap", reset_less=True), formats.GAP.highest
    north, west = Mux(own.north == CUT, far, window.noted.gap), Mux(own.west == CUT, far, gap)
    further = lookup([*range(1, far + 1), far], Mux(north < west, north, west))
    beside = (right.sampled & (right.west != CUT)) | (below.sampled & (below.north != CUT))
    m.d.comb += window.note.gap.eq(Mux(own.sampled, 0, Mux(beside, 1, further)))
    pipe.load(gap, window.note.gap)
    return pipe.enter(gap, 1)


def _rise(pipe: Pipeline, name: str, own: Value, other: Value, joined: Value) -> Value:
    """Return the logarithm of the difference along a bond, three beats later."""
    difference = pipe.register(f"{name}_difference", Mux(joined, other - own, 0))
    return logarithm(pipe, magnitude(difference))[formats.LOG_DROPPED_BITS :]


def _greater(pipe: Pipeline, name: str, a: Value, b: Value) -> Signal:
    return pipe.register(name, Mux(a > b, a, b))
