"""Turns a stream into evenly spaced runs of words in the frame store, such as a part of each row."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In

from ..spec.job import WORD_BITS
from .bursts import Channel
from .port import PortParams
from .writer import Writer


class RunWriter(Channel):
    """Writes one or more `runs` of `length` words, which start `stride` words apart.

    Those three hold still while it is busy. A run starts only once the memory has taken all of the last.
    """

    runs: Signal
    stride: Signal
    i: stream.Interface

    def __init__(self, port: PortParams) -> None:
        super().__init__(port, runs=In(WORD_BITS), stride=In(WORD_BITS), i=In(stream.Signature(WORD_BITS)))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.writer = writer = Writer(self.port)
        wiring.connect(m, wiring.flipped(self.i), writer.i)
        wiring.connect(m, writer.memory, wiring.flipped(self.memory))

        address, left = Signal.like(self.address, reset_less=True), Signal.like(self.runs, reset_less=True)
        more, ended = Signal(reset_less=True), self.busy & ~writer.start & ~writer.busy
        m.d.comb += [writer.address.eq(address), writer.length.eq(self.length)]
        m.d.sync += [more.eq(left[1:].any()), writer.start.eq(self.start | (ended & more))]
        with m.If(self.start):
            m.d.sync += [self.busy.eq(1), address.eq(self.address), left.eq(self.runs)]
        with m.Elif(ended):
            m.d.sync += [self.busy.eq(more), address.eq(address + self.stride), left.eq(left - 1)]
        return m
