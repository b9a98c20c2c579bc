"""One step of the surface lattice, made as a frame streams by."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..engine import RegisterBus
from ..fixed import lookup, narrow, saturate, shape, struct
from ..lattice.window import Window
from ..pipeline import Pipeline
from ..registers import Registers
from ..spec.job import MOST_STAGES
from ..spec.surface import formats
from ..spec.surface.registers import COUPLING, STEP, Action, Register
from .line import BIAS, LineCell
from .neuron import LINKS, NeuronCell
from .strain import SURROUNDINGS, StrainCell

PIXEL = data.StructLayout(
    {
        "state": shape(formats.STATE),
        "sample": shape(formats.STATE),
        "sampled": 1,  # the sample is not 0
        "north": shape(formats.LINK),
        "west": shape(formats.LINK),
    }
)
COLOURED = data.StructLayout({"pixel": PIXEL, "colour": 1})

_LINK = data.StructLayout({"around": SURROUNDINGS, "code": shape(formats.LINK), "bonded": 1})

# When things happen to a neuron, in beats from the one on which its west link is in the window.
_STRAIN_BEAT = 1 + StrainCell.latency
_RESISTANCE_BEAT = _STRAIN_BEAT + LineCell.latency
_DELTA_BEAT = _RESISTANCE_BEAT + NeuronCell.delta_lag
_MOVE_BEAT = _RESISTANCE_BEAT + NeuronCell.latency


def _shifts_by(beat: int) -> int:
    """The pixels that have entered since a neuron was at the window's centre, which is beats 1 and 2."""
    return (beat - 1) // 2


