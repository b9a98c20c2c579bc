"""The SDRAM controller, against the model of the chip, which fails the bench on any broken timing."""

import random
from typing import Any

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import FallingEdge, First, RisingEdge, with_timeout

from earlyvision_hdl.store.sdram.chip import PORT, Timings

from ..harness.drivers import CLOCK_NS, power_up
from ..harness.launch import setting
from ..harness.memory import Burst, Client
from .sdram_chip import Chip

TIMINGS: Timings = setting("timings")
BLOCK = PORT.burst_words


async def attach_chip(dut: Any) -> None:
    chip = Chip(setting("library"), TIMINGS.clock_hz, setting("read_delay_ps"))
    # A test may cut the controller's power-up wait, to be quick. The chip has then had power for longer.
    chip.clock(clocks=TIMINGS.at_least(Timings.power_up - TIMINGS.power_up))
    names = "command", "bank", "address", "mask", "data", "drive", "delay_reset", "delay_step"
    outputs = [dut[f"pins__{name}"] for name in names]
    edge, samples = FallingEdge(dut.clk), [0, 0]
    while True:
        await edge
        dut.pins__samples__0.value, dut.pins__samples__1.value = samples
        samples = chip.clock(*(int(pin.value) for pin in outputs))


async def start_up(dut: Any) -> Client:
    client = Client(dut, "port", PORT)
    dut.pins__samples__0.value = dut.pins__samples__1.value = 0
    await power_up(dut)
    cocotb.start_soon(attach_chip(dut))
    await with_timeout(First(RisingEdge(dut.ready), RisingEdge(dut.fault)), 80_000 * CLOCK_NS, "ns")
    await RisingEdge(dut.clk)
    return client


@cocotb.test()
async def reads_back_random_bursts(dut: Any) -> None:
    client = await start_up(dut)
    assert (dut.ready.value, dut.fault.value) == (1, 0)
    # A block for each address bit, so that two addresses in one cell would show.
    blocks = [0, *(1 << bit for bit in range(PORT.address_bits - PORT.burst_bits))]
    reread = [Burst(block * BLOCK, 2, write=False) for block in blocks]
    await client.run(client.random_bursts(blocks, setting("bursts")) + reread)


@cocotb.test()
async def keeps_the_bus_busy(dut: Any) -> None:
    """Three frames are read and one written, in step, at a spacing that is a multiple of every row."""
    client = await start_up(dut)
    frames = [n * 640 * 480 for n in random.Random(1).sample(range(50), 4)]
    offsets = range(0, 12 * BLOCK, BLOCK)
    await client.run([Burst(frame + offset, BLOCK, write=True) for frame in frames[:3] for offset in offsets])

    bursts = [Burst(frame + offset, BLOCK, frame == frames[3]) for offset in offsets for frame in frames]
    began = get_sim_time("ns")
    await client.run(bursts)
    busy = len(bursts) * BLOCK * CLOCK_NS / (get_sim_time("ns") - began)
    cocotb.log.info("the bus was busy on %.1f%% of clocks", 100 * busy)
    assert busy > 0.92


@cocotb.test()
async def reports_a_fault_and_still_serves(dut: Any) -> None:
    client = await start_up(dut)
    assert (dut.ready.value, dut.fault.value) == (0, 1)
    await client.run([Burst(0, BLOCK, write=True)])
