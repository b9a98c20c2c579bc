"""The screen, which judges each sample by the eight around it before the lattice sees it."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from ..engine.registers import Registers
from ..lib.fixed import lookup, shape
from ..lib.pipeline import Pipeline
from ..raster.filter import Filter
from ..raster.neighbourhood import Neighbourhood
from ..raster.scanner import BOND_CODES
from ..raster.window import Window
from ..spec import lattice
from ..spec.raster import CUT
from ..spec.surface import formats
from ..spec.surface.registers import REGISTERS, Seeding
from .stage import PIXEL

_RELATION = data.StructLayout({"nearer": 1, "farther": 1})
"""How a neighbour's sample lies. Both flags are set if it agrees, and neither if either sample is missing."""

_Offset = tuple[int, int]
_AHEAD = {"east": (0, 1), "south_west": (1, -1), "south": (1, 0), "south_east": (1, 1)}
"""Each pixel compares itself with these neighbours, and has the other four comparisons from theirs."""
_SURVEY_AGE = 3

VERDICT = data.StructLayout({"sampled": 1, "trusted": 1, "void": 1})
"""What decides the state from which a pixel starts. A trusted sample is one that replaces its state."""


class Screen(Filter):
    """Gives each sample its doubt, seeds the states, and cuts the bonds of voids.

    The doubt is a table's entry for how many neighbours agree with the sample and how many are nearer, and
    for two flags. A sample is *lone* if some neighbour disagrees, and no run of agreeing samples passes
    through it from side to side or from top to bottom: so a spike or a 2×2 speckle is, but a wire is not. It
    is *mixed* if it lies between a nearer neighbour and a farther one in its row or its column.
    """

    takes = data.StructLayout({"state": shape(lattice.STATE), "sample": shape(lattice.STATE), **BOND_CODES})
    gives = PIXEL
    top_fields = ()
    notes = data.StructLayout(
        {"south_west": _RELATION, "south": _RELATION, "south_east": _RELATION, "near_sample": 1, "void": 1}
    )
    lag = 2 + _SURVEY_AGE + 1

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe, window, screening = around.pipe, around.window, registers[REGISTERS.screening]
        doubt, verdict, void = judge(m, pipe, window, registers, screening)
        north_cut, west_cut = pipe.delay_to("cuts", find_cuts(m, pipe, window, void), pipe.age(verdict))
        later = around.later(["state", "sample", "north", "west"], pipe.age(verdict))
        return {
            "state": seed(later["state"], later["sample"], verdict, screening),
            "sample": later["sample"],
            "sampled": verdict.sampled,
            "doubt": doubt,
            "north": Mux(north_cut, CUT, later["north"]),
            "west": Mux(west_cut, CUT, later["west"]),
        }


def judge(
    m: Module, pipe: Pipeline, window: Window, registers: Registers, screening: data.View
) -> tuple[Value, data.View, Signal]:
    """Return the doubt and the `VERDICT` of the window's centre, and an earlier flag that it is a void."""
    present = _presence(pipe, window)
    tolerance, coming = registers[REGISTERS.tolerance], window.at(0, 1).sample
    least = pipe.register("least", coming - tolerance, age=0)
    most = pipe.register("most", coming + tolerance, age=0)

    relations = _compare(m, pipe, window, present, least, most)
    agreeing, nearer, through, disputed, mixed = _survey(pipe, relations)
    lone = disputed & ~through
    doubts = pipe.read(registers.table(REGISTERS.doubts), Cat(agreeing, nearer))
    doubt = doubts.as_value().word_select(pipe.register("flags", Cat(lone, mixed)), formats.DOUBT.bits)

    own, void = window.at(0, 0), _find_void(m, pipe, window, present, screening.masking)
    adrift = pipe.delay("adrift", (own.state < least) | (own.state > most), _SURVEY_AGE)
    verdict = Cat(
        pipe.delay("sampled", present[0, 0], _SURVEY_AGE),
        adrift & through & ~mixed & (screening.seeding == Seeding.TRUSTED),
        pipe.delay_to("late_void", void, _SURVEY_AGE),
    )
    return doubt, VERDICT(pipe.register("verdict", verdict)), void


