"""A guide's pyramid. Each level gives its bonds' codes, and the pixels of the level above."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.fixed import magnitude, round_off, shape
from ..lib.pipeline import Pipeline
from ..lib.streams import Fifo
from ..lib.width_converters import add_up_converter
from ..raster.block import set_frame
from ..raster.counter import RasterCounter
from ..spec.job import WORD_BITS
from ..spec.layout import SIDE
from ..spec.raster import BOND, halved
from ..spec.video.registers import CONTRASTS, GUIDE_TABLES
from ..video.register_file import table_writes

_WEST = 2
_NORTH = _WEST + 1
"""The clocks after a pixel's arrival on which the line buffer gives each of those neighbours."""
_CODE_LATENCY = 7
_ROOM_LATENCY = 4
"""The clocks from a FIFO's filling to the last pixel that may still arrive."""
_ON_THEIR_WAY = (_NORTH + _CODE_LATENCY + _ROOM_LATENCY) // 2 + 1
"""The bytes that a FIFO keeps space for. A coarser level's take longer to come, but there are fewer."""
_FIFO_DEPTH = 2 * _ON_THEIR_WAY
_SHORT_LINE = 160
"""A line no longer than this would leave block RAMs nearly empty, and the stages may need them all."""


def sums(level: int) -> data.ArrayLayout:
    """Return the layout of a pixel of `level`: its three colours, each summed exactly over its block."""
    return data.ArrayLayout(8 + 2 * level, 3)


def placed(level: int) -> data.StructLayout:
    """Return what a level takes. It needs no sizes, since each pixel says whether it lies at their ends."""
    return data.StructLayout({"pixel": sums(level), "last_column": 1, "last_row": 1})


