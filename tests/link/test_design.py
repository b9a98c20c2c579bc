"""Each engine in a whole design, from the UART pins."""

from dataclasses import replace
from typing import NamedTuple

import pytest
from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from earlyvision_hdl.engine.base import Engine
from earlyvision_hdl.flow.engine import FlowEngine
from earlyvision_hdl.link.uart import MIN_DIVISOR, Uart
from earlyvision_hdl.match.engine import MatchEngine
from earlyvision_hdl.matrix.engine import MatrixEngine
from earlyvision_hdl.plate.engine import PlateEngine
from earlyvision_hdl.spec.job import Job, Limits
from earlyvision_hdl.spec.packets import Identity
from earlyvision_hdl.stereo.engine import StereoEngine
from earlyvision_hdl.store.port import PortParams
from earlyvision_hdl.store.ram import RamStore
from earlyvision_hdl.surface.engine import SurfaceEngine
from earlyvision_hdl.system import System
from earlyvision_sim.benches.harness.launch import run_bench
from earlyvision_sim.model.flow import stimulus as flow_jobs
from earlyvision_sim.model.match import stimulus as match_jobs
from earlyvision_sim.model.matrix import stimulus as matrix_jobs
from earlyvision_sim.model.plate import stimulus as plate_jobs
from earlyvision_sim.model.stereo import stimulus as stereo_jobs
from earlyvision_sim.model.surface import stimulus as surface_jobs

CLOCK_HZ = 100_000_000


class Case(NamedTuple):
    engine_class: type[Engine]
    stages: int
    line_width: int
    jobs: list[Job]
    long_job: Job
    """It must still be running after two aborts have crossed the serial line."""
    memory_words: int = 4096


def brief_flow_job(height, width):
    """Its levels share their tables, so that those cross the serial line once."""
    job = flow_jobs.random_job(2, height, width, steps=2, rounds=1)
    return replace(job, levels=[replace(level, constants=job.levels[0].constants) for level in job.levels])


CASES = {
    "surface": Case(
        SurfaceEngine,
        stages=2,
        line_width=32,
        jobs=[
            surface_jobs.random_job(1, 3, 5, steps=1, levels=2),
            surface_jobs.random_job(6, 1, 1, steps=2, levels=1),
        ],
        long_job=surface_jobs.random_job(8, 47, 32, steps=2, levels=1),
    ),
    "flow": Case(
        FlowEngine,
        stages=2,
        line_width=32,
        jobs=[brief_flow_job(3, 5)],
        long_job=brief_flow_job(80, 32),
        memory_words=16384,
    ),
    "stereo": Case(
        StereoEngine,
        stages=2,
        line_width=20,
        jobs=[stereo_jobs.random_job(0, 3, 9, disparities=5)],
        long_job=stereo_jobs.random_job(2, 5, 20, disparities=16),
    ),
    "match": Case(
        MatchEngine,
        stages=2,
        line_width=8,
        jobs=[
            match_jobs.random_match(2, 3, 4, sweeps=2),
            match_jobs.random_structure(0, [3, 4, 3], sweeps=2),
        ],
        long_job=match_jobs.random_match(0, 8, 8, sweeps=20),
    ),
    "matrix": Case(
        MatrixEngine,
        stages=2,
        line_width=12,
        jobs=[matrix_jobs.random_job(0, 3, 3)],
        long_job=matrix_jobs.random_job(2, 12, 12),
    ),
    "plate": Case(
        PlateEngine,
        stages=1,
        line_width=16,
        jobs=[plate_jobs.random_job(1, 3, 4, steps=1)],
        long_job=plate_jobs.random_job(2, 9, 13, steps=4),
    ),
}


class Design(wiring.Component):
    rx: In(1, init=1)
    tx: Out(1, init=1)
    running: Out(1)
    busy: Out(1)

    def __init__(self, engine_class, identity, direct):
        self.engine_class, self.identity, self.direct = engine_class, identity, direct
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        limits = self.identity.limits
        port = PortParams(limits.address_bits, burst_bits=0 if self.direct else 4, direct=self.direct)
        engine = self.engine_class(limits, port)
        m.submodules.uart = uart = Uart(MIN_DIVISOR)
        m.submodules.system = system = System(engine, self.identity, RamStore(port, limits.memory_words))
        wiring.connect(m, uart.o, system.i)
        wiring.connect(m, system.o, uart.i)
        m.d.comb += [
            uart.rx.eq(self.rx),
            self.tx.eq(uart.tx),
            self.running.eq(system.running),
            self.busy.eq(engine.control.busy),
        ]
        return m


@pytest.mark.parametrize(("engine", "direct"), [*((engine, False) for engine in CASES), ("surface", True)])
def test_the_design_from_its_pins(engine, direct, tmp_path):
    case = CASES[engine]
    limits = Limits(case.stages, case.line_width, case.memory_words)
    identity = Identity("bench", engine, limits, clock_hz=CLOCK_HZ, baud=CLOCK_HZ // MIN_DIVISOR)
    run_bench(
        Design(case.engine_class, identity, direct),
        "link.design",
        tmp_path,
        identity=identity,
        divisor=MIN_DIVISOR,
        jobs=case.jobs,
        long_job=case.long_job,
    )
