"""The control of a RAM that holds two rows, so that one is read while the next is written."""

from collections.abc import Callable

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream

from ..lib.pipeline import Pipeline, add_mapping


class PingPong:
    """Adds the flags of two banks to a module.

    While there is `room`, the writer has `write_bank`, and hands it over with a pulse of `fill`. While one is
    `filled`, the reader has `read_bank`, and hands it back with a pulse of `free`.
    """

    def __init__(self, m: Module) -> None:
        self._m = m
        self.fill, self.free, self.write_bank, self.read_bank = (
            Signal(name=name) for name in ("fill", "free", "write_bank", "read_bank")
        )
        self.room, self.filled = Signal(name="room", init=1), Signal(name="filled")
        m.d.sync += [
            self.write_bank.eq(self.write_bank ^ self.fill),
            self.read_bank.eq(self.read_bank ^ self.free),
        ]
        with m.If(self.fill & ~self.free):
            m.d.sync += [self.filled.eq(1), self.room.eq(~self.filled)]
        with m.Elif(self.free & ~self.fill):
            m.d.sync += [self.room.eq(1), self.filled.eq(~self.room)]

    def take(self, source: stream.Interface, last: Signal) -> tuple[Signal, Signal]:
        """Take rows of `last + 1` payloads, one every other clock, and fill a bank with each.

        Return the index of a payload, and a pulse on the clock after its transfer, with which to write it.
        """
        m, index, writing = self._m, Signal(len(last), name="index"), Signal(name="writing")
        ends = Signal(reset_less=True)
        m.d.comb += [source.ready.eq(self.room & ~writing), self.fill.eq(writing & ends)]
        m.d.sync += [writing.eq(source.valid & source.ready), ends.eq(index == last)]
        with m.If(writing):
            m.d.sync += index.eq(Mux(ends, 0, index + 1))
        return index, writing

    def read_backwards(
        self, last: Signal, mapping: Callable[[Pipeline, data.View], Value], results: stream.Interface
    ) -> None:
        """Give `results` what `mapping` makes of each place of each filled row, from `last` down to 0.

        A place has its `index`, and says whether it `begins` the row. A row's places follow without a gap,
        and `read_bank` holds still until the last result has left.
        """
        m = self._m
        places = stream.Signature(data.StructLayout({"index": len(last), "begins": 1, "ends": 1})).create()
        place, reading = places.payload, Signal()
        with m.If(self.free):
            m.d.sync += reading.eq(0)
        with m.Elif(self.filled & ~reading):
            m.d.sync += [reading.eq(1), places.valid.eq(1), place.eq(Cat(last, 1, last == 0))]
        with m.Elif(places.valid & places.ready):
            m.d.sync += [
                places.valid.eq(~place.ends),
                place.eq(Cat((place.index - 1)[:-1], 0, place.index == 1)),
            ]

        def with_end(pipe: Pipeline, place: data.View) -> Value:
            value = mapping(pipe, place)
            return Cat(value, pipe.delay_to("ends", place.ends, pipe.age(value)))

        mapped = add_mapping(m, "row", places, with_end)
        m.d.comb += [
            results.payload.eq(mapped.payload[:-1]),
            results.valid.eq(mapped.valid),
            mapped.ready.eq(results.ready),
        ]
        m.d.sync += self.free.eq(mapped.valid & mapped.ready & mapped.payload[-1])
