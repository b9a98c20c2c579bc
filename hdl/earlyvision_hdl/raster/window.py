"""A window of three columns, and of three rows or more, on a stream of pixels."""

from collections.abc import Sequence

from amaranth import Cat, Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..spec.raster import pitch


class Window(wiring.Component):
    """From the clock after a pixel enters, `at(1, 1)` is that pixel and `at(0, 0)` is `pitch + 1` behind it.

    That is for a `reach` of one row above the centre and one below. A taller window has its newest pixel at
    `at(reach, 1)`.

    Pixels come at most every other clock, and the line buffer is read in between. The window knows nothing
    of frames: it wraps from one row's end to the next row's start, and its user must disregard what lies
    over an edge. To save RAM, the rows above the centre keep only the fields named in `top_fields`; the rest
    read 0. Pulse `rewind` when `pitch` changes.

    With a layout of `notes`, whatever is on `note` comes back on `noted` exactly `pitch` pixels later. So a
    result that is found for one row is at hand in the next.
    """

    i: stream.Interface
    pitch: Signal
    rewind: Signal
    rows: data.View
    note: data.View
    noted: data.View

    def __init__(
        self,
        pixel: data.StructLayout,
        top_fields: Sequence[str],
        line_width: int,
        notes: data.StructLayout | None = None,
        reach: int = 1,
    ) -> None:
        self.reach = reach
        self._notes = notes
        self._pixel = pixel
        self._top_fields = top_fields
        self._longest = pitch(line_width)
        super().__init__(
            {
                "i": In(stream.Signature(pixel, always_ready=True)),
                "pitch": In(range(self._longest + 1)),
                "rewind": In(1),
                "rows": Out(data.ArrayLayout(data.ArrayLayout(pixel, 3), 2 * reach + 1)),
                **({} if notes is None else {"note": In(notes), "noted": Out(notes)}),
            }
        )

    def at(self, down: int, right: int) -> data.View:
        return self.rows[self.reach + down][1 + right]

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        reach = self.reach
        counts = ["", *map(str, range(2, reach + 1))]
        rows = [
            [
                Signal(self._pixel, name=f"{row}_{column}", reset_less=True)
                for column in ("left", "centre", "right")
            ]
            for row in [*(f"top{n}" for n in counts[::-1]), "middle", *(f"bottom{n}" for n in counts)]
        ]
        m.d.comb += self.rows.eq(Cat(pixel for row in rows for pixel in row))

        # One word holds a column of all the rows. A depth that is a power of two keeps multiplexers out of
        # the RAM's slow read path.
        newest = [row[-1] for row in rows]
        entering, leaving = (
            Cat(*column[reach:], *(pixel[name] for pixel in column[:reach] for name in self._top_fields))
            for column in (newest[1:], newest[:-1])
        )
        if self._notes is not None:
            noted = Signal(self._notes, reset_less=True)
            m.d.comb += self.noted.eq(noted)
            entering, leaving = Cat(entering, self.note), Cat(leaving, noted)
        m.submodules.lines = lines = memory.Memory(
            shape=len(entering), depth=1 << ceil_log2(self._longest - 1), init=[]
        )
        write, read = lines.write_port(), lines.read_port()
        address = Signal.like(write.addr, reset_less=True)
        m.d.comb += [
            write.addr.eq(address),
            write.data.eq(entering),
            write.en.eq(self.i.valid),
            read.addr.eq(address),
            read.en.eq(~self.i.valid),
        ]

        with m.If(self.i.valid):
            m.d.sync += [newest[-1].eq(self.i.payload), leaving.eq(read.data)]
            m.d.sync += [row[n].eq(row[n + 1]) for row in rows for n in range(2)]

        # The right-hand column is one step of each row's delay, so the RAM makes up `pitch - 1`: an even
        # number, as the pitch is odd. The address counts down, to 0 from `pitch - 2`.
        at_end = Signal(reset_less=True)
        m.d.sync += at_end.eq(address == 0)
        with m.If(self.rewind):
            m.d.sync += address.eq(0)
        with m.Elif(self.i.valid):
            with m.If(at_end):
                m.d.sync += address.eq(Cat(1, self.pitch[1:] - 1))
            with m.Else():
                m.d.sync += address.eq(address - 1)
        return m
