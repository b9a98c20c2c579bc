"""One step of the plate lattice, made as a frame streams by."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data

from ..fixed import lookup, saturate, shape, struct
from ..lattice.line import LineCell
from ..lattice.scanner import Scanner
from ..lattice.timetable import Timetable, shifts_by
from ..lattice.window import Window
from ..multiplier import Multiplier
from ..spec import lattice
from ..spec.formats import Format
from ..spec.plate import formats
from ..spec.plate.registers import COUPLING, Register
from ..spec.steps import STEP, Action
from ..spec.surface.formats import LINK_GRADES, STATE
from ..surface.neuron import NeuronCell
from ..surface.strain import DELTA
from .dice import ROLL_LATENCY, roll
from .sampler import SAMPLED, SLOPE

_SIDES = [(0, -1), (-1, 0), (1, 0), (0, 1)]
_LINK = data.StructLayout(
    {
        "own": shape(STATE),
        "neighbour": shape(STATE),
        "slope": SLOPE,
        "onward": 1,  # the neighbour is south or east, and so should be higher by the slope
        "beside": data.ArrayLayout(lattice.LINE.bits, 2),
        "number": formats.DICE_BITS,
        "code": shape(lattice.LINK),
        "joined": 1,
    }
)

_LINK_BEAT = 1
_DELTA_BEAT = _LINK_BEAT + 3
_STRAIN_BEAT = _DELTA_BEAT + 1
_LINE_BEAT = _STRAIN_BEAT + LineCell.latency
_RESISTANCE_BEAT = _LINE_BEAT + 2
_FLOW_BEAT = _RESISTANCE_BEAT + NeuronCell.delta_lag
_LEAVING_BEAT = _RESISTANCE_BEAT + NeuronCell.latency + 1


class Stage(Scanner):
    """The surface's step, on Δ less a slope, with lines that last, help each other and can be binary.

    A neuron keeps its own four. Those beside one along its line belong to pixels of the other colour, and so
    come from the step before. A stage whose ω is 0 changes nothing.
    """

    takes = gives = SAMPLED
    clocks = Timetable.clocks
    lag = 1 + shifts_by(_LEAVING_BEAT)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        window, registers = self._scan(m, ["state", "lines"])
        m.submodules.line = line = LineCell()
        m.submodules.neuron = neuron = NeuronCell()
        step = registers.register("step", self.number | lattice.STEPS, struct(STEP))
        key = registers.register("key", self.number | int(Register.KEYS), shape(formats.KEY))
        coupling = registers.register("coupling", Register.COUPLING, struct(COUPLING))
        spreading = step.action == Action.SPREAD
        timetable = Timetable(m, self.i, step.colour)
        beats, pixels = timetable.beats, timetable.pixels
        link = beats.register("link", _choose_link(m, window, timetable, spreading))

        def link_on(beat: int, field: str) -> Value:
            return beats.delay(f"{field}_on_{beat}", link[field], beat - _LINK_BEAT)

        rise = beats.register("rise", link.neighbour - link.own)
        delta = beats.register(
            "wide", rise - beats.register("expected", Mux(link.onward, link.slope, -link.slope))
        )
        delta = Mux(link_on(_DELTA_BEAT - 1, "joined"), saturate(delta, Format(DELTA.width, signed=True)), 0)
        delta = beats.register("delta", delta)
        help_ = beats.multiply(
            "help", beats.register("beside", link.beside[0] + link.beside[1]), coupling.continuity
        )
        guide = lookup(
            [LINK_GRADES * code for code in range(lattice.CUT + 1)], link_on(2 + Multiplier.latency, "code")
        )
        bias = saturate(
            beats.register("wide_bias", guide + help_[formats.CONTINUITY_DROPPED_BITS :]), Format(6)
        )
        m.d.comb += [
            *(cell.advance.eq(timetable.advance) for cell in (line, neuron)),
            line.registers.payload.eq(self.next_registers.payload),
            line.registers.valid.eq(self.next_registers.valid),
            line.threshold.eq(step.threshold),
            line.strain.eq(beats.register("strain", saturate(abs(delta), lattice.STRAIN))),
            line.bias.eq(beats.delay("bias", bias, _STRAIN_BEAT + line.bias_lag - 3 - Multiplier.latency)),
            line.joined.eq(link_on(_STRAIN_BEAT + line.joined_lag, "joined")),
        ]

        dice = beats.delay("dice", roll(beats, link.number, key), _LINE_BEAT - _LINK_BEAT - ROLL_LATENCY)
        on = beats.register("on", dice < line.line)
        analog = beats.register("analog_r", line.resistance), beats.register("analog_v", line.line)
        binary = coupling.binary & link_on(_LINE_BEAT + 1, "joined")
        resistance = beats.register("r", Mux(binary, Mux(on, formats.BROKEN, 0), analog[0]))
        v = beats.register("v", Mux(binary, Mux(on, lattice.LINE_FULL, 0), analog[1]))

        centre = window.at(0, 0)
        anchored = centre.sampled & ~spreading
        data_delta = pixels.register("data_difference", Mux(anchored, centre.sample - centre.state, 0))
        anchored = pixels.delay("anchored", anchored, shifts_by(_RESISTANCE_BEAT))
        m.d.comb += [
            neuron.omega.eq(step.omega),
            neuron.first.eq(beats.register("first", timetable.on_beat(_RESISTANCE_BEAT - 1))),
            neuron.resistance.eq(resistance),
            neuron.data_resistance.eq(Mux(anchored, coupling.data_resistance, lattice.OPEN)),
            neuron.delta.eq(beats.delay("late_delta", delta, _FLOW_BEAT - _DELTA_BEAT)),
            neuron.data_delta.eq(pixels.delay("data_delta", data_delta, shifts_by(_FLOW_BEAT) - 1)),
        ]

        leaving = pixels.delay("leaving", centre, shifts_by(_LEAVING_BEAT))
        moved = saturate(leaving.state + neuron.move, STATE) | (spreading & neuron.connected)
        lines = Mux(
            step.omega.any(), timetable.gather_lines(v, _RESISTANCE_BEAT, _LEAVING_BEAT), leaving.lines
        )
        timetable.emit(self.o, leaving, _LEAVING_BEAT, state=beats.register("moved", moved), lines=lines)
        return m


def _choose_link(m: Module, window: Window, timetable: Timetable, spreading: Value) -> data.View:
    chosen = Signal(_LINK)
    for link in timetable.links():
        near, far = (window.at(*end) for end in link.ends)
        side, code = _SIDES.index((link.down, link.right)), link.code(window)
        m.d.comb += [
            chosen.own.eq(near.state),
            chosen.neighbour.eq(far.state),
            chosen.slope.eq(window.at(*max(link.ends))["north_slope" if link.down else "west_slope"]),
            chosen.onward.eq(link.down + link.right > 0),
            chosen.number.eq(Cat(Const(side, 2), near.place)),
            chosen.code.eq(code),
            chosen.joined.eq((code != lattice.CUT) & (~spreading | (far.state[0] & ~near.state[0]))),
        ]
        y, x = abs(link.right), abs(link.down)
        for n, way in enumerate((-1, 1)):
            flank = (link.own[0] + way * y, link.own[1] + way * x)
            exists = window.at(*max(flank, link.own))["north" if y else "west"] != lattice.CUT
            m.d.comb += chosen.beside[n].eq(
                Mux(exists, window.at(*flank).lines.word_select(side, lattice.LINE.bits), 0)
            )
    return chosen
