"""Turns a run of words in the frame store into a stream."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import Out

from ..lib.streams import Fifo
from ..spec.job import WORD_BITS
from .bursts import BUFFERED_BURSTS, BurstPlanner, Channel
from .port import PortParams


class Reader(Channel):
    """Streams the words on `o`.

    Words still owed from before a reset are dropped, if the memory falls idle before the next start.
    """

    o: stream.Interface

    def __init__(self, port: PortParams) -> None:
        super().__init__(port, o=Out(stream.Signature(WORD_BITS)))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.planner = planner = BurstPlanner(self.port, write=False)
        m.submodules.fifo = fifo = Fifo(WORD_BITS, BUFFERED_BURSTS * self.port.burst_words)
        wiring.connect(m, planner.command, wiring.flipped(self.memory.command))
        wiring.connect(m, fifo.o, wiring.flipped(self.o))
        m.d.comb += [
            planner.start.eq(self.start),
            planner.address.eq(self.address),
            planner.length.eq(self.length),
            fifo.i.payload.eq(self.memory.r.payload),
            fifo.i.valid.eq(self.memory.r.valid & self.busy),
        ]

        # The address of the next word to leave. It trails the planner by a FIFO at most: low bits suffice.
        position = Signal(min(len(fifo.level), len(planner.end)), reset_less=True)
        block = position[self.port.burst_bits :]
        m.d.comb += planner.allowed.eq((planner.block - block)[: len(block)] < BUFFERED_BURSTS)

        with m.If(self.o.valid & self.o.ready):
            m.d.sync += position.eq(position + 1)
        with m.If(~planner.busy & (position == planner.end[: len(position)])):
            m.d.sync += self.busy.eq(0)
        with m.If(self.start):
            m.d.sync += [self.busy.eq(1), position.eq(self.address)]
        return m
