"""One step of the surface lattice, made as a frame streams by."""

from functools import partial

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data

from ..engine.registers import Registers
from ..lattice.line_processor import LineProcessor, add_line_processor, logarithm
from ..lattice.phase_schedule import PhaseSchedule, shifts_by
from ..lattice.relaxation import RELAXATION_LATENCY, add_relaxation, guide_bias, is_joined
from ..lib.fixed import magnitude, narrow, saturate, shape
from ..raster.scanner import BOND_CODES, Scanner
from ..spec import lattice
from ..spec.raster import BOND, CUT
from ..spec.steps import Action
from ..spec.surface import formats
from ..spec.surface.registers import REGISTERS
from .strain import SURROUNDINGS, StrainCell

PIXEL = data.StructLayout(
    {
        "state": shape(lattice.STATE),
        "sample": shape(lattice.STATE),
        "sampled": 1,  # the sample is not 0
        "doubt": shape(formats.DOUBT),
        **BOND_CODES,
    }
)

_BOND = data.StructLayout({"around": SURROUNDINGS, "code": shape(BOND), "touches_sample": 1, "vertical": 1})

_RESISTANCE_BEAT = 1 + StrainCell.latency + LineProcessor.latency
LEAVING_BEAT = _RESISTANCE_BEAT + RELAXATION_LATENCY


class Stage(Scanner):
    """Updates the pixels of one colour, by the step in its own register. The others pass unchanged."""

    takes = gives = PIXEL
    clocks = PhaseSchedule.clocks
    lag = 1 + shifts_by(LEAVING_BEAT)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        window, registers = self._scan(m, ["state", "sampled"])
        step = registers.element(REGISTERS.steps, self.number)
        phases = PhaseSchedule(m, self.i, window, step.colour)
        leaving, state = self._update(m, phases, registers, step, window.at(0, 0).doubt)
        phases.emit(self.o, leaving, LEAVING_BEAT, state=state)
        return m

    def _update(
        self, m: Module, phases: PhaseSchedule, registers: Registers, step: data.View, doubt: Value
    ) -> tuple[data.View, Value]:
        """Return a pixel, and its new state if it is a neuron, on `LEAVING_BEAT`."""
        beats, coupling = phases.beats, registers[REGISTERS.coupling]
        bond = beats.register("bond", _choose_bond(m, phases, step))

        m.submodules.strain = cell = StrainCell()
        m.d.comb += [
            cell.advance.eq(beats.advance),
            cell.eta.eq(coupling.eta),
            cell.i.eq(bond.around),
        ]
        delta = beats.enter(cell.delta, beats.age(bond) + cell.delta_latency)
        strain = beats.enter(cell.strain, beats.age(bond) + cell.latency)

        bias = guide_bias(bond.code) - Mux(bond.touches_sample, coupling.sample_bias, 0)
        # The threshold is first needed two beats after the strain, once its logarithm is known.
        offsets, age = registers[REGISTERS.offsets], beats.age(strain)
        vertical = beats.delay_to("vertical", bond.vertical, age)
        nearer = beats.delay_to("nearer", ~delta[-1], age)
        offset = beats.register("offset", Mux(vertical, offsets.vertical, 0) + Mux(nearer, offsets.nearer, 0))
        threshold = beats.register("threshold", saturate(step.threshold + offset, lattice.THRESHOLD))
        line, resistance = add_line_processor(
            m,
            beats,
            self.next_registers,
            threshold,
            strain,
            narrow(bias, shape(lattice.BIAS)),
            bond.around.joined,
        )

        data_resistance = partial(self._data_resistance, phases, registers, doubt)
        leaving, moved = add_relaxation(m, phases, step, resistance, delta, data_resistance)
        moved |= leaving.state.any() & ~moved.any()  # only a void is 0
        return leaving, Mux(step.action == Action.READ_LINES, phases.gather_lines(line, LEAVING_BEAT), moved)

    def _data_resistance(
        self, phases: PhaseSchedule, registers: Registers, doubt: Value, delta: Value
    ) -> Value:
        """Return the step's data resistance, plus the screen's doubt and the outlier neuron's release."""
        pipe = phases.pixels
        misfit = logarithm(pipe, magnitude(delta))[formats.MISFIT_DROPPED_BITS :]
        age = max(pipe.age(misfit), pipe.age(doubt))
        entry = Cat(pipe.delay_to("misfit", misfit, age), pipe.delay_to("behind", delta[-1], age))
        release = pipe.read(registers.table(REGISTERS.releases), entry)
        doubt = pipe.delay_to("doubt", doubt, age)
        base = registers.element(REGISTERS.data_resistances, self.number)
        total = pipe.register("released", pipe.register("doubted", base + guide_bias(doubt)) + release)
        return phases.keep_until(
            "data_resistance", saturate(total, lattice.DATA_RESISTANCE), _RESISTANCE_BEAT
        )


def _choose_bond(m: Module, phases: PhaseSchedule, step: data.View) -> data.View:
    """Return the bond whose beat it is, with what lies around it in the window."""
    window, chosen = phases.window, phases.beats.enter(Signal(_BOND, name="chosen"))
    for bond in phases.bonds():
        near, far = (window.at(*end) for end in bond.ends)
        code, around = bond.code(window), chosen.around
        m.d.comb += [
            chosen.code.eq(code),
            chosen.touches_sample.eq(near.sampled | far.sampled),
            chosen.vertical.eq(bond.down != 0),
            around.own.eq(near.state),
            around.neighbour.eq(far.state),
            around.joined.eq(is_joined(code, near, far, step)),
        ]
        # The centre is an end of every bond. Taking it first makes the multiplexers smallest.
        y, x = abs(bond.right), abs(bond.down)
        for n, end in enumerate(sorted(bond.ends, key=any)):
            for flank, side in ((around.after, 1), (around.before, -1)):
                state = window.at(end[0] + side * y, end[1] + side * x).state
                m.d.comb += flank[n].eq(state[formats.SLOPE_DROPPED_BITS :])
        across = [window.at(*at)["west" if bond.down else "north"] for at in ((0, 0), (y, x))]
        m.d.comb += around.flanked.eq((across[0] != CUT) & (across[1] != CUT))
    return chosen
