"""When things happen in a stage, which updates the pixels of one colour."""

from collections.abc import Iterator
from dataclasses import dataclass

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, stream

from ..lib.pipeline import Pipeline
from ..raster.window import Window
from ..spec import lattice


def shifts_by(beat: int) -> int:
    """The pixels that have entered since a neuron was at the window's centre, which is beats 1 and 2."""
    return (beat - 1) // 2


@dataclass(frozen=True)
class Bond:
    """From a neuron to a neighbour, as places in the window."""

    own: tuple[int, int]
    down: int
    right: int

    @property
    def ends(self) -> list[tuple[int, int]]:
        return [self.own, (self.own[0] + self.down, self.own[1] + self.right)]

    def code(self, window: Window) -> Value:
        return window.at(*max(self.ends))["north" if self.down else "west"]


class PhaseSchedule:
    """Each pixel gives a stage's cells two beats, so each neuron has four: one for each of its bonds.

    A neuron's beats are numbered from the one on which its west bond is in the window. `beats` moves on
    every beat, and `pixels` with every pixel. A pixel leaves `clocks` after the one that pushed it entered.
    """

    clocks = 3

    def __init__(self, m: Module, i: stream.Interface, colour: Value) -> None:
        self._m, self._colour = m, colour
        self._early, self._late, self.advance = Signal(name="early"), Signal(name="late"), Signal(name="beat")
        m.d.sync += [
            self._early.eq(i.valid),
            self._late.eq(self._early),
            self.advance.eq(i.valid | self._early),
        ]
        self.beats, self.pixels = Pipeline(m, self.advance), Pipeline(m, i.valid)
        # The newest pixel is a row and a column from the centre, and so has the centre's colour.
        self._centred = self.pixels.register("centred", i.payload.colour == colour)

    def on_beat(self, beat: int) -> Value:
        return (self._centred == (shifts_by(beat) % 2 == 0)) & (self._early if beat % 2 else self._late)

    def bonds(self) -> Iterator[Bond]:
        """Yield each bond under the condition that this is its beat.

        A neuron at the centre has its north bond and then its south one. While the centre is of the other
        colour, its left neighbour has its east bond, and then its right neighbour has its west one.
        """
        with self._m.If(self._centred & ~self._late):
            yield Bond((0, 0), -1, 0)
        with self._m.Elif(self._centred):
            yield Bond((0, 0), 1, 0)
        with self._m.Elif(~self._late):
            yield Bond((0, -1), 0, 1)
        with self._m.Else():
            yield Bond((0, 1), 0, -1)

    def gather_lines(self, line: Value, first_beat: int, beat: int) -> Signal:
        """On `beat`, a neuron's four line processors, which `line` gives from `first_beat` on."""
        lines = Signal(lattice.BONDS * lattice.LINE.bits, reset_less=True)
        newest = self.beats.delay("line_value", line, beat - lattice.BONDS - first_beat)
        self.beats.load(lines, Cat(lines[lattice.LINE.bits :], newest))
        return lines

    def emit(self, o: stream.Interface, leaving: data.View, beat: int, **updates: Value) -> None:
        """Give the pixel `leaving` on an even `beat`, with `updates` if it is of the stage's colour."""
        assert beat % 2 == 0
        m, result = self._m, Signal(o.payload.shape(), name="result", reset_less=True)
        m.d.comb += o.payload.eq(result)
        m.d.sync += o.valid.eq(self._late)
        with m.If(self._late):
            m.d.sync += [result.pixel.eq(leaving), result.colour.eq(~self._colour)]
            with m.If(self._centred == (shifts_by(beat) % 2 == 0)):
                m.d.sync += [result.pixel[name].eq(value) for name, value in updates.items()]
                m.d.sync += result.colour.eq(self._colour)
