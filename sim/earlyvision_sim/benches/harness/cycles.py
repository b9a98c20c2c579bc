"""Counts the clock cycles that an engine takes for a job, so that a test can pin them.

The engine runs behind the real sequencer and arbiter, on a frame store of on-chip RAM, and the count is the
one that a board reports. It is exact because that RAM, unlike an SDRAM, never pauses to refresh.
"""

from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import FallingEdge, with_timeout

from earlyvision_hdl.spec.job import Job, Limits
from earlyvision_hdl.spec.networks import find_network, load
from earlyvision_hdl.spec.packets import Identity
from earlyvision_hdl.store.port import PortParams
from earlyvision_hdl.store.ram import RamStore
from earlyvision_hdl.system import System

from ... import model
from ..link.requester import Requester
from .drivers import CLOCK_NS, Sink, Source, assert_same, power_up
from .launch import run_bench, setting


def count_cycles(job: Job[Any], limits: Limits, folder: Path) -> int:
    """Run `job` on an engine of the size `limits`, check the result against the model, and return the cycles.

    The simulation is built in `folder`. It runs on Icarus, so keep the job to a few thousand cycles.
    """
    port = PortParams(limits.address_bits, burst_bits=4)
    engine = load(find_network(job.engine).engine)(limits, port)
    identity = Identity("bench", job.engine, limits, clock_hz=10**9 // CLOCK_NS)
    count_file = folder.resolve() / "cycles.txt"
    system = System(engine, identity, RamStore(port, limits.memory_words))
    run_bench(system, "harness.cycles", folder, job=job, limits=limits, count_file=count_file)
    return int(count_file.read_text())


@cocotb.test()
async def one_job(dut: Any) -> None:
    source, sink = Source(dut, "i"), Sink(dut, "o")

    async def receive() -> int:
        return (await sink.take(1))[0]

    host, job = Requester(source.send, receive), setting("job")
    program = job.compile(setting("limits"))
    await power_up(dut)
    await host.start(program, token=1)
    if dut.running.value:  # waiting on the pin is quicker to simulate than polling
        await with_timeout(FallingEdge(dut.running), program.max_cycles * CLOCK_NS, "ns")
    got = job.decode(await host.finish(program))
    for field, expected in vars(model.run(job)).items():
        assert_same(getattr(got, field), expected, field)
    setting("count_file").write_text(str((await host.status()).cycles))
