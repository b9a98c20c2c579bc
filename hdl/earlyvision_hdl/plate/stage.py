"""One step of the plate lattice, made as a frame streams by."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data

from ..lattice.line_processor import LineProcessor, add_line_processor
from ..lattice.neuron import DELTA
from ..lattice.phase_schedule import PhaseSchedule, shifts_by
from ..lattice.relaxation import RELAXATION_LATENCY, add_relaxation, guide_bias, is_joined
from ..lib.fixed import saturate, shape
from ..raster.scanner import Scanner
from ..spec import lattice
from ..spec.formats import Format
from ..spec.lattice import STATE
from ..spec.plate import formats
from ..spec.plate.registers import REGISTERS
from ..spec.raster import BOND, CUT
from .hash_rng import draw
from .sampler import SAMPLED, SLOPE

_SIDES = [(0, -1), (-1, 0), (1, 0), (0, 1)]
_BOND = data.StructLayout(
    {
        "own": shape(STATE),
        "neighbour": shape(STATE),
        "slope": SLOPE,
        "onward": 1,  # the neighbour is south or east, and so should be higher by the slope
        "beside": data.ArrayLayout(lattice.LINE.bits, 2),
        "number": formats.HASH_BITS,
        "code": shape(BOND),
        "joined": 1,
    }
)

_STRAIN_BEAT, _SWITCHING_LATENCY = 5, 2
_LEAVING_BEAT = _STRAIN_BEAT + LineProcessor.latency + _SWITCHING_LATENCY + RELAXATION_LATENCY


class Stage(Scanner):
    """The surface's step, applied to each difference less its expected slope.

    Line processors persist from step to step, support their neighbours along an edge, and may be binary. A
    pixel keeps the four on its own bonds. Those that continue a line belong to pixels of the other colour,
    and so come from the step before. A stage whose ω is 0 changes nothing.
    """

    takes = gives = SAMPLED
    clocks = PhaseSchedule.clocks
    lag = 1 + shifts_by(_LEAVING_BEAT)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        window, registers = self._scan(m, ["state", "lines"])
        step = registers.element(REGISTERS.steps, self.number)
        key = registers.element(REGISTERS.keys, self.number)
        coupling = registers[REGISTERS.coupling]
        phases = PhaseSchedule(m, self.i, window, step.colour)
        beats = phases.beats
        bond = beats.register("bond", _choose_bond(m, phases, step))

        def bond_with(value: Value, field: str) -> Value:
            """Return a field of the bond, delayed to the age of `value`."""
            age = beats.age(value)
            return beats.delay_to(f"{field}_on_{age}", bond[field], age)

        # The strain is the rise along the bond, less the slope that is expected there.
        rise = beats.register("rise", bond.neighbour - bond.own)
        wide = beats.register(
            "wide", rise - beats.register("expected", Mux(bond.onward, bond.slope, -bond.slope))
        )
        delta = Mux(bond_with(wide, "joined"), saturate(wide, Format(DELTA.width, signed=True)), 0)
        delta = beats.register("delta", delta)
        strain = beats.register("strain", saturate(abs(delta), lattice.STRAIN))

        # The guide and the line processors on either side make a line more likely.
        beside = beats.register("beside", bond.beside[0] + bond.beside[1])
        support = beats.multiply("support", beside, coupling.continuity)
        bias = guide_bias(bond_with(support, "code")) + support[formats.CONTINUITY_DROPPED_BITS :]
        bias = saturate(beats.register("wide_bias", bias), Format(6))
        line, resistance = add_line_processor(
            m, beats, self.next_registers, step.threshold, strain, bias, bond.joined
        )

        # A binary line processor is on with the probability V.
        drawn = beats.delay_to("drawn", draw(beats, bond.number, key), beats.age(line))
        on = beats.register("on", drawn < line)
        resistance, line = beats.register("analog_r", resistance), beats.register("analog_v", line)
        binary = coupling.binary & bond_with(on, "joined")
        resistance = beats.register("r", Mux(binary, Mux(on, formats.BROKEN, 0), resistance))
        line = beats.register("v", Mux(binary, Mux(on, lattice.LINE_FULL, 0), line))

        leaving, moved = add_relaxation(
            m, phases, step, resistance, delta, lambda _: coupling.data_resistance
        )
        lines = Mux(step.omega.any(), phases.gather_lines(line, _LEAVING_BEAT), leaving.lines)
        phases.emit(self.o, leaving, _LEAVING_BEAT, state=moved, lines=lines)
        return m


def _choose_bond(m: Module, phases: PhaseSchedule, step: data.View) -> data.View:
    """Return the bond whose beat it is, with what lies around it in the window."""
    window, chosen = phases.window, phases.beats.enter(Signal(_BOND, name="chosen"))
    for bond in phases.bonds():
        near, far = (window.at(*end) for end in bond.ends)
        side, code = _SIDES.index((bond.down, bond.right)), bond.code(window)
        m.d.comb += [
            chosen.own.eq(near.state),
            chosen.neighbour.eq(far.state),
            chosen.slope.eq(window.at(*max(bond.ends))["north_slope" if bond.down else "west_slope"]),
            chosen.onward.eq(bond.down + bond.right > 0),
            chosen.number.eq(Cat(Const(side, 2), near.place)),
            chosen.code.eq(code),
            chosen.joined.eq(is_joined(code, near, far, step)),
        ]
        y, x = abs(bond.right), abs(bond.down)
        for n, way in enumerate((-1, 1)):
            flank = (bond.own[0] + way * y, bond.own[1] + way * x)
            exists = window.at(*max(flank, bond.own))["north" if y else "west"] != CUT
            m.d.comb += chosen.beside[n].eq(
                Mux(exists, window.at(*flank).lines.word_select(side, lattice.LINE.bits), 0)
            )
    return chosen