class GuidePyramid(wiring.Component):
    """After `start`, takes a picture and gives each level's bond codes on `planes`, two pixels to a word.

    It takes a pixel at most every other clock, which is as fast as the frame store takes a guided frame.
    Stalls lose nothing, and a picture that is cut short needs a reset. `tables` has the first contents of the
    `GUIDE_TABLES`, of which the last serves all the coarser levels. A write takes a clock for each level.
    """

    width: Signal
    height: Signal
    start: Signal
    i: stream.Interface
    tables: stream.Interface
    planes: list[stream.Interface]

    def __init__(self, line_width: int, levels: int, tables: Sequence[Sequence[int]]) -> None:
        self._line_width, self._tables = line_width, tables
        super().__init__(
            {
                "width": In(range(line_width + 1)),
                "height": In(shape(SIDE)),
                "start": In(1),
                "i": In(stream.Signature(sums(0).size)),
                "tables": In(table_writes(len(GUIDE_TABLES))),
                "planes": Out(stream.Signature(WORD_BITS)).array(levels),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.raster = raster = RasterCounter(self._line_width)
        set_frame(m, raster, self.width, self.height, self.start)
        pixels, room = stream.Signature(placed(0), always_ready=True).create(), Signal()
        marked = Cat(self.i.payload, raster.last_column, raster.last_row)
        m.d.comb += [
            raster.step.eq(pixels.valid),
            pixels.payload.eq(Pipeline(m, self.i.ready).register("held", marked)),
        ]
        taken = self.i.valid & self.i.ready
        m.d.sync += [self.i.ready.eq(room & ~taken), pixels.valid.eq(taken)]

        # The levels lie far apart, so each hands a write on. A reset must not stop one that is on its way.
        relay, writes, rooms = Pipeline(m, Const(1)), self.tables, []
        for number, plane in enumerate(self.planes):
            _, line_width = halved((1, self._line_width), number)
            m.submodules[f"level_{number}"] = level = _Level(max(2, line_width), number, self._tables)
            wiring.connect(m, pixels, level.i)
            write = relay.register(f"write_{number}", Cat(writes.payload, writes.valid))
            m.d.comb += Cat(level.tables.payload, level.tables.valid).eq(write)
            words = add_up_converter(m, f"codes_{number}", level.o, flush=~level.busy)
            wiring.connect(m, words, wiring.flipped(plane))
            rooms.append(level.room)
            pixels, writes = level.coarser, level.tables
        m.d.sync += room.eq(Cat(rooms).all())
        return m


class _Level(wiring.Component):
    """Gives a byte for each pixel: the code of its north bond, and above it that of its west.

    A bond's contrast is its greatest difference of mean red, green or blue, rounded with ties to even. Odd
    sizes repeat their last row or column in `coarser`. It is `busy` from a frame's first pixel until its
    last byte has left.

    On `i` and on `coarser`, a pixel holds for two clocks and is valid on the first. So its two bonds take
    turns with one port of the line buffer, one set of subtractors and one table.
    """

    i: stream.Interface
    o: stream.Interface
    tables: stream.Interface
    coarser: stream.Interface
    room: Signal
    busy: Signal

    def __init__(self, line_width: int, level: int, tables: Sequence[Sequence[int]]) -> None:
        self._line_width = line_width
        self._level, self._table_number = level, min(level, len(tables) - 1)
        self._table = tables[self._table_number]
        super().__init__(
            {
                "i": In(stream.Signature(placed(level), always_ready=True)),
                "o": Out(stream.Signature(2 * BOND.bits)),
                "tables": In(table_writes(len(GUIDE_TABLES))),
                "coarser": Out(stream.Signature(placed(level + 1), always_ready=True)),
                "room": Out(1),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, arriving = Pipeline(m, Const(1)), self.i.payload
        due = Signal(_NORTH + _CODE_LATENCY)
        m.d.sync += due.eq(due << 1 | self.i.valid)
        after = Cat(self.i.valid, due)  # a bit for each clock after a pixel's arrival

        # The line buffer gives the pixel before, and then moves on to swap the new one for the one above it.
        style = {"ram_style": "distributed"} if self._line_width <= _SHORT_LINE else {}
        m.submodules.line = line = memory.Memory(
            shape=sums(self._level), depth=self._line_width, init=[], attrs=style
        )
        write, read = line.write_port(), line.read_port()
        column, first_column, first_row = Signal.like(read.addr), Signal(init=1), Signal(init=1)
        odd_row = Signal()
        m.d.comb += [
            read.addr.eq(column),
            write.addr.eq(column),
            write.data.eq(arriving.pixel),
            write.en.eq(after[1]),
        ]
        with m.If(after[0]):
            m.d.sync += column.eq(Mux(first_column, 0, column + 1))
        with m.If(after[1]):
            m.d.sync += first_column.eq(arriving.last_column)
        with m.If(after[1] & arriving.last_column):
            m.d.sync += [first_row.eq(arriving.last_row), odd_row.eq(~odd_row & ~arriving.last_row)]

        own, other = Pipeline(m, after[1]).register("own", arriving), pipe.register("other", read.data)
        at_edge = pipe.delay("at_edge", Mux(after[0], first_column, first_row), _WEST)
        code = self._code(m, pipe, own.pixel, other, at_edge)
        self._halve(m, after, own, other, column[0], odd_row)

        m.submodules.fifo = fifo = Fifo(len(self.o.payload), _FIFO_DEPTH)
        wiring.connect(m, fifo.o, wiring.flipped(self.o))
        m.d.comb += [fifo.i.payload.eq(Cat(code, pipe.register("west", code))), fifo.i.valid.eq(after[-1])]
        m.d.sync += [
            self.room.eq(fifo.level < _FIFO_DEPTH - _ON_THEIR_WAY),
            self.busy.eq(Cat(~first_column, ~first_row, due, fifo.level).any()),
        ]
        return m

    def _halve(
        self, m: Module, after: Value, own: data.View, other: data.View, odd_column: Value, odd_row: Value
    ) -> None:
        """Sum each block down, and then across. `odd_column` and `odd_row` hold a clock after arrival."""
        with_own, with_pair = Pipeline(m, after[1]), Pipeline(m, after[_NORTH])
        odd_column = with_own.register("own_odd_column", odd_column)
        odd_row = with_own.register("own_odd_row", odd_row)
        completes = with_pair.register("completes", (odd_row | own.last_row) & (odd_column | own.last_column))
        ends = with_pair.register("ends", Cat(own.last_column, own.last_row))

        # An even column's pair is its own partner, until the next column's comes.
        begins = Signal()
        m.d.sync += begins.eq(after[_NORTH] & ~odd_column)
        blocks = Signal(sums(self._level + 1))
        for n in range(3):
            pair = with_pair.register(f"pair_{n}", own.pixel[n] + Mux(odd_row, other[n], own.pixel[n]))
            m.d.comb += blocks[n].eq(pair + Pipeline(m, begins).register(f"partner_{n}", pair))

        summed = after[_NORTH + 2]
        m.d.comb += self.coarser.payload.eq(Pipeline(m, summed).register("block", Cat(blocks, ends)))
        m.d.sync += self.coarser.valid.eq(summed & completes)

    def _code(self, m: Module, pipe: Pipeline, own: data.View, other: data.View, at_edge: Value) -> Value:
        """Return the code of the bond between two pixels, `_CODE_LATENCY` clocks later.

        At the frame's edges a pixel is its own neighbour.
        """
        pipe.enter(Cat(own, other, at_edge))
        steps = [pipe.register(f"step_{n}", own[n] - other[n]) for n in range(3)]
        red, green, blue = (pipe.register(f"size_{n}", self._size(step)) for n, step in enumerate(steps))
        most = pipe.register("red_or_green", Mux(red > green, red, green))
        blue = pipe.register("blue", blue)
        most = pipe.register("most", Mux(most > blue, most, blue))
        at_edge = pipe.delay_to("unjoined", at_edge, pipe.age(most))
        contrast = pipe.register("contrast", Mux(at_edge, 0, round_off(most, 1)[:-1]))

        m.submodules.table = table = memory.Memory(
            shape=shape(BOND), depth=CONTRASTS, init=self._table, attrs={"no_rw_check": 1}
        )
        load, look, loaded = table.write_port(), table.read_port(), self.tables.payload
        m.d.comb += [
            load.addr.eq(loaded.entry),
            load.data.eq(loaded.value),
            load.en.eq(self.tables.valid & (loaded.table == self._table_number)),
        ]
        return pipe.check(pipe.register("code", pipe.read(look, contrast)), _CODE_LATENCY)

    def _size(self, step: Value) -> Value:
        """Return the size of a difference of sums as that of their means, over a bit that is yet to be added.

        So the three colours are compared in nine bits at every level, and only the greatest needs an adder.
        """
        fraction = 2 * self._level
        up = step[fraction - 1] & (step[: fraction - 1].any() | step[fraction]) if fraction else 0
        return Cat(up ^ step[-1], magnitude(step.shift_right(fraction)))
