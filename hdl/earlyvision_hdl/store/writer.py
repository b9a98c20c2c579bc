"""Turns a stream into a run of words in the frame store."""

from amaranth import Module, Signal, signed
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In

from ..lib.streams import Fifo
from ..spec.job import WORD_BITS
from .bursts import BUFFERED_BURSTS, BurstPlanner, Channel
from .port import PortParams


class Writer(Channel):
    """Takes exactly `length` words from `i`, and is busy until the memory has taken the last.

    A reset leaves junk in the bursts already asked for; let the memory fall idle before the next start.
    """

    i: stream.Interface

    def __init__(self, port: PortParams) -> None:
        super().__init__(port, i=In(stream.Signature(WORD_BITS)))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.planner = planner = BurstPlanner(self.port, write=True)
        m.submodules.fifo = fifo = Fifo(WORD_BITS, BUFFERED_BURSTS * self.port.burst_words)
        wiring.connect(m, planner.command, wiring.flipped(self.memory.command))

        # Minus the number of words still to take, so that its sign says whether there are any. It is loaded
        # with one too few, which needs no adder, and counts once on the clock after.
        shortfall = Signal(signed(self.port.address_bits + 1))
        loaded = Signal()
        taking = shortfall[-1] & ~loaded
        m.d.comb += [
            planner.start.eq(self.start),
            planner.address.eq(self.address),
            planner.length.eq(self.length),
            fifo.i.payload.eq(self.i.payload),
            fifo.i.valid.eq(self.i.valid & taking),
            self.i.ready.eq(fifo.i.ready & taking),
            self.memory.w.payload.eq(fifo.o.payload),
            fifo.o.ready.eq(self.memory.w.ready),
        ]

        # The address of the next word to enter. It leads the planner by a FIFO at most: low bits suffice.
        position = Signal(min(len(fifo.level), len(planner.end)), reset_less=True)
        block = position[self.port.burst_bits :]
        m.d.comb += planner.allowed.eq((block != planner.block[: len(block)]) | ~taking)

        entering = self.i.valid & self.i.ready
        m.d.sync += loaded.eq(self.start)
        with m.If(entering):
            m.d.sync += position.eq(position + 1)
        with m.If(entering | loaded):
            m.d.sync += shortfall.eq(shortfall + 1)
        with m.If(~planner.busy & (fifo.level == 0)):
            m.d.sync += self.busy.eq(0)
        with m.If(self.start):
            m.d.sync += [self.busy.eq(1), position.eq(self.address), shortfall.eq(-1 ^ self.length)]
        return m
