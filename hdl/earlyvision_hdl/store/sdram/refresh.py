"""The SDRAM's start-up sequence, and the refreshes that follow it."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import Out

from .chip import START_UP_REFRESHES, Command, Timings


class RefreshTimer(wiring.Component):
    """Offers a command each refresh interval: first those that start the chip, then refreshes for ever.

    The interval runs on while a command waits, so lateness does not add up; each must be taken within it.
    `started` rises an interval after the mode is set.
    """

    o: stream.Interface
    started: Signal

    def __init__(self, timings: Timings) -> None:
        self.timings = timings
        super().__init__({"o": Out(stream.Signature(Command)), "started": Out(1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        interval = self.timings.at_most(self.timings.t_refi)
        precharge_step = self.timings.at_least(self.timings.power_up) // interval
        mode_step = precharge_step + START_UP_REFRESHES + 1

        clocks = Signal(range(interval))
        tick = Signal()
        m.d.sync += [clocks.eq(clocks + 1), tick.eq(clocks == interval - 2)]
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)

        step = Signal(range(mode_step + 2))
        with m.If(tick):
            m.d.sync += [clocks.eq(0), self.o.valid.eq(step >= precharge_step)]
            with m.If(step > mode_step):
                m.d.sync += self.started.eq(1)
            with m.Else():
                m.d.sync += step.eq(step + 1)
            with m.Switch(step):
                with m.Case(precharge_step):
                    m.d.sync += self.o.payload.eq(Command.PRECHARGE)
                with m.Case(mode_step):
                    m.d.sync += self.o.payload.eq(Command.SET_MODE)
                with m.Default():
                    m.d.sync += self.o.payload.eq(Command.REFRESH)
        return m