def seed(state: Value, sample: Value, verdict: data.View, screening: data.View) -> Value:
    """Return the state from which a pixel starts."""
    seeded = screening.seeding == Seeding.ALL
    even = Cat(0, state[1] | ~state[1:].any(), state[2:])  # 1 becomes 2, as 0 would be a void
    start = Mux(verdict.trusted | (seeded & verdict.sampled), sample | seeded, Mux(seeded, even, state))
    return Mux(verdict.void, 0, start)


def find_cuts(m: Module, pipe: Pipeline, window: Window, void: Value) -> Value:
    """Return whether a pixel's north bond and its west bond touch a void, given whether it is one."""
    m.d.comb += window.note.void.eq(void)
    to_north = pipe.wire("void_to_north", window.noted.void, pipe.age(void))
    to_west = pipe.register("void_to_west", void, age=pipe.age(void))
    return Cat(void | to_north, void | to_west)


def _presence(pipe: Pipeline, window: Window) -> dict[_Offset, Value]:
    """Return whether each place in the window's two lower rows holds a sample, and lies in the frame."""
    found = {}
    for down in (0, 1):
        found[down, 1] = window.at(down, 1).sample.any()
        for right in (0, -1):
            found[down, right] = pipe.register(f"present_{down}_{right + 1}", found[down, right + 1], age=0)
    # A bond below is judged by its lower end, as what lies above a frame's first row is left from the last.
    return {
        (down, right): flag
        & (window.at(down, max(right, 0)).west != CUT if right else 1)
        & (window.at(down, right).north != CUT if down else 1)
        for (down, right), flag in found.items()
    }


def _compare(
    m: Module, pipe: Pipeline, window: Window, present: dict[_Offset, Value], least: Value, most: Value
) -> dict[_Offset, data.View]:
    """Return the relation of each of the eight neighbours, two beats later."""
    relations = {}
    for name, (down, right) in _AHEAD.items():
        other, both = window.at(down, right).sample, present[0, 0] & present[down, right]
        found = pipe.register(name, Cat(both & (other >= least), both & (other <= most)))
        relations[down, right] = _RELATION(pipe.register(f"{name}_held", found))

        # The neighbour on the opposite side found the same from its end, this many pixels earlier.
        if down:
            m.d.comb += window.note[name].eq(found)
            earlier = pipe.wire(f"{name}_noted", window.noted[name].as_value(), 1 - right)
        else:
            earlier = pipe.wire("west", relations[down, right].as_value(), 1)
        theirs = _RELATION(pipe.delay_to(f"{name}_theirs", earlier, 2))
        relations[-down, -right] = _RELATION(Cat(theirs.farther, theirs.nearer))
    return relations


def _survey(pipe: Pipeline, relations: dict[_Offset, data.View]) -> Sequence[Signal]:
    """Return how many neighbours agree and are nearer, and three flags, a beat later."""
    agrees = {at: each.nearer & each.farther for at, each in relations.items()}
    nearer = {at: each.nearer & ~each.farther for at, each in relations.items()}
    farther = {at: each.farther & ~each.nearer for at, each in relations.items()}

    def on_both_sides(axis: int) -> Value:
        return Cat(
            Cat(flag for at, flag in agrees.items() if at[axis] == side).any() for side in (-1, 1)
        ).all()

    between = [nearer[down, right] & farther[-down, -right] for down, right in relations if not down * right]
    return [
        pipe.register("agreeing", _count(Cat(agrees.values()))),
        pipe.register("nearer", _count(Cat(nearer.values()))),
        pipe.register("through", on_both_sides(0) | on_both_sides(1)),
        pipe.register("disputed", Cat(*nearer.values(), *farther.values()).any()),
        pipe.register("mixed", Cat(between).any()),
    ]


def _count(flags: Value) -> Value:
    """Return how many of eight flags are set, up to 7."""
    ones = [number.bit_count() for number in range(16)]
    return (lookup(ones, flags[:4]) + lookup(ones, flags[4:]))[: formats.COUNT.bits] | flags.all().replicate(
        3
    )


def _find_void(
    m: Module, pipe: Pipeline, window: Window, present: dict[_Offset, Value], masking: Value
) -> Signal:
    """Return whether a pixel is a void or becomes one, a beat later."""
    own = window.at(0, 0)
    in_row = Cat(flag for (down, _), flag in present.items() if not down).any()
    m.d.comb += window.note.near_sample.eq(in_row)
    above = pipe.wire("sample_above", window.noted.near_sample, 0) & (own.north != CUT)
    return pipe.register("void", ~own.state.any() | (masking & ~Cat(above, *present.values()).any()))
