"""The queue of requests, which nothing damaged or malformed gets through."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..spec.job import WORD_BITS
from ..spec.packets import (
    CODED_WRITES,
    CRC_BYTES,
    HEADER_BYTES,
    MAX_WORDS,
    WORD_BYTES,
    WRITE_UNIT_WORDS,
    Command,
)
from .framing import Received

HEADER_WORDS = HEADER_BYTES // WORD_BYTES
CRC_WORDS = CRC_BYTES // WORD_BYTES


def payload_words(opcode: Value, count: Value, *, coded: bool) -> Value:
    """Return the length of a request's payload, from the first two bytes of its header."""
    plain = Mux(opcode == Command.WRITE, count, 0)
    return (
        Mux(opcode.matches(*CODED_WRITES), count << exact_log2(WRITE_UNIT_WORDS), plain) if coded else plain
    )


class PacketFifo(wiring.Component):
    """Holds each packet back until its end, then gives its words without the CRC, or forgets it.

    A packet is forgotten if it is not intact, is not as long as its header says, or found no room among the
    `size` bytes. Once a packet's first word is offered, the rest follow with no gap, up to one a clock.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, size: int, *, coded: bool) -> None:
        self._coded = coded
        self._address_bits = exact_log2(size // WORD_BYTES)
        super().__init__({"i": In(Received), "o": Out(stream.Signature(WORD_BITS))})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        # No word is used that was read while it was written, so synthesis need add no logic for that case.
        m.submodules.ram = ram = memory.Memory(
            shape=WORD_BITS, depth=1 << self._address_bits, init=[], attrs={"no_rw_check": 1}
        )
        write, read = ram.write_port(), ram.read_port()

        # The top bit of each pointer counts laps, which tells a full queue from an empty one.
        head = Signal(self._address_bits + 1)
        committed = Signal.like(head)
        tail = Signal.like(head)
        full = Signal()  # a clock late, which is soon enough for words that come on every other
        m.d.sync += full.eq(head == Cat(tail[:-1], ~tail[-1]))

        # Gather words, and count them against the header. The counter is loaded with the payload's length
        # alone, which needs no adder, so the rest of the header and the CRC take it down to `complete`.
        complete = -(HEADER_WORDS - 1 + CRC_WORDS)
        received = self.i.payload
        low_byte, odd = Signal(8, reset_less=True), Signal()
        started, spoiled = Signal(), Signal()
        longest = MAX_WORDS * (WRITE_UNIT_WORDS if self._coded else 1)
        countdown = Signal(range(complete, longest + 1), reset_less=True)
        store = Signal()
        commit, forget = Signal(), Signal()

        m.d.sync += [commit.eq(0), forget.eq(0)]
        with m.If(self.i.valid & received.end):
            good = received.intact & started & ~spoiled & ~odd & (countdown == complete)
            m.d.sync += [commit.eq(good), forget.eq(~good), odd.eq(0), started.eq(0), spoiled.eq(0)]
        with m.Elif(self.i.valid):
            m.d.sync += [low_byte.eq(received.byte), odd.eq(~odd)]
            with m.If(odd & ~started):
                length = payload_words(low_byte, received.byte, coded=self._coded)
                m.d.sync += [started.eq(1), countdown.eq(length)]
                m.d.comb += store.eq(1)
            with m.Elif(odd):
                m.d.sync += countdown.eq(countdown - 1)
                m.d.comb += store.eq(~countdown.matches(*range(complete, complete + CRC_WORDS + 1)))
                with m.If(countdown == complete):
                    m.d.sync += spoiled.eq(1)
            with m.If(store & full):
                m.d.sync += spoiled.eq(1)

        m.d.comb += [
            write.addr.eq(head),
            write.data.eq(Cat(low_byte, received.byte)),
            write.en.eq(store & ~full),
        ]
        with m.If(forget):
            m.d.sync += head.eq(committed)
        with m.Elif(write.en):
            m.d.sync += head.eq(head + 1)
        with m.If(commit):
            m.d.sync += committed.eq(head)

        # Give them out through the RAM's register and one more.
        waiting, fetched = tail != committed, Signal()
        word = Signal(WORD_BITS, reset_less=True)
        m.d.comb += [read.addr.eq(tail), read.en.eq(self.o.ready | ~self.o.valid), self.o.payload.eq(word)]
        with m.If(read.en):
            m.d.sync += [fetched.eq(waiting), self.o.valid.eq(fetched), word.eq(read.data)]
            with m.If(waiting):
                m.d.sync += tail.eq(tail + 1)
        return m
