"""One step of the flow lattice, made as a frame streams by."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data

from ..lattice.line_processor import LineProcessor
from ..lattice.phase_schedule import PhaseSchedule, shifts_by
from ..lib.fixed import copy_fields, saturate, shape
from ..raster.scanner import Scanner
from ..spec import lattice
from ..spec.flow import formats
from ..spec.flow.registers import REGISTERS
from ..spec.raster import BOND, CUT
from ..spec.steps import Action
from .neuron import DELTAS, NeuronCell
from .pixels import CONSTRAINED, LANES, VECTOR

_BOND = data.StructLayout({"own": VECTOR, "neighbour": VECTOR, "code": shape(BOND), "joined": 1})

_BOND_BEAT = 1
_STRAIN_BEAT = _BOND_BEAT + 4
_RESISTANCE_BEAT = _STRAIN_BEAT + LineProcessor.latency
_DELTA_BEAT = _RESISTANCE_BEAT + NeuronCell.delta_lag
_TERMS_BEAT = _RESISTANCE_BEAT + NeuronCell.terms_lag
_MOVE_BEAT = _RESISTANCE_BEAT + NeuronCell.latency
_LEAVING_BEAT = _MOVE_BEAT + 1


class Stage(Scanner):
    """Updates the pixels of one colour, by the step in its own register. The others pass unchanged.

    u and v share each bond's line processor, whose strain is |Δu| + |Δv|.
    """

    takes = gives = CONSTRAINED
    clocks = PhaseSchedule.clocks
    lag = 1 + shifts_by(_LEAVING_BEAT)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        window, registers = self._scan(m, LANES)
        m.submodules.line = line = LineProcessor()
        m.submodules.neuron = neuron = NeuronCell()
        step = registers.element(REGISTERS.steps, self.number)
        phases = PhaseSchedule(m, self.i, step.colour)
        beats, pixels = phases.beats, phases.pixels
        for cell in (line, neuron):
            m.d.comb += [
                cell.advance.eq(phases.advance),
                cell.registers.payload.eq(self.next_registers.payload),
                cell.registers.valid.eq(self.next_registers.valid),
            ]

        chosen = Signal(_BOND)
        for each in phases.bonds():
            own, neighbour = (window.at(*end) for end in each.ends)
            m.d.comb += [
                *copy_fields(chosen.own, own),
                *copy_fields(chosen.neighbour, neighbour),
                chosen.code.eq(each.code(window)),
                chosen.joined.eq(each.code(window) != CUT),
            ]
        bond = beats.register("bond", chosen)

        deltas = Signal(DELTAS, reset_less=True)
        for lane in LANES:
            beats.load(deltas[lane], Mux(bond.joined, bond.neighbour[lane] - bond.own[lane], 0))
        across, down = (beats.register(f"{lane}_size", abs(deltas[lane])[:-1]) for lane in LANES)
        biases = registers.table(REGISTERS.biases)
        m.d.comb += [
            biases.addr.eq(beats.delay("code", bond.code, _STRAIN_BEAT + line.bias_lag - _BOND_BEAT - 1)),
            biases.en.eq(phases.advance),
            line.threshold.eq(step.threshold),
            line.strain.eq(
                beats.register("strain", saturate(beats.register("sizes", across + down), lattice.STRAIN))
            ),
            line.bias.eq(biases.data),
            line.joined.eq(beats.delay("joined", bond.joined, _STRAIN_BEAT + line.joined_lag - _BOND_BEAT)),
        ]

        assert _TERMS_BEAT % 2, "the terms must hold for both beats of one pixel"
        waiting = pixels.delay("waiting", window.at(0, 0), shifts_by(_TERMS_BEAT))
        m.d.comb += [
            neuron.omega.eq(step.omega),
            neuron.first.eq(beats.register("first", phases.on_beat(_RESISTANCE_BEAT - 1))),
            neuron.resistance.eq(line.resistance),
            neuron.deltas.eq(beats.delay("late_deltas", deltas, _DELTA_BEAT - _BOND_BEAT - 1)),
            *copy_fields(neuron.terms, waiting),
        ]

        leaving = pixels.delay("leaving", waiting, shifts_by(_LEAVING_BEAT) - shifts_by(_TERMS_BEAT))
        u, v = (
            beats.register(f"moved_{lane}", saturate(leaving[lane] + neuron.moves[lane], formats.FLOW))
            for lane in LANES
        )
        lines = phases.gather_lines(line.line, _RESISTANCE_BEAT, _LEAVING_BEAT)
        phases.emit(self.o, leaving, _LEAVING_BEAT, u=Mux(step.action == Action.READ_LINES, lines, u), v=v)
        return m
