"""When things happen in a stage, which updates the pixels of one colour of a checkerboard.

A pixel arrives at most every other clock, and gives the stage's cells two *beats*. Only every other pixel is
a neuron of the stage's colour, so each neuron has four beats, and its four bonds take turns with one line
processor and one multiplier. Here N is a neuron, W and E are the pixels before and after it, and N' is the
next neuron. The input is at its full rate.

    clock            |  0  |  1  |  2  |  3  |  4  |  5  |  6  |  7  |
    i.valid          |  1  |  0  |  1  |  0  |  1  |  0  |  1  |  0  |
    early            |  0  |  1  |  0  |  1  |  0  |  1  |  0  |  1  |
    late             |  1  |  0  |  1  |  0  |  1  |  0  |  1  |  0  |
    window's centre  |  W  |     N     |     E     |     N'    |  E' |
    centred          |  0  |     1     |     0     |     1     |  0  |
    bond chosen      |west |north|south|east |west |north|south|east |
    for the neuron   |           N           |           N'          |
    N's beat         |  0  |  1  |  2  |  3  |  4  |  5  |  6  |  7  |
    shifts_by(beat)  | -1  |     0     |     1     |     2     |  3  |

`early` and `late` are the first and the second clock after a pixel arrives, and each is a beat. A gap in the
input falls between a late beat and the next early one, and every register holds through it. A pixel's result
is registered on a late beat, so `o.valid` follows `i.valid` by three clocks.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, stream

from ..lib.pipeline import Pipeline
from ..raster.window import Window
from ..spec import lattice


def shifts_by(beat: int) -> int:
    """Return how often the window has moved by `beat`. A neuron is at its centre on beats 1 and 2."""
    return (beat - 1) // 2


@dataclass(frozen=True)
class Bond:
    """The bond from a neuron, at the place `own` in the window, to a neighbour."""

    own: tuple[int, int]
    down: int
    right: int

    @property
    def ends(self) -> list[tuple[int, int]]:
        return [self.own, (self.own[0] + self.down, self.own[1] + self.right)]

    def code(self, window: Window) -> Value:
        return window.at(*max(self.ends))["north" if self.down else "west"]


class PhaseSchedule:
    """Adds two pipelines to a stage: `beats` moves on every beat, and `pixels` with every pixel.

    An age in `beats` is a beat of the diagram above, for a neuron's west bond. Its other three bonds follow
    on the next three beats. A pixel leaves `clocks` after the one that pushed it out entered.
    """

    clocks = 3

    def __init__(self, m: Module, i: stream.Interface, window: Window, colour: Value) -> None:
        self._m, self.window, self._colour = m, window, colour
        self._early, self._late, self.advance = Signal(name="early"), Signal(name="late"), Signal(name="beat")
        m.d.sync += [
            self._early.eq(i.valid),
            self._late.eq(self._early),
            self.advance.eq(i.valid | self._early),
        ]
        self.beats, self.pixels = Pipeline(m, self.advance), Pipeline(m, i.valid)
        self.pixels.enter(window.rows)
        # The newest pixel is a row and a column from the centre, and so has the centre's colour.
        self.centred = self.pixels.register("centred", i.payload.colour == colour)

    def marker(self, name: str, beat: int) -> Signal:
        """Return a register that is high on `beat` of every neuron."""
        before = beat - 1
        return self.beats.register(name, self._passing(before) & (self._early if before % 2 else self._late))

    def keep_until(self, name: str, value: Value, beat: int) -> Signal:
        """Return a value of the window's centre, delayed so that a neuron's own is there on `beat`."""
        return self.pixels.delay_to(name, value, shifts_by(beat))

    def bonds(self) -> Iterator[Bond]:
        """Yield each bond under the condition that this is its beat.

        A neuron at the centre has its north bond and then its south one. While the centre is of the other
        colour, its left neighbour has its east bond, and then its right neighbour has its west one.
        """
        with self._m.If(self.centred & ~self._late):
            yield Bond((0, 0), -1, 0)
        with self._m.Elif(self.centred):
            yield Bond((0, 0), 1, 0)
        with self._m.Elif(~self._late):
            yield Bond((0, -1), 0, 1)
        with self._m.Else():
            yield Bond((0, 1), 0, -1)

    def gather_lines(self, line: Value, beat: int) -> Signal:
        """Return a neuron's four line processors together on `beat`. `line` gives them one at a time."""
        lines = Signal(lattice.BONDS * lattice.LINE.bits, reset_less=True)
        newest = self.beats.delay_to("line_value", line, beat - lattice.BONDS)
        self.beats.load(lines, Cat(lines[lattice.LINE.bits :], newest))
        return self.beats.enter(lines, beat)

    def emit(self, o: stream.Interface, leaving: data.View, beat: int, **updates: Value) -> None:
        """Give the pixel `leaving` on an even `beat`, with `updates` if it is of the stage's colour."""
        assert beat % 2 == 0, "a result is registered on a late beat"
        m, result = self._m, Signal(o.payload.shape(), name="result", reset_less=True)
        m.d.comb += o.payload.eq(result)
        m.d.sync += o.valid.eq(self._late)
        with m.If(self._late):
            m.d.sync += [result.pixel.eq(leaving), result.colour.eq(~self._colour)]
            with m.If(self._passing(beat)):
                m.d.sync += [
                    result.pixel[name].eq(self.beats.check(value, beat)) for name, value in updates.items()
                ]
                m.d.sync += result.colour.eq(self._colour)

    def _passing(self, beat: int) -> Value:
        """Return whether a neuron, and not a pixel of the other colour, is as far on as `beat`."""
        return self.centred == (shifts_by(beat) % 2 == 0)
