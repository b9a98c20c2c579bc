"""`Uart`, against cocotbext-uart. Setting: `divisor`."""

import logging
import random
from typing import Any

import cocotb
from cocotb.triggers import ClockCycles, FallingEdge, Timer
from cocotb.utils import get_sim_time
from cocotbext.uart import UartSink, UartSource

from earlyvision_hdl.spec.packets import BITS_PER_BYTE

from ..harness.drivers import CLOCK_NS, Sink, Source, power_up
from ..harness.launch import setting

BYTES = [0x00, 0xFF, 0x55, 0xAA, 0x01, 0x80, *random.Random(1).randbytes(10)]


def _bit_ns() -> float:
    return float(setting("divisor") * CLOCK_NS)


async def _start(dut: Any) -> tuple[Source, Sink]:
    dut.rx.value = 1
    ends = Source(dut, "i"), Sink(dut, "o")
    await power_up(dut)
    return ends


@cocotb.test()
@cocotb.parametrize(speed=[0.98, 1.0, 1.02])
async def receives_from_a_sender_whose_clock_is_off(dut: Any, speed: float) -> None:
    _, sink = await _start(dut)
    line = UartSource(dut.rx, baud=1e9 / round(_bit_ns() / speed))
    line.log.setLevel(logging.WARNING)
    await Timer(3, "ns")
    await line.write(BYTES)
    assert await sink.take(len(BYTES)) == BYTES
    await sink.expect_silence()


@cocotb.test()
async def ignores_a_glitch_and_a_missing_stop_bit(dut: Any) -> None:
    _, sink = await _start(dut)
    for low_clocks in (1, round(setting("divisor") * BITS_PER_BYTE)):
        dut.rx.value = 0
        await ClockCycles(dut.clk, low_clocks)
        dut.rx.value = 1
        await sink.expect_silence(round(setting("divisor") * 12))


@cocotb.test()
async def sends_back_to_back_at_the_exact_rate(dut: Any) -> None:
    source, _ = await _start(dut)
    line = UartSink(dut.tx, baud=1e9 / _bit_ns())
    line.log.setLevel(logging.WARNING)
    cocotb.start_soon(source.send([0xFF] * 7 + BYTES))  # 0xFF falls only at its start bit
    starts = []
    for _ in range(7):
        await FallingEdge(dut.tx)
        starts.append(get_sim_time("ns"))
    for n, start in enumerate(starts):
        assert abs(start - starts[0] - n * BITS_PER_BYTE * _bit_ns()) < CLOCK_NS, f"byte {n} is out of time"
    await Timer(round((len(BYTES) + 3) * BITS_PER_BYTE * _bit_ns()), "ns")
    assert list(line.read_nowait()) == [0xFF] * 7 + BYTES
