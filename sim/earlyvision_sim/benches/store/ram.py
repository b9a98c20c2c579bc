"""The on-chip frame store."""

from typing import Any

import cocotb
from cocotb.triggers import ClockCycles

from ..harness.drivers import power_up
from ..harness.launch import setting
from ..harness.memory import Client


@cocotb.test()
@cocotb.parametrize(gaps=[0.0, 0.8])
async def reads_back_what_was_written(dut: Any, gaps: float) -> None:
    client = Client(dut, "port", setting("port"), gaps)
    await power_up(dut)
    running = cocotb.start_soon(client.run(client.random_bursts([0, 1, 6, 15], 150)))
    await ClockCycles(dut.clk, 20)
    assert not dut.idle.value
    await running
    await ClockCycles(dut.clk, 2)
    assert (dut.ready.value, dut.fault.value, dut.idle.value) == (1, 0, 1)
