"""Finds the moment at which the SDRAM's read words can be sampled."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...spec.job import WORD_BITS
from ..port import BurstPort
from .chip import PORT
from .scheduler import CAPTURES

PASSES = 16
"""How often a capture must read the pattern without an error."""


class CaptureSearch(wiring.Component):
    """Writes a pattern to the first block, and reads it with each `capture` until one is `found`.

    It tries the latest first: a board warms after power-up, and its words then come later. If none works
    it has `failed`. Either flag rises while the memory is idle, and stays.
    """

    memory: wiring.PureInterface
    memory_idle: Signal
    capture: Signal
    found: Signal
    failed: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "memory": Out(BurstPort(PORT)),
                "memory_idle": In(1),
                "capture": Out(range(CAPTURES), init=CAPTURES - 1),
                "found": Out(1),
                "failed": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        memory = self.memory

        # No two words are alike, and most lines switch on every one, which is the worst case for noise.
        index = Signal(PORT.burst_bits)
        pattern = index[1:].replicate(WORD_BITS)[:WORD_BITS] ^ index[0].replicate(WORD_BITS)
        with m.If(memory.w.ready | memory.r.valid):
            m.d.sync += index.eq(index + 1)
        m.d.comb += [
            memory.command.payload.address.eq(0),
            memory.command.payload.extra.eq(PORT.burst_words - 1),
            memory.w.payload.eq(pattern),
        ]

        written, wrong = Signal(), Signal()
        passes = Signal(range(PASSES))
        m.d.comb += memory.command.payload.write.eq(~written)
        with m.If(memory.r.valid & (memory.r.payload != pattern)):
            m.d.sync += wrong.eq(1)

        with m.FSM():
            with m.State("ask"):
                m.d.comb += memory.command.valid.eq(1)
                with m.If(memory.command.ready):
                    m.next = "wait"
            with m.State("wait"), m.If(self.memory_idle):
                m.next = "judge"
            with m.State("judge"):
                m.d.sync += [written.eq(1), wrong.eq(0), passes.eq(passes + written)]
                m.next = "ask"
                with m.If(wrong & (self.capture == 0)):
                    m.d.sync += self.failed.eq(1)
                    m.next = "done"
                with m.Elif(wrong):
                    m.d.sync += [self.capture.eq(self.capture - 1), passes.eq(0)]
                with m.Elif(passes == PASSES - 1):
                    m.d.sync += self.found.eq(1)
                    m.next = "done"
            with m.State("done"):
                pass
        return m
