"""The stream buffers: order, rate, latency, capacity and reset."""

import random
from typing import Any

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge

from ..harness.drivers import EVERY_WAY, Pauses, Sink, Source, assert_same, power_up, reset
from ..harness.launch import setting

PAYLOADS = random.Random(1).choices(range(256), k=300)


@cocotb.test()
@cocotb.parametrize(pauses=EVERY_WAY)
async def keeps_order(dut: Any, pauses: Pauses) -> None:
    source, sink = Source(dut, "i", pauses.gaps), Sink(dut, "o", pauses.stalls)
    await power_up(dut)
    cocotb.start_soon(source.send(PAYLOADS))
    assert_same(await sink.take(len(PAYLOADS)), PAYLOADS, "payloads")
    await sink.expect_silence()


@cocotb.test()
async def moves_a_payload_a_clock_after_its_latency(dut: Any) -> None:
    source = Source(dut, "i")
    dut.o__ready.value = 1
    await power_up(dut)
    cocotb.start_soon(source.send(PAYLOADS))
    expected = [0] * setting("latency") + [1] * len(PAYLOADS) + [0]
    offers = []
    for _ in expected:
        await RisingEdge(dut.clk)
        offers.append(int(dut.o__valid.value))
    assert_same(offers, expected, "valid, clock by clock")


@cocotb.test()
async def fills_to_its_capacity_and_empties_on_reset(dut: Any) -> None:
    source = Source(dut, "i")
    dut.o__ready.value = 0
    await power_up(dut)
    capacity = setting("capacity")
    await source.send(PAYLOADS[:capacity])
    await ClockCycles(dut.clk, 5)
    assert not dut.i__ready.value
    if hasattr(dut, "level"):
        assert dut.level.value == capacity
    await reset(dut)
    await Sink(dut, "o").expect_silence()
