"""A whole design from its UART pins, with cocotbext-uart as the other end. Any engine will do.

Settings: `identity`, `divisor`, `jobs` to run one after another, and `long_job` to cut short. The design
holds a `System` named `system`, on a `RamStore`.
"""

import logging
from dataclasses import fields, replace
from typing import Any

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge, with_timeout
from cocotbext.uart import UartSink, UartSource

from earlyvision_hdl.spec.job import Job, Program
from earlyvision_hdl.spec.packets import Command, Identity, JobState, Request, frame

from ... import model
from ..harness.drivers import CLOCK_NS, assert_same, power_up, reset
from ..harness.launch import setting
from .requester import Requester

REPLY_NS = 100_000


async def _start(dut: Any) -> Requester:
    baud = 1e9 / (setting("divisor") * CLOCK_NS)
    source = UartSource(dut.rx, baud=baud)
    await power_up(dut)
    sink = UartSink(dut.tx, baud=baud)
    for end in (source, sink):
        end.log.setLevel(logging.WARNING)

    async def send(data: bytes) -> None:
        await source.write(data)
        await source.wait()

    async def receive() -> int:
        return int((await with_timeout(sink.read(1), REPLY_NS, "ns"))[0])

    return Requester(send, receive)


async def _check(host: Requester, job: Job[Any], number: int) -> None:
    program = job.compile(setting("identity").limits)
    await host.start(program, token=number)
    got, expected = job.decode(await host.finish(program)), model.run(job)
    for field in fields(expected):
        assert_same(getattr(got, field.name), getattr(expected, field.name), f"job {number}, {field.name}")


def _preload(dut: Any, program: Program) -> Program:
    """Store a program without the link, which is slow to simulate. Return what is left to do."""
    for address, words in program.writes:
        for offset, word in enumerate(words.tolist()):
            dut.system.store.ram[address + offset].value = word
    return replace(program, writes=[])


async def _reach_mid_frame(dut: Any, program: Program) -> None:
    if not dut.busy.value:  # a short script launches the engine before the reply to RUN has ended
        await with_timeout(RisingEdge(dut.busy), program.max_cycles * CLOCK_NS, "ns")
    await ClockCycles(dut.clk, 30)
    assert dut.busy.value, "the long job's frame is too short to cut"


async def _busy_when_stopped(dut: Any) -> bool:
    while dut.running.value:
        busy = bool(dut.busy.value)
        await RisingEdge(dut.clk)
    return busy


@cocotb.test()
async def jobs_equal_the_model_after_a_reset_and_an_abort_in_mid_frame(dut: Any) -> None:
    """The jobs that are checked travel through the pins. The long job's result is never read."""
    host = await _start(dut)
    assert Identity.unpack(await host.ask(Request(Command.IDENTIFY))) == setting("identity")
    program = _preload(dut, setting("long_job").compile(setting("identity").limits))

    await host.start(program, token=98)
    await _reach_mid_frame(dut, program)
    await reset(dut)
    assert (await host.status()).job == JobState.NONE

    await host.start(program, token=99)  # the script is still in the frame store
    await _reach_mid_frame(dut, program)
    damaged = bytearray(frame(Request(Command.ABORT).pack(0)))
    damaged[2] ^= 1
    await host.send(bytes(damaged))
    await ClockCycles(dut.clk, 50)
    assert dut.running.value, "an abort with a bad CRC was obeyed"

    cut = cocotb.start_soon(_busy_when_stopped(dut))
    for number, job in enumerate(setting("jobs")):  # each begins with an abort
        await _check(host, job, number)
    assert await cut, "the abort fell between two frames"
