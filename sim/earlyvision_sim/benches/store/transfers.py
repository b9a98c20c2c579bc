"""The reader and the writers, against a memory that checks the port's rules."""

import random
from typing import Any

import cocotb
import numpy as np
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, RisingEdge, with_timeout

from ..harness.drivers import CLOCK_NS, EVERY_WAY, Pauses, Sink, Source, assert_same, power_up, pulse, reset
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
SPACED_RUNS = [  # the address, the length, the number of runs and the stride
    (5, 0, 1, 0),
    (7, 3 * BLOCK, 1, 2),
    (0, 1, 2, 1),
    (BLOCK - 1, 1, 9, 3),
    (3, BLOCK + 2, 4, 2 * BLOCK - 1),
    (BLOCK, BLOCK, 3, BLOCK),
    (WORDS - 9, 4, 5, 7),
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


@cocotb.test()
@cocotb.parametrize(pauses=EVERY_WAY)
async def spaced_runs_are_stored_after_some_cut_short(dut: Any, pauses: Pauses) -> None:
    source = Source(dut, "i", pauses.gaps)
    store = await set_up(dut, pauses.stalls)
    dut.runs.value, dut.stride.value, dut.length.value, dut.address.value = 9, 5, 3, 0
    await pulse(dut, dut.start)
    await with_timeout(source.send(range(7)), 1000 * CLOCK_NS, "ns")
    await reset(dut)

    for address, length, runs, stride in SPACED_RUNS:
        places = np.concatenate([addresses(address + stride * run, length) for run in range(runs)])
        words = random.Random(address).choices(range(1 << 16), k=places.size + 1)
        expected = store.words.copy()
        expected[places] = words[:-1]
        sending = cocotb.start_soon(source.send(words))
        dut.runs.value, dut.stride.value, dut.length.value, dut.address.value = runs, stride, length, address
        await pulse(dut, dut.start)
        dut.address.value = 1
        await RisingEdge(dut.clk)
        assert dut.busy.value
        await finish(dut)
        assert store.idle, "it fell idle with a burst unfinished"
        assert_same(store.words, expected, f"memory after {runs} runs of {length} words from {address}")
        await ClockCycles(dut.clk, 10)
        assert not sending.done(), "a word too many was taken"
        sending.cancel()
        await RisingEdge(dut.clk)
