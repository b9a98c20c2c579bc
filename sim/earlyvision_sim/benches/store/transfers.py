"""The reader and the writer, against a memory that checks the port's rules."""

import random
from typing import Any

import cocotb
import numpy as np
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, RisingEdge

from ..harness.drivers import CLOCK_NS, EVERY_WAY, Pauses, Sink, Source, assert_same, power_up, reset
from ..harness.launch import setting
from ..harness.memory import FrameStore

PORT = setting("port")
WORDS = 1 << PORT.address_bits
BLOCK = PORT.burst_words
RUNS = [
    (5, 0),
    (0, 1),
    (BLOCK - 1, 1),
    (BLOCK - 1, 2),
    (BLOCK, BLOCK),
    (BLOCK, 0),
    (3, 2 * BLOCK - 3),
    (2 * BLOCK + 1, 9 * BLOCK + 2),
    (WORDS - 3, WORDS - 1),  # around the top of the memory, and back into the block where it began
]


def addresses(address: int, length: int) -> np.ndarray:
    return np.arange(address, address + length) % WORDS


async def start(dut: Any, address: int, length: int) -> None:
    dut.address.value, dut.length.value, dut.start.value = address, length, 1
    await RisingEdge(dut.clk)
    dut.address.value, dut.length.value, dut.start.value = 1, 1, 0
    await RisingEdge(dut.clk)
    assert dut.busy.value


async def finish(dut: Any) -> None:
    for _ in range(20 * WORDS):
        if not dut.busy.value:
            return
        await RisingEdge(dut.clk)
    raise AssertionError("still busy")


async def set_up(dut: Any, pauses: float) -> FrameStore:
    store = FrameStore(dut, ["memory"], PORT, WORDS, pauses)
    dut.start.value = 0
    await power_up(dut)
    return store


async def check_read(dut: Any, store: FrameStore, sink: Sink, address: int, length: int) -> None:
    await start(dut, address, length)
    await finish(dut)
    assert_same(sink.taken, store.words[addresses(address, length)], f"{length} words from {address}")
    sink.taken.clear()


async def check_write(dut: Any, store: FrameStore, source: Source, address: int, length: int) -> None:
    words = random.Random(address + length).choices(range(1 << 16), k=length + 1)
    expected = store.words.copy()
    expected[addresses(address, length)] = words[:length]
    sending = cocotb.start_soon(source.send(words))
    await start(dut, address, length)
    await finish(dut)
    assert_same(store.words, expected, f"memory after {length} words to {address}")
    assert not sending.done(), "a word too many was taken"
    sending.cancel()
    await RisingEdge(dut.clk)


@cocotb.test()
@cocotb.parametrize(pauses=EVERY_WAY)
async def reader_gives_every_run(dut: Any, pauses: Pauses) -> None:
    sink = Sink(dut, "o", pauses.stalls)
    store = await set_up(dut, pauses.gaps)
    for run in RUNS:
        await check_read(dut, store, sink, *run)
    await sink.expect_silence()


@cocotb.test()
async def reader_recovers_from_reset_and_gives_a_word_a_clock(dut: Any) -> None:
    sink = Sink(dut, "o")
    store = await set_up(dut, 0)
    await start(dut, 1, 9 * BLOCK)
    await ClockCycles(dut.clk, 3 * BLOCK)
    await reset(dut)
    began = get_sim_time("ns")
    await check_read(dut, store, sink, 0, WORDS - 1)
    assert (get_sim_time("ns") - began) / CLOCK_NS < WORDS + 12


@cocotb.test()
@cocotb.parametrize(pauses=EVERY_WAY)
async def writer_stores_every_run(dut: Any, pauses: Pauses) -> None:
    source = Source(dut, "i", pauses.gaps)
    store = await set_up(dut, pauses.stalls)
    for run in RUNS:
        await check_write(dut, store, source, *run)


@cocotb.test()
async def writer_recovers_from_reset_and_takes_a_word_a_clock(dut: Any) -> None:
    source = Source(dut, "i")
    store = await set_up(dut, 0)
    await start(dut, 1, 9 * BLOCK)
    await source.send(range(3 * BLOCK))
    await reset(dut)
    began = get_sim_time("ns")
    await check_write(dut, store, source, 0, WORDS - 1)
    assert (get_sim_time("ns") - began) / CLOCK_NS < WORDS + 2 * BLOCK + 12
