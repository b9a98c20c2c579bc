"""The SDRAM as a frame store."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import Out

from ..base import CALIBRATION, Store
from .capture import CaptureSearch
from .chip import PORT, Pins, Timings
from .scheduler import Scheduler


class SdramStore(Store):
    """Starts the chip, finds its read capture, and only then accepts commands on `port`."""

    pins: wiring.PureInterface
    calibration: data.View

    def __init__(self, timings: Timings) -> None:
        self.timings = timings
        super().__init__(PORT, pins=Out(Pins()), calibration=Out(CALIBRATION))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.scheduler = scheduler = Scheduler(self.timings)
        m.submodules.search = search = CaptureSearch()
        wiring.connect(m, scheduler.pins, wiring.flipped(self.pins))

        serving = Signal()
        m.d.sync += serving.eq(search.found | search.failed)
        shared = scheduler.port
        for client, turn in (self.port, serving), (search.memory, ~serving):
            m.d.comb += [
                client.command.ready.eq(shared.command.ready & turn),
                client.w.ready.eq(shared.w.ready & turn),
                client.r.valid.eq(shared.r.valid & turn),
                client.r.payload.eq(shared.r.payload),
            ]
        m.d.comb += [
            shared.command.valid.eq(Mux(serving, self.port.command.valid, search.memory.command.valid)),
            shared.command.payload.eq(Mux(serving, self.port.command.payload, search.memory.command.payload)),
            shared.w.payload.eq(Mux(serving, self.port.w.payload, search.memory.w.payload)),
            scheduler.capture.eq(search.capture),
            scheduler.delay_reset.eq(search.delay_reset),
            scheduler.delay_step.eq(search.delay_step),
            self.calibration.eq(search.calibration),
            search.memory_idle.eq(scheduler.idle),
            self.ready.eq(search.found),
            self.fault.eq(search.failed),
            self.idle.eq(serving & scheduler.idle),
        ]
        return m
