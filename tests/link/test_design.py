from dataclasses import replace

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from earlyvision_hdl.core import Core
from earlyvision_hdl.flow.engine import FlowEngine
from earlyvision_hdl.link.uart import LEAST_DIVISOR, Uart
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.packets import Identity
from earlyvision_hdl.store.port import PortParams
from earlyvision_hdl.store.ram import RamStore
from earlyvision_hdl.surface.engine import SurfaceEngine
from earlyvision_sim.benches.launch import run_bench
from earlyvision_sim.model import flow_jobs
from earlyvision_sim.model.surface_jobs import random_job

LIMITS = Limits(stages=2, line_width=32, memory_words=4096)
IDENTITY = Identity("bench", "surface", LIMITS, clock_hz=100_000_000, baud=100_000_000 // LEAST_DIVISOR)


class Design(wiring.Component):
    rx: In(1, init=1)
    tx: Out(1, init=1)
    running: Out(1)
    busy: Out(1)

    def __init__(self, engine_class, identity):
        self.engine_class, self.identity = engine_class, identity
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        port = PortParams(LIMITS.address_bits, burst_bits=4)
        engine = self.engine_class(LIMITS, port)
        m.submodules.uart = uart = Uart(LEAST_DIVISOR)
        m.submodules.core = core = Core(engine, self.identity, port)
        m.submodules.store = store = RamStore(port, LIMITS.memory_words)
        wiring.connect(m, uart.o, core.i)
        wiring.connect(m, core.o, uart.i)
        wiring.connect(m, core.memory, store.port)
        m.d.comb += [
            uart.rx.eq(self.rx),
            self.tx.eq(uart.tx),
            core.memory_ready.eq(store.ready),
            core.memory_fault.eq(store.fault),
            core.memory_idle.eq(store.idle),
            self.running.eq(core.running),
            self.busy.eq(engine.control.busy),
        ]
        return m


def test_the_surface_design_from_its_pins(tmp_path):
    run_bench(
        Design(SurfaceEngine, IDENTITY),
        "design",
        tmp_path,
        identity=IDENTITY,
        divisor=LEAST_DIVISOR,
        jobs=[random_job(1, 3, 5, steps=1, levels=2), random_job(6, 1, 1, steps=2, levels=1)],
        long_job=random_job(0, 9, 13, steps=12, levels=1),
    )


def test_the_flow_design_from_its_pins(tmp_path):
    identity = replace(IDENTITY, engine="flow")
    run_bench(
        Design(FlowEngine, identity),
        "design",
        tmp_path,
        identity=identity,
        divisor=LEAST_DIVISOR,
        jobs=[flow_jobs.random_job(0, 3, 5, steps=2, levels=1, rounds=1)],
        long_job=flow_jobs.random_job(2, 9, 26, steps=2, levels=1, rounds=1),
    )
