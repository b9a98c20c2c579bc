"""Any engine, running whole jobs from a frame store that pauses at random. The bench is its sequencer."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge, with_timeout

from earlyvision_hdl.engine.base import Engine
from earlyvision_hdl.spec.job import Job, Limits, Program
from earlyvision_hdl.spec.script import COUNT_BITS, Opcode
from earlyvision_hdl.store.port import PortParams

from ... import model
from .drivers import CLOCK_NS, assert_same, power_up, pulse, reset
from .launch import run_bench, setting
from .memory import FrameStore
from .registers import RegisterWriter


def run_engine(
    make: Callable[[Limits, PortParams], Engine],
    folder: Path,
    limits: Limits,
    jobs: Sequence[Job[Any]],
    cut: tuple[int, int] = (3, 45),
    *,
    direct: bool = False,
) -> None:
    """Check an engine against the model on each of `jobs`, and then on the last one after a reset.

    The reset interrupts the first job. `cut` gives the launch, counted from 1, and the clocks after it. The
    frame store's port has bursts, unless it is `direct`.
    """
    port = PortParams(limits.address_bits, burst_bits=0 if direct else 3, direct=direct)
    engine = make(limits, port)
    run_bench(
        engine,
        "harness.engine",
        folder,
        limits=limits,
        port=port,
        channels=len(engine.memory),
        jobs=jobs,
        cut=cut,
    )


class _EngineBench:
    def __init__(self, dut: Any) -> None:
        self.dut, self.limits = dut, setting("limits")
        names = [f"memory__{channel}" for channel in range(setting("channels"))]
        self.store = FrameStore(dut, names, setting("port"), self.limits.memory_words)
        self.registers = RegisterWriter(dut, "control__registers")
        dut.control__launch.value = 0

    async def play(self, program: Program) -> None:
        for address, words in program.writes:
            self.store.words[address : address + words.size] = words
        script = iter(self.store.words[program.entry :].tolist())
        while (instruction := divmod(next(script), 1 << COUNT_BITS))[0] != Opcode.HALT:
            if instruction[0] == Opcode.SET:
                await self.registers.set(next(script), [next(script) for _ in range(instruction[1])])
            else:
                await pulse(self.dut, self.dut.control__launch)
                await FallingEdge(self.dut.control__busy)
                assert self.store.idle, "the engine fell idle with a burst unfinished"

    async def check(self, job: Job[Any], name: str) -> None:
        program = job.compile(self.limits)
        await with_timeout(self.play(program), program.max_cycles * CLOCK_NS, "ns")
        got = job.decode([self.store.words[read.address :][: read.length] for read in program.reads])
        for field, expected in vars(model.run(job)).items():
            assert_same(getattr(got, field), expected, f"{name}, {field}")


@cocotb.test()
async def consecutive_jobs(dut: Any) -> None:
    bench = _EngineBench(dut)
    await power_up(dut)
    for number, job in enumerate(setting("jobs")):
        bench.store.pauses = 0.6 * (number % 2)
        await bench.check(job, f"job {number}")


@cocotb.test()
async def reset_in_mid_job(dut: Any) -> None:
    bench = _EngineBench(dut)
    await power_up(dut)
    first, *_, last = setting("jobs")
    program = first.compile(bench.limits)
    playing = cocotb.start_soon(bench.play(program))
    launch, clocks = setting("cut")
    for _ in range(launch):
        await with_timeout(RisingEdge(dut.control__busy), program.max_cycles * CLOCK_NS, "ns")
    await ClockCycles(dut.clk, clocks)
    assert dut.control__busy.value, "the first job's launch is too short to cut"
    playing.cancel()
    await reset(dut)
    await bench.check(last, "the job after a reset")
