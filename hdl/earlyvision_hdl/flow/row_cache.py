"""The rows of a frame that lie within reach of a centre row, which moves down it."""

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2, exact_log2

from ..lib.fixed import saturate, shape
from ..lib.pipeline import Pipeline
from ..raster.block import set_frame
from ..raster.counter import RasterCounter
from ..spec.flow import formats
from ..spec.formats import Format
from ..spec.layout import SIDE

_PIXEL_BITS = formats.GREY.bits
_BLOCK_RAM_BITS = 1 << 14
_MAX_LEAD = formats.SPARE_ROWS - 2
"""Filling may be this many rows beyond the reach. One more row covers the latency of its flag."""


class CachePort(wiring.Signature):
    """A row cache, as its reader sees it.

    On every clock it reads `lanes` pixels from `column` on, in the row that is `down` from `centre`. They
    come `latency` later. Those that lie off the frame or out of reach are 0, and not `visible`.

    `centre` never moves up. `ready` says that all the rows within its reach have come, and follows a change
    of `centre` by `settling` clocks.
    """

    latency, settling = 10, 3

    def __init__(self, line_width: int, lanes: int) -> None:
        self.request = data.StructLayout(
            {
                "centre": shape(SIDE),
                "column": signed(ceil_log2(line_width + 512) + 1),
                "down": signed(formats.FLOW.bits - formats.FLOW_FRACTION + 2),
            }
        )
        pixels = data.ArrayLayout(_PIXEL_BITS, lanes)
        super().__init__(
            {"request": Out(self.request), "ready": In(1), "pixels": In(pixels), "visible": In(lanes)}
        )


