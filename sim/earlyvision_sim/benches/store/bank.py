"""A bank of channels, all at work at once, against a memory that checks the port's rules.

Settings: `port` and `channels`.
"""

import random
from collections.abc import Sequence
from typing import Any

import cocotb
import numpy as np
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, RisingEdge

from earlyvision_hdl.spec.job import WORD_BITS, Extent
from earlyvision_hdl.spec.registers import REGISTER_ADDRESS_BITS, WriteChannel

from ..harness.drivers import CLOCK_NS, EVERY_WAY, Pauses, Sink, Source, assert_same, power_up, pulse, reset
from ..harness.launch import setting
from ..harness.memory import FrameStore
from ..harness.registers import RegisterWriter
from .transfers import WORDS, addresses, finish

CHANNELS = setting("channels")
SHARE = WORDS // len(CHANNELS)


def apart(lengths: Sequence[int], first: int = 0) -> list[Extent]:
    """An extent for each channel, in its own share of the memory."""
    return [Extent((first + n * SHARE) % WORDS, length) for n, length in enumerate(lengths)]


class Rig:
    def __init__(self, dut: Any, pauses: Pauses) -> None:
        self.dut = dut
        self.store = FrameStore(dut, ["memory"], setting("port"), WORDS, pauses.gaps * pauses.stalls)
        self.registers = RegisterWriter(dut)
        self.ends = [
            Source(dut, f"{entry.name}_words", pauses.gaps, seed=n)
            if isinstance(entry, WriteChannel)
            else Sink(dut, f"{entry.name}_words", pauses.stalls, seed=n)
            for n, entry in enumerate(CHANNELS)
        ]
        self.random = random.Random(0)
        dut.start.value = 0

    async def set(self, extents: Sequence[Extent]) -> None:
        for entry, extent in zip(CHANNELS, extents, strict=True):
            await self.registers.set(entry.address, entry.words(extent))

    async def check(self, extents: Sequence[Extent]) -> None:
        """Start the channels, and see that they move `extents` and nothing more."""
        expected, sendings = self.store.words.copy(), []
        for end, extent in zip(self.ends, extents, strict=True):
            if isinstance(end, Source):
                words = self.random.choices(range(1 << WORD_BITS), k=extent.length + 1)
                expected[addresses(extent.address, extent.length)] = words[:-1]
                sendings.append(cocotb.start_soon(end.send(words)))
        await pulse(self.dut, self.dut.start)
        await RisingEdge(self.dut.clk)
        assert self.dut.busy.value
        await finish(self.dut)

        assert_same(self.store.words, expected, f"memory after {extents}")
        for end, extent in zip(self.ends, extents, strict=True):
            if isinstance(end, Sink):
                assert_same(end.taken, expected[addresses(extent.address, extent.length)], end.name)
                end.taken.clear()
        for sending in sendings:
            assert not sending.done(), "a word too many was taken"
            sending.cancel()
        await RisingEdge(self.dut.clk)


async def start_rig(dut: Any, pauses: Pauses = EVERY_WAY[0]) -> Rig:
    rig = Rig(dut, pauses)
    await power_up(dut)
    return rig


@cocotb.test()
@cocotb.parametrize(pauses=EVERY_WAY)
async def moves_every_extent_twice(dut: Any, pauses: Pauses) -> None:
    rig = await start_rig(dut, pauses)
    for first in range(0, WORDS, SHARE // 2 - 1):  # some runs go around the top of the memory
        extents = apart(rig.random.choices([0, 1, 2, 7, SHARE], k=len(CHANNELS)), first)
        await rig.set(extents)
        await rig.check(extents)
        await rig.check(extents)


@cocotb.test()
async def moves_the_longest_extent_on_each_channel_alone(dut: Any) -> None:
    rig = await start_rig(dut)
    for lengths in np.identity(len(CHANNELS), dtype=int) * (WORDS - 1):
        extents = apart(lengths.tolist())
        await rig.set(extents)
        await rig.check(extents)


@cocotb.test()
async def heeds_no_other_register(dut: Any) -> None:
    rig, extents = await start_rig(dut), apart([3] * len(CHANNELS))
    await rig.set(extents)
    own = {entry.address + word for entry in CHANNELS for word in range(entry.size)}
    for address in set(range(1 << REGISTER_ADDRESS_BITS)) - own:
        await rig.registers.set(address, [9])
    await rig.check(extents)


@cocotb.test()
async def keeps_its_registers_through_a_reset_and_moves_a_word_in_two_clocks(dut: Any) -> None:
    rig, extents = await start_rig(dut), apart([SHARE] * len(CHANNELS))
    await rig.set(extents)
    await pulse(dut, dut.start)
    await ClockCycles(dut.clk, SHARE)
    await reset(dut)
    assert not dut.busy.value
    began = get_sim_time("ns")
    await rig.check(extents)
    assert (get_sim_time("ns") - began) / CLOCK_NS < 2.5 * WORDS