class Stage(wiring.Component):
    """Updates the pixels of one colour, by the step in its own register. The others pass unchanged.

    Pixels come at most every other clock, at an odd pitch, in alternate colours, with the links that leave
    the frame `CUT`. There are no stalls and no frames: each pixel in pushes one out, `clocks` later, that
    trails it by `pitch + lag` pixels.

    Each pixel gives the cells two beats, so each neuron has four, and its links share one line processor.
    Register writes are handed on to the next stage a clock later.
    """

    clocks = 3
    lag = 1 + _shifts_by(_MOVE_BEAT)

    number: Signal
    i: stream.Interface
    o: stream.Interface
    registers: stream.Interface
    next_registers: stream.Interface

    def __init__(self, line_width: int) -> None:
        self._line_width = line_width
        pixels = stream.Signature(COLOURED, always_ready=True)
        super().__init__(
            {
                "number": In(range(MOST_STAGES)),
                "i": In(pixels),
                "o": Out(pixels),
                "registers": In(RegisterBus),
                "next_registers": Out(RegisterBus),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.window = window = Window(PIXEL, ["state", "sampled"], self._line_width)
        m.submodules.strain = strain = StrainCell()
        m.submodules.line = line = LineCell()
        m.submodules.neuron = neuron = NeuronCell()

        bus = self.next_registers
        m.d.sync += bus.valid.eq(self.registers.valid)
        m.d.comb += bus.payload.eq(
            Pipeline(m, self.registers.valid).register("write", self.registers.payload)
        )
        registers = Registers(m, bus)
        step = registers.register("step", self.number | int(Register.STEPS), struct(STEP))
        coupling = registers.register("coupling", Register.COUPLING, struct(COUPLING))
        spreading = step.action == Action.SPREAD
        m.d.comb += [
            window.pitch.eq(registers.register("pitch", Register.PITCH, window.pitch.shape())),
            window.rewind.eq(registers.written(Register.PITCH)),
            window.i.payload.eq(self.i.payload.pixel),
            window.i.valid.eq(self.i.valid),
            line.registers.payload.eq(bus.payload),
            line.registers.valid.eq(bus.valid),
            strain.eta_shift.eq(coupling.eta_shift),
            line.threshold.eq(step.threshold),
            neuron.omega.eq(step.omega),
        ]

        # Beats. The newest pixel is a row and a column from the centre, and so has the centre's colour.
        early, late, advance = Signal(), Signal(), Signal()
        m.d.sync += [early.eq(self.i.valid), late.eq(early), advance.eq(self.i.valid | early)]
        m.d.comb += [cell.advance.eq(advance) for cell in (strain, line, neuron)]
        beats, pixels = Pipeline(m, advance), Pipeline(m, self.i.valid)
        centred = pixels.register("centred", self.i.payload.colour == step.colour)

        def on_beat(beat: int) -> Value:
            return (centred == (_shifts_by(beat) % 2 == 0)) & (early if beat % 2 else late)

        link = beats.register("link", _choose_link(m, window, centred, late, spreading))
        guide_bias = lookup([formats.LINK_GRADES * code for code in range(formats.CUT + 1)], link.code)
        bias = guide_bias - Mux(link.bonded, coupling.bond, 0)
        m.d.comb += [
            strain.i.eq(link.around),
            line.strain.eq(strain.strain),
            line.bias.eq(beats.delay("bias", narrow(bias, BIAS), StrainCell.latency + line.bias_lag)),
            line.joined.eq(beats.delay("joined", link.around.joined, StrainCell.latency + line.joined_lag)),
        ]

        centre = window.at(0, 0)
        anchored = centre.sampled & ~spreading
        data_delta = pixels.register("data_difference", Mux(anchored, centre.sample - centre.state, 0))
        anchored = pixels.delay("anchored", anchored, _shifts_by(_RESISTANCE_BEAT))
        m.d.comb += [
            neuron.first.eq(beats.register("first", on_beat(_RESISTANCE_BEAT - 1))),
            neuron.resistance.eq(line.resistance),
            neuron.data_resistance.eq(Mux(anchored, coupling.data_resistance, formats.OPEN)),
            neuron.delta.eq(beats.delay("delta", strain.delta, _DELTA_BEAT - 1 - strain.delta_latency)),
            neuron.data_delta.eq(pixels.delay("data_delta", data_delta, _shifts_by(_DELTA_BEAT) - 1)),
        ]

        # The move comes on a pixel's early beat, and the pixel leaves on its late one.
        assert _MOVE_BEAT % 2
        leaving = pixels.delay("leaving", centre, _shifts_by(_MOVE_BEAT))
        moved = saturate(leaving.state + neuron.move, formats.STATE) | (spreading & neuron.connected)
        moved = beats.register("moved", moved)
        lines = Signal(LINKS * formats.LINE.bits, reset_less=True)
        newest = beats.delay("line_value", line.line, _MOVE_BEAT + 1 - LINKS - _RESISTANCE_BEAT)
        beats.load(lines, Cat(lines[formats.LINE.bits :], newest))

        result = Signal(COLOURED, reset_less=True)
        m.d.comb += self.o.payload.eq(result)
        m.d.sync += self.o.valid.eq(late)
        with m.If(late):
            m.d.sync += [result.pixel.eq(leaving), result.colour.eq(~step.colour)]
            with m.If(centred == (_shifts_by(_MOVE_BEAT) % 2 == 0)):
                m.d.sync += [
                    result.pixel.state.eq(Mux(step.action == Action.READ_LINES, lines, moved)),
                    result.colour.eq(step.colour),
                ]
        return m


def _choose_link(m: Module, window: Window, centred: Value, late: Value, spreading: Value) -> data.View:
    """The link of this beat.

    A neuron at the centre has its north link and then its south one. While the centre is of the other
    colour, its left neighbour has its east link, and then its right neighbour has its west one.
    """
    link = Signal(_LINK, name="chosen")

    def choose(own: tuple[int, int], down: int, right: int) -> None:
        ends = [own, (own[0] + down, own[1] + right)]
        near, far = (window.at(*end) for end in ends)
        code = window.at(*max(ends))["north" if down else "west"]
        m.d.comb += [
            link.code.eq(code),
            link.bonded.eq(near.sampled | far.sampled),
            link.around.own.eq(near.state),
            link.around.neighbour.eq(far.state),
            link.around.joined.eq((code != formats.CUT) & (~spreading | (far.state[0] & ~near.state[0]))),
        ]
        # The centre is an end of every link. Taking it first makes the multiplexers smallest.
        y, x = abs(right), abs(down)
        for n, end in enumerate(sorted(ends, key=any)):
            for flank, side in ((link.around.after, 1), (link.around.before, -1)):
                state = window.at(end[0] + side * y, end[1] + side * x).state
                m.d.comb += flank[n].eq(state[formats.SLOPE_DROPPED_BITS :])
        across = [window.at(*at)["west" if down else "north"] for at in ((0, 0), (y, x))]
        m.d.comb += link.around.flanked.eq((across[0] != formats.CUT) & (across[1] != formats.CUT))

    with m.If(centred & ~late):
        choose((0, 0), -1, 0)
    with m.Elif(centred):
        choose((0, 0), 1, 0)
    with m.Elif(~late):
        choose((0, -1), 0, 1)
    with m.Else():
        choose((0, 1), 0, -1)
    return link
