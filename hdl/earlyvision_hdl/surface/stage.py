"""One step of the surface lattice, made as a frame streams by."""

from amaranth import Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data

from ..lattice.line_processor import LineProcessor
from ..lattice.neuron import NeuronCell
from ..lattice.phase_schedule import PhaseSchedule, shifts_by
from ..lib.fixed import lookup, narrow, saturate, shape
from ..raster.scanner import BOND_CODES, Scanner
from ..raster.window import Window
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

_STRAIN_BEAT = 1 + StrainCell.latency
_RESISTANCE_BEAT = _STRAIN_BEAT + LineProcessor.latency
_DELTA_BEAT = _RESISTANCE_BEAT + NeuronCell.delta_lag
_LEAVING_BEAT = _RESISTANCE_BEAT + NeuronCell.latency + 1


class Stage(Scanner):
    """Updates the pixels of one colour, by the step in its own register. The others pass unchanged."""

    takes = gives = PIXEL
    clocks = PhaseSchedule.clocks
    lag = 1 + shifts_by(_LEAVING_BEAT)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        window, registers = self._scan(m, ["state", "sampled"])
        m.submodules.strain = strain = StrainCell()
        m.submodules.line = line = LineProcessor()
        m.submodules.neuron = neuron = NeuronCell()

        step = registers.element(REGISTERS.steps, self.number)
        coupling = registers[REGISTERS.coupling]
        spreading = step.action == Action.SPREAD
        phases = PhaseSchedule(m, self.i, step.colour)
        beats, pixels = phases.beats, phases.pixels
        m.d.comb += [
            *(cell.advance.eq(phases.advance) for cell in (strain, line, neuron)),
            line.registers.payload.eq(self.next_registers.payload),
            line.registers.valid.eq(self.next_registers.valid),
            strain.eta_shift.eq(coupling.eta_shift),
            line.threshold.eq(step.threshold),
            neuron.omega.eq(step.omega),
        ]

        bond = beats.register("bond", _choose_bond(m, window, phases, spreading))
        guide_bias = lookup([lattice.BIAS_PER_CODE * code for code in range(CUT + 1)], bond.code)
        bias = narrow(guide_bias - Mux(bond.touches_sample, coupling.sample_bias, 0), shape(lattice.BIAS))
        m.d.comb += [
            strain.i.eq(bond.around),
            line.strain.eq(strain.strain),
            line.bias.eq(beats.delay("bias", bias, StrainCell.latency + line.bias_lag)),
            line.joined.eq(beats.delay("joined", bond.around.joined, StrainCell.latency + line.joined_lag)),
        ]

        centre = window.at(0, 0)
        anchored = centre.sampled & ~spreading
        data_delta = pixels.register("data_difference", Mux(anchored, centre.sample - centre.state, 0))
        anchored = pixels.delay("anchored", anchored, shifts_by(_RESISTANCE_BEAT))
        m.d.comb += [
            neuron.first.eq(beats.register("first", phases.on_beat(_RESISTANCE_BEAT - 1))),
            neuron.resistance.eq(line.resistance),
            neuron.data_resistance.eq(Mux(anchored, coupling.data_resistance, lattice.OPEN)),
            neuron.delta.eq(beats.delay("delta", strain.delta, _DELTA_BEAT - 1 - strain.delta_latency)),
            neuron.data_delta.eq(pixels.delay("data_delta", data_delta, shifts_by(_DELTA_BEAT) - 1)),
        ]

        leaving = pixels.delay("leaving", centre, shifts_by(_LEAVING_BEAT))
        moved = saturate(leaving.state + neuron.move, lattice.STATE) | (spreading & neuron.connected)
        lines = phases.gather_lines(line.line, _RESISTANCE_BEAT, _LEAVING_BEAT)
        state = Mux(step.action == Action.READ_LINES, lines, beats.register("moved", moved))
        phases.emit(self.o, leaving, _LEAVING_BEAT, state=state)
        return m


def _choose_bond(m: Module, window: Window, phases: PhaseSchedule, spreading: Value) -> data.View:
    chosen = Signal(_BOND)
    for bond in phases.bonds():
        near, far = (window.at(*end) for end in bond.ends)
        code, around = bond.code(window), chosen.around
        m.d.comb += [
            chosen.code.eq(code),
            chosen.touches_sample.eq(near.sampled | far.sampled),
            around.own.eq(near.state),
            around.neighbour.eq(far.state),
            around.joined.eq((code != CUT) & (~spreading | (far.state[0] & ~near.state[0]))),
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
