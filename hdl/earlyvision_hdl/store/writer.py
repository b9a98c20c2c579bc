"""Turns a stream into a run of words in the frame store."""

from amaranth import Module, Signal, signed
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..spec.job import WORD_BITS
from ..streams import Fifo
from .bursts import BUFFERED_BURSTS, BurstPlanner
from .port import BurstPort, PortParams


class Writer(wiring.Component):
    """On a pulse of `start`, takes exactly `length` words and stores them from `address`, a word a clock.

    Any alignment and any length will do, 0 included; both are sampled at `start`. `busy` is high from the
    next clock until just after the memory has taken the last word, and only then may `start` come again.
    A reset leaves junk in the bursts already asked for; let the memory fall idle before the next start.
    """

    start: Signal
    address: Signal
    length: Signal
    i: stream.Interface
    memory: wiring.PureInterface
    busy: Signal

    def __init__(self, port: PortParams) -> None:
        self.port = port
        super().__init__(
            {
                "start": In(1),
                "address": In(port.address_bits),
                "length": In(port.address_bits),
                "i": In(stream.Signature(WORD_BITS)),
                "memory": Out(BurstPort(port)),
                "busy": Out(1),
            }
        )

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