class RowCache(wiring.Component):
    """After `start`, takes a frame at up to a pixel a clock, as far as there is room, and serves `port`.

    The rows lie end to end in a ring of at least `pixels`, so a narrow frame can have a long `reach`. The
    ring must hold twice the reach and `SPARE_ROWS`, and three more pixels if a row has under four. Each lane
    has a bank, and a run of pixels lies in all of them.
    """

    width: Signal
    height: Signal
    start: Signal
    reach: Signal
    i: stream.Interface
    port: wiring.PureInterface

    def __init__(self, line_width: int, pixels: int, lanes: int) -> None:
        self._line_width, self._lanes = line_width, lanes
        self._lane_bits, self._address_bits = exact_log2(lanes), ceil_log2(max(pixels, 2 * lanes))
        super().__init__(
            {
                "width": In(range(line_width + 1)),
                "height": In(shape(SIDE)),
                "start": In(1),
                "reach": In(shape(formats.REACH)),
                "i": In(stream.Signature(_PIXEL_BITS)),
                "port": In(CachePort(line_width, lanes)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe = Pipeline(m, Const(1))
        request = pipe.register("request", pipe.enter(self.port.request))
        width, height, reach = (
            pipe.register(name, getattr(self, name)) for name in ("width", "height", "reach")
        )
        row = pipe.register("row", request.centre + request.down)
        offset = pipe.multiply("offset", row[: self._address_bits], width)
        address = offset + pipe.delay_to("column", request.column, pipe.age(offset))
        address = pipe.register("address", address[: self._address_bits])

        # The banks before the first pixel's own give their next word. Two steps then turn it to lane 0.
        turn, word = address[: self._lane_bits], address[self._lane_bits :]
        lanes = self._add_banks(
            m, pipe, [*(Mux(turn > lane, word + 1, word) for lane in range(self._lanes - 1)), word]
        )
        turn = pipe.delay_to("turn", turn, pipe.age(lanes))
        lanes = pipe.register("turned", _rotate(lanes, turn[2:], 4))
        lanes = _rotate(lanes, pipe.register("fine_turn", turn[:2]), 1)

        within = Cat(row >= 0, row < height, pipe.register("size", abs(request.down)) <= reach)
        within = pipe.register("within", within).all()
        first, last = (
            pipe.register(name, saturate(pipe.register(f"raw_{name}", value), Format(self._lane_bits + 1)))
            for name, value in (("first_lane", -request.column), ("end_lane", width - request.column))
        )
        first, last = (
            pipe.delay_to(name, value, pipe.age(lanes) - 1)
            for name, value in (("late_first", first), ("late_end", Mux(within, last, 0)))
        )
        visible = pipe.register(
            "visible", Cat((first <= lane) & (last > lane) for lane in range(self._lanes))
        )
        pixels = Cat(Mux(seen, lanes.word_select(lane, _PIXEL_BITS), 0) for lane, seen in enumerate(visible))
        m.d.comb += [
            self.port.pixels.eq(pipe.check(pipe.register("pixels", pixels), CachePort.latency)),
            self.port.visible.eq(pipe.register("late_visible", visible)),
        ]
        self._add_flow_control(m, request.centre)
        return m

    def _add_banks(self, m: Module, pipe: Pipeline, words: list[Value]) -> Value:
        """Write what comes on `i`, and return the pixel at each bank's own word, three clocks later."""
        tail, entering = Signal(self._address_bits, reset_less=True), self.i.valid & self.i.ready
        with m.If(self.start):
            m.d.sync += tail.eq(0)
        with m.Elif(entering):
            m.d.sync += tail.eq(tail + 1)
        word, pixel = (
            pipe.register("written_word", tail[self._lane_bits :]),
            pipe.register("written", self.i.payload),
        )

        # A memory that fits one block RAM has no multiplexer in its slow read path.
        bits, parts = min(max(_BLOCK_RAM_BITS >> len(word), 1), _PIXEL_BITS), []
        for lane, read_word in enumerate(words):
            read_word = pipe.register(f"word_{lane}", read_word[: len(word)])
            enable = pipe.register(f"write_{lane}", entering & (tail[: self._lane_bits] == lane))
            for low in range(0, _PIXEL_BITS, bits):
                bank = memory.Memory(shape=bits, depth=1 << len(word), init=[], attrs={"no_rw_check": 1})
                m.submodules[f"bank_{lane}_{low}"] = bank
                write = bank.write_port()
                m.d.comb += [write.addr.eq(word), write.data.eq(pixel[low:]), write.en.eq(enable)]
                parts.append(pipe.read(bank.read_port(), read_word))
        return pipe.register("from_banks", Cat(parts))

    def _add_flow_control(self, m: Module, centre: Value) -> None:
        m.submodules.filling = filling = RasterCounter(self._line_width)
        set_frame(m, filling, self.width, self.height, self.start)
        # `beyond` is the last row that has come, less the reach. After `start`, the flags wait to be right.
        beyond, lead = (
            Signal(signed(SIDE.bits + 1), reset_less=True),
            Signal(signed(SIDE.bits + 2), reset_less=True),
        )
        starting, row_filled, may_fill = Signal(CachePort.settling), Signal(), Signal()
        m.d.sync += [
            starting.eq(Cat(self.start, starting)),
            row_filled.eq(filling.step & filling.last_column),
            beyond.eq(Mux(self.start, -1 - self.reach, beyond + row_filled)),
            lead.eq(beyond - centre),
        ]
        running = ~self.start & ~starting.any()
        m.d.sync += [
            self.port.ready.eq(running & ((lead >= 0) | ~filling.active)),
            may_fill.eq(running & (lead < _MAX_LEAD)),
        ]
        m.d.comb += [self.i.ready.eq(filling.active & may_fill), filling.step.eq(self.i.valid & self.i.ready)]


def _rotate(lanes: Value, turn: Value, unit: int) -> Value:
    """Return the pixels of `lanes`, moved down by `turn` times `unit` places."""
    for number, bit in enumerate(turn):
        lanes = Mux(bit, lanes.rotate_right((unit << number) * _PIXEL_BITS), lanes)
    return lanes
