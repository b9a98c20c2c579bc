"""One step of the plate lattice, made as a frame streams by."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data

from ..lattice.line_processor import LineProcessor
from ..lattice.neuron import NeuronCell
from ..lattice.phase_schedule import PhaseSchedule, shifts_by
from ..lib.fixed import lookup, saturate, shape
from ..lib.multiplier import Multiplier
from ..raster.scanner import Scanner
from ..raster.window import Window
from ..spec import lattice
from ..spec.formats import Format
from ..spec.lattice import BIAS_PER_CODE, STATE
from ..spec.plate import formats
from ..spec.plate.registers import REGISTERS
from ..spec.raster import BOND, CUT
from ..spec.steps import Action
from ..surface.strain import DELTA
from .hash_rng import HASH_LATENCY, draw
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

_BOND_BEAT = 1
_DELTA_BEAT = _BOND_BEAT + 3
_STRAIN_BEAT = _DELTA_BEAT + 1
_LINE_BEAT = _STRAIN_BEAT + LineProcessor.latency
_RESISTANCE_BEAT = _LINE_BEAT + 2
_FLOW_BEAT = _RESISTANCE_BEAT + NeuronCell.delta_lag
_LEAVING_BEAT = _RESISTANCE_BEAT + NeuronCell.latency + 1


class Stage(Scanner):
    """The surface's step, on Δ less a slope, with lines that last, help each other and can be binary.

    A neuron keeps its own four. Those beside one along its line belong to pixels of the other colour, and so
    come from the step before. A stage whose ω is 0 changes nothing.
    """

    takes = gives = SAMPLED
    clocks = PhaseSchedule.clocks
    lag = 1 + shifts_by(_LEAVING_BEAT)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        window, registers = self._scan(m, ["state", "lines"])
        m.submodules.line = line = LineProcessor()
        m.submodules.neuron = neuron = NeuronCell()
        step = registers.element(REGISTERS.steps, self.number)
        key = registers.element(REGISTERS.keys, self.number)
        coupling = registers[REGISTERS.coupling]
        spreading = step.action == Action.SPREAD
        phases = PhaseSchedule(m, self.i, step.colour)
        beats, pixels = phases.beats, phases.pixels
        bond = beats.register("bond", _choose_bond(m, window, phases, spreading))

        def bond_on(beat: int, field: str) -> Value:
            return beats.delay(f"{field}_on_{beat}", bond[field], beat - _BOND_BEAT)

        rise = beats.register("rise", bond.neighbour - bond.own)
        delta = beats.register(
            "wide", rise - beats.register("expected", Mux(bond.onward, bond.slope, -bond.slope))
        )
        delta = Mux(bond_on(_DELTA_BEAT - 1, "joined"), saturate(delta, Format(DELTA.width, signed=True)), 0)
        delta = beats.register("delta", delta)
        help_ = beats.multiply(
            "help", beats.register("beside", bond.beside[0] + bond.beside[1]), coupling.continuity
        )
        guide = lookup(
            [BIAS_PER_CODE * code for code in range(CUT + 1)], bond_on(2 + Multiplier.latency, "code")
        )
        bias = saturate(
            beats.register("wide_bias", guide + help_[formats.CONTINUITY_DROPPED_BITS :]), Format(6)
        )
        m.d.comb += [
            *(cell.advance.eq(phases.advance) for cell in (line, neuron)),
            line.registers.payload.eq(self.next_registers.payload),
            line.registers.valid.eq(self.next_registers.valid),
            line.threshold.eq(step.threshold),
            line.strain.eq(beats.register("strain", saturate(abs(delta), lattice.STRAIN))),
            line.bias.eq(beats.delay("bias", bias, _STRAIN_BEAT + line.bias_lag - 3 - Multiplier.latency)),
            line.joined.eq(bond_on(_STRAIN_BEAT + line.joined_lag, "joined")),
        ]

        drawn = beats.delay("drawn", draw(beats, bond.number, key), _LINE_BEAT - _BOND_BEAT - HASH_LATENCY)
        on = beats.register("on", drawn < line.line)
        analog = beats.register("analog_r", line.resistance), beats.register("analog_v", line.line)
        binary = coupling.binary & bond_on(_LINE_BEAT + 1, "joined")
        resistance = beats.register("r", Mux(binary, Mux(on, formats.BROKEN, 0), analog[0]))
        v = beats.register("v", Mux(binary, Mux(on, lattice.LINE_FULL, 0), analog[1]))

        centre = window.at(0, 0)
        anchored = centre.sampled & ~spreading
        data_delta = pixels.register("data_difference", Mux(anchored, centre.sample - centre.state, 0))
        anchored = pixels.delay("anchored", anchored, shifts_by(_RESISTANCE_BEAT))
        m.d.comb += [
            neuron.omega.eq(step.omega),
            neuron.first.eq(beats.register("first", phases.on_beat(_RESISTANCE_BEAT - 1))),
            neuron.resistance.eq(resistance),
            neuron.data_resistance.eq(Mux(anchored, coupling.data_resistance, lattice.OPEN)),
            neuron.delta.eq(beats.delay("late_delta", delta, _FLOW_BEAT - _DELTA_BEAT)),
            neuron.data_delta.eq(pixels.delay("data_delta", data_delta, shifts_by(_FLOW_BEAT) - 1)),
        ]

        leaving = pixels.delay("leaving", centre, shifts_by(_LEAVING_BEAT))
        moved = saturate(leaving.state + neuron.move, STATE) | (spreading & neuron.connected)
        lines = Mux(step.omega.any(), phases.gather_lines(v, _RESISTANCE_BEAT, _LEAVING_BEAT), leaving.lines)
        phases.emit(self.o, leaving, _LEAVING_BEAT, state=beats.register("moved", moved), lines=lines)
        return m


def _choose_bond(m: Module, window: Window, phases: PhaseSchedule, spreading: Value) -> data.View:
    chosen = Signal(_BOND)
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
            chosen.joined.eq((code != CUT) & (~spreading | (far.state[0] & ~near.state[0]))),
        ]
        y, x = abs(bond.right), abs(bond.down)
        for n, way in enumerate((-1, 1)):
            flank = (bond.own[0] + way * y, bond.own[1] + way * x)
            exists = window.at(*max(flank, bond.own))["north" if y else "west"] != CUT
            m.d.comb += chosen.beside[n].eq(
                Mux(exists, window.at(*flank).lines.word_select(side, lattice.LINE.bits), 0)
            )
    return chosen
