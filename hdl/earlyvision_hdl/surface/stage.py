"""One step of the surface lattice, made as a frame streams by."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data

from ..lattice.line_processor import LineProcessor, add_line_processor
from ..lattice.phase_schedule import PhaseSchedule, shifts_by
from ..lattice.relaxation import RELAXATION_LATENCY, add_relaxation, guide_bias, is_joined
from ..lib.fixed import narrow, shape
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
        **BOND_CODES,
    }
)

_BOND = data.StructLayout({"around": SURROUNDINGS, "code": shape(BOND), "touches_sample": 1})

_LEAVING_BEAT = 1 + StrainCell.latency + LineProcessor.latency + RELAXATION_LATENCY


class Stage(Scanner):
    """Updates the pixels of one colour, by the step in its own register. The others pass unchanged."""

    takes = gives = PIXEL
    clocks = PhaseSchedule.clocks
    lag = 1 + shifts_by(_LEAVING_BEAT)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        window, registers = self._scan(m, ["state", "sampled"])
        step = registers.element(REGISTERS.steps, self.number)
        coupling = registers[REGISTERS.coupling]
        phases = PhaseSchedule(m, self.i, window, step.colour)
        beats = phases.beats
        bond = beats.register("bond", _choose_bond(m, phases, step))

        m.submodules.strain = cell = StrainCell()
        m.d.comb += [
            cell.advance.eq(beats.advance),
            cell.eta_shift.eq(coupling.eta_shift),
            cell.i.eq(bond.around),
        ]
        delta = beats.enter(cell.delta, beats.age(bond) + cell.delta_latency)
        strain = beats.enter(cell.strain, beats.age(bond) + cell.latency)

        bias = guide_bias(bond.code) - Mux(bond.touches_sample, coupling.sample_bias, 0)
        line, resistance = add_line_processor(
            m,
            beats,
            self.next_registers,
            step.threshold,
            strain,
            narrow(bias, shape(lattice.BIAS)),
            bond.around.joined,
        )

        leaving, moved = add_relaxation(m, phases, step, resistance, delta, coupling.data_resistance)
        state = Mux(step.action == Action.READ_LINES, phases.gather_lines(line, _LEAVING_BEAT), moved)
        phases.emit(self.o, leaving, _LEAVING_BEAT, state=state)
        return m


def _choose_bond(m: Module, phases: PhaseSchedule, step: data.View) -> data.View:
    """Return the bond whose beat it is, with what lies around it in the window."""
    window, chosen = phases.window, phases.beats.enter(Signal(_BOND, name="chosen"))
    for bond in phases.bonds():
        near, far = (window.at(*end) for end in bond.ends)
        code, around = bond.code(window), chosen.around
        m.d.comb += [
            chosen.code.eq(code),
            chosen.touches_sample.eq(near.sampled | far.sampled),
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
