"""One step of the flow lattice, made as a frame streams by."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data

from ..lattice.line_processor import LineProcessor, add_line_processor
from ..lattice.phase_schedule import PhaseSchedule, shifts_by
from ..lib.fixed import copy_fields, saturate, shape
from ..raster.scanner import Scanner
from ..spec import lattice
from ..spec.flow import formats
from ..spec.flow.registers import REGISTERS
from ..spec.raster import BOND, CUT
from .neuron import DELTAS, NeuronCell
from .pixels import CONSTRAINED, LANES, VECTOR

_BOND = data.StructLayout({"own": VECTOR, "neighbour": VECTOR, "code": shape(BOND), "joined": 1})

_STRAIN_BEAT = 5
_LEAVING_BEAT = _STRAIN_BEAT + LineProcessor.latency + NeuronCell.latency + 1


class Stage(Scanner):
    """Updates the pixels of one colour, by the step in its own register. The others pass unchanged.

    u and v share each bond's line processor, whose strain is |Δu| + |Δv|.
    """

    takes = gives = CONSTRAINED
    notes = data.StructLayout({"lane": shape(formats.FLOW)})
    clocks = PhaseSchedule.clocks
    lag = 1 + shifts_by(_LEAVING_BEAT)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        window, registers = self._scan(m, ())

        m.submodules.neuron = neuron = NeuronCell()
        step = registers.element(REGISTERS.steps, self.number)
        phases = PhaseSchedule(m, self.i, window, step.colour)
        beats = phases.beats

        # Only a neuron needs the pixel above it, which is of the other colour. So that pixel's u and v take
        # turns in the line buffer, which saves a block RAM.
        m.d.comb += window.note.lane.eq(Mux(phases.centred, window.at(0, 1).u, window.at(0, 0).v))
        above = Signal(VECTOR)
        m.d.comb += [
            above.u.eq(phases.pixels.register("above_u", window.noted.lane)),
            above.v.eq(window.noted.lane),
        ]

        chosen = beats.enter(Signal(_BOND, name="chosen"))
        for each in phases.bonds():
            own, neighbour = (window.at(*end) for end in each.ends)
            m.d.comb += [
                *copy_fields(chosen.own, own),
                *copy_fields(chosen.neighbour, above if each.down < 0 else neighbour),
                chosen.code.eq(each.code(window)),
                chosen.joined.eq(each.code(window) != CUT),
            ]
        bond = beats.register("bond", chosen)

        deltas = beats.enter(Signal(DELTAS, name="deltas", reset_less=True), beats.age(bond) + 1)
        for lane in LANES:
            beats.load(deltas[lane], Mux(bond.joined, bond.neighbour[lane] - bond.own[lane], 0))
        across, down = (beats.register(f"{lane}_size", abs(deltas[lane])[:-1]) for lane in LANES)
        strain = beats.register("strain", saturate(beats.register("sizes", across + down), lattice.STRAIN))

        code = beats.delay_to("code", bond.code, beats.age(strain) + LineProcessor.bias_lag - 1)
        bias = beats.read(registers.table(REGISTERS.biases), code)
        _, resistance = add_line_processor(
            m, beats, self.next_registers, step.threshold, strain, bias, bond.joined
        )

        first = beats.age(resistance)
        assert (first + neuron.terms_lag) % 2, "the terms must hold for both beats of one pixel"
        waiting = phases.keep_until("waiting", window.at(0, 0), first + neuron.terms_lag)
        m.d.comb += [
            neuron.advance.eq(beats.advance),
            neuron.registers.payload.eq(self.next_registers.payload),
            neuron.registers.valid.eq(self.next_registers.valid),
            neuron.omega.eq(step.omega),
            neuron.first.eq(phases.marker("first", first)),
            neuron.resistance.eq(resistance),
            neuron.deltas.eq(beats.delay_to("late_deltas", deltas, first + neuron.delta_lag)),
            *copy_fields(neuron.terms, waiting),
        ]

        leaving = phases.keep_until("leaving", waiting, _LEAVING_BEAT)
        moves = beats.enter(neuron.moves, first + neuron.latency)
        u, v = (
            beats.register(f"moved_{lane}", saturate(leaving[lane] + moves[lane], formats.FLOW))
            for lane in LANES
        )
        phases.emit(self.o, leaving, _LEAVING_BEAT, u=u, v=v)
        return m
