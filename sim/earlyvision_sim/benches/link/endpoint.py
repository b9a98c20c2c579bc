"""A `System` on a RAM, from the byte streams. The bench plays the engine, through `control`.

Setting: `identity`.
"""

import random
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb.utils import get_sim_time

from earlyvision_hdl.spec.coding import to_residuals
from earlyvision_hdl.spec.job import Coding, Program, Words
from earlyvision_hdl.spec.packets import (
    BURST_WORDS,
    ESCAPE,
    FLAG,
    HEADER_BYTES,
    MAX_WORDS,
    QUIET,
    READ_UNIT_WORDS,
    Command,
    Identity,
    JobState,
    MemoryState,
    Request,
    Status,
    frame,
)
from earlyvision_hdl.spec.registers import REGISTER_ADDRESS_BITS
from earlyvision_hdl.spec.script import COUNT_BITS, Script

from ..harness.drivers import CLOCK_NS, EVERY_WAY, Pauses, Sink, Source, assert_same, power_up, reset
from ..harness.launch import setting
from .codes import coded_write, pack, split_reply
from .requester import Requester

LAUNCH = "launch"


class Rig:
    """The host, and an engine that logs what it is told and is busy for `busy_clocks` after a launch."""

    def __init__(self, dut: Any, pauses: Pauses) -> None:
        self.sink = Sink(dut, "o", pauses.stalls)
        self.host = Requester(Source(dut, "i", pauses.gaps).send, self._receive)
        self.log: list[object] = []
        self.busy_clocks = 20
        self.running_clocks = 0
        dut.control__busy.value = 0
        dut.memory_ready.value = 1
        dut.memory_fault.value = 0
        dut.memory_idle.value = 1

    async def _receive(self) -> int:
        return (await self.sink.take(1))[0]

    async def play_engine(self, dut: Any) -> None:
        busy = 0
        while True:
            await RisingEdge(dut.clk)
            self.running_clocks += int(dut.running.value)
            if dut.control__registers__valid.value:
                assert not busy, "a register was written while the engine was busy"
                value, register = divmod(
                    int(dut.control__registers__payload.value), 1 << REGISTER_ADDRESS_BITS
                )
                self.log.append((register, value))
            busy = 0 if dut.engine_reset.value else max(busy - 1, 0)
            if dut.control__launch.value:
                assert not busy, "the engine was launched while busy"
                self.log.append(LAUNCH)
                busy = self.busy_clocks
            dut.control__busy.value = busy > 0


async def start_rig(dut: Any, pauses: Pauses = EVERY_WAY[0]) -> Rig:
    rig = Rig(dut, pauses)
    await power_up(dut)
    cocotb.start_soon(rig.play_engine(dut))
    return rig


def _words(seed: int, count: int) -> Words:
    """Random words, rich in the bytes that need escapes and in those that stand for them."""
    generator = np.random.default_rng(seed)
    awkward = generator.choice([FLAG, ESCAPE, 0x5E, 0x5D], 2 * count)
    data = np.where(generator.random(2 * count) < 0.2, awkward, generator.integers(0, 256, 2 * count))
    return data.astype(np.uint8).view(np.uint16)


def _program(script: Words, entry: int = 30) -> Program:
    return Program([(entry, script)], entry, [], max_cycles=5000)


def _launches(count: int) -> Program:
    script = Script()
    for _ in range(count):
        script.launch()
    return _program(script.assemble())


@cocotb.test()
@cocotb.parametrize(pauses=EVERY_WAY)
async def identifies_itself_and_stores_words_at_any_alignment(dut: Any, pauses: Pauses) -> None:
    rig = await start_rig(dut, pauses)
    assert Identity.unpack(await rig.host.ask(Request(Command.IDENTIFY))) == setting("identity")

    stored = _words(0, 130)
    await rig.host.write(0, stored)
    for seed, (address, count) in enumerate([(1, 1), (31, 34), (64, 32), (96, 31)], start=1):
        stored[address : address + count] = _words(seed, count)
        await rig.host.write(address, stored[address : address + count])
    assert_same(await rig.host.read(0, 130), stored, "everything")
    assert_same(await rig.host.read(29, 40), stored[29:69], "an unaligned read")
    assert await rig.host.ask(Request(Command.WRITE, 5, 0)) == b""
    assert await rig.host.ask(Request(Command.READ, 5, 0)) == b""
    await rig.sink.expect_silence()


@cocotb.test(skip=not setting("identity").coded)
@cocotb.parametrize(pauses=[EVERY_WAY[0], EVERY_WAY[-1]])
async def serves_coded_and_plain_requests_side_by_side(dut: Any, pauses: Pauses) -> None:
    rig = await start_rig(dut, pauses)
    old, new = _words(5, READ_UNIT_WORDS), _words(6, 60)
    await rig.host.ask(coded_write(3, old, Coding.BYTES))
    code = pack(to_residuals(old, Coding.PAIRS))
    read, plain = (
        Request(Command.READ, 3, 1, coding=Coding.PAIRS).pack(10),
        Request(Command.READ, 3, 9).pack(11),
    )
    quiet = coded_write(200, new[:25], Coding.NIBBLES).pack(12, quiet=True)
    loud = coded_write(225, new[25:], Coding.STEPS, seed=int(new[24])).pack(13)

    await rig.host.send(b"".join(map(frame, [read, quiet, plain, loud])))
    replies = {
        reply[:HEADER_BYTES]: reply[HEADER_BYTES:] for reply in [await rig.host.reply() for _ in range(3)]
    }
    assert split_reply(replies[read]) == (0, code, 8)
    assert replies[plain] == old[:9].tobytes()
    assert replies[loud[:HEADER_BYTES]] == bytes([2, 0])
    assert_same(await rig.host.read(200, new.size), new, "the coded writes")

    dut.memory_fault.value = 1
    assert split_reply(await rig.host.ask(Request(Command.READ, 3, 1, coding=Coding.PAIRS))) == (0, b"", 0)
    await rig.sink.expect_silence()


@cocotb.test()
async def moves_a_byte_in_under_two_clocks(dut: Any) -> None:
    rig = await start_rig(dut)
    count = 7 * BURST_WORDS
    payloads = [random.Random(n).randbytes(2 * count) for n in range(4)]
    writes = [Request(Command.WRITE, n * count, count, payload) for n, payload in enumerate(payloads)]
    reads = [Request(Command.READ, n * count, count) for n in range(4)]
    for requests, expected in ((writes, [b""] * 4), (reads, payloads)):
        start = get_sim_time("ns")
        cocotb.start_soon(rig.host.send(b"".join(frame(request.pack(0)) for request in requests)))
        assert [(await rig.host.reply())[HEADER_BYTES:] for _ in requests] == expected
        clocks = (get_sim_time("ns") - start) / CLOCK_NS / sum(map(len, payloads))
        cocotb.log.info("%s: %.2f clocks a byte", requests[0].command.name, clocks)
        assert clocks < 2


@cocotb.test()
async def forgets_damaged_and_malformed_packets(dut: Any) -> None:
    rig = await start_rig(dut)
    stored = _words(1, 4)
    await rig.host.write(8, stored)
    packet = Request(Command.WRITE, 8, 4, bytes(range(8))).pack(0)
    good = frame(packet)
    lines = [
        *(good[:n] + bytes([good[n] ^ 1 << n % 8]) + good[n + 1 :] for n in range(len(good) - 1)),
        *(good[:n] + good[n + 1 :] for n in range(len(good) - 1)),
        *(frame(packet[:length]) for length in range(len(packet))),
        *(frame(packet + bytes(extra)) for extra in (1, 2, 3, 4, 1024)),
        frame(Request(Command.READ, 8, 4, bytes(8)).pack(0)),
        random.Random(2).randbytes(600),
        bytes([ESCAPE]),
    ]
    for line in lines:
        await rig.host.send(line + bytes([FLAG]))
    await rig.sink.expect_silence()
    assert_same(await rig.host.read(8, 4), stored, "after the bad writes")


@cocotb.test()
async def answers_unknown_commands_and_wraps_addresses(dut: Any) -> None:
    rig = await start_rig(dut)
    unknown = [len(Command), Command.ETHERNET, Command.READ.opcode_byte(Coding.NIBBLES)]
    for command in (*unknown, QUIET | Command.WRITE, QUIET | Command.READ.opcode_byte(Coding.STEPS), 0xFF):
        header = bytes([command]) + b"\xff" * (HEADER_BYTES - 1)
        await rig.host.send(frame(header))
        assert await rig.host.reply() == header
    words = _words(3, MAX_WORDS)
    await rig.host.write(0xFFFF_FFFD, words)
    assert_same(await rig.host.read(0xFFFF_FFFD, MAX_WORDS), words, "across the end")
    assert_same(await rig.host.read(0, 5), words[3:8], "from the start")


@cocotb.test()
async def a_full_packet_fifo_drops_whole_packets(dut: Any) -> None:
    rig = await start_rig(dut, Pauses(stalls=0.9))
    fit = setting("identity").fifo_bytes // (HEADER_BYTES + 2 * 124)
    await rig.host.write(fit * 124, np.zeros(4, np.uint16))
    slow = Request(Command.READ, 0, MAX_WORDS).pack(0)
    payloads = [_words(n, 124).tobytes() for n in range(fit + 2)]
    writes = [Request(Command.WRITE, n * 124, 124, payload).pack(n) for n, payload in enumerate(payloads)]

    await rig.host.send(b"".join(map(frame, [slow, *writes])))
    assert (await rig.host.reply()).startswith(slow)
    assert [await rig.host.reply() for _ in range(fit)] == [write[:HEADER_BYTES] for write in writes[:fit]]
    expected = np.frombuffer(payloads[fit - 1][-8:] + bytes(8), np.uint16)
    assert_same(await rig.host.read(fit * 124 - 4, 8), expected, "where the room ran out")


@cocotb.test()
async def leaves_an_unready_memory_alone(dut: Any) -> None:
    rig = await start_rig(dut)
    stored = _words(4, 40)
    await rig.host.write(0, stored)
    dut.memory_ready.value = 0
    for fault, state in ((0, MemoryState.STARTING), (1, MemoryState.FAULT)):
        dut.memory_fault.value = fault
        assert (await rig.host.status()).memory == state
        await rig.host.write(0, ~stored)
        assert await rig.host.ask(Request(Command.READ, 0, 40)) == b""
    dut.memory_ready.value, dut.memory_fault.value = 1, 0
    assert_same(await rig.host.read(0, 40), stored, "after the refused writes")


@cocotb.test()
@cocotb.parametrize(busy_clocks=[1, 60], halt=[0, 3 << COUNT_BITS])
async def plays_a_script_once_and_counts_its_clocks(dut: Any, busy_clocks: int, halt: int) -> None:
    rig = await start_rig(dut)
    rig.busy_clocks = busy_clocks
    script, expected = Script(), list[object]()
    for register, count, launches in [(3, 2, 0), (0, 0, 1), (472, 40, 2), (7, 1, 0)]:
        values = _words(register, count).tolist()
        script.set(register, values)
        for _ in range(launches):
            script.launch()
        expected += [*enumerate(values, register), *[LAUNCH] * launches]
    words = script.assemble()
    words[-1] = halt
    program = _program(words)

    await rig.host.start(program, token=0xBEEF)
    run_again = Request(Command.RUN, program.entry)
    await rig.host.ask(run_again)
    await rig.host.finish(program)
    await rig.host.ask(run_again)
    assert await rig.host.status() == Status(JobState.DONE, MemoryState.READY, 0xBEEF, rig.running_clocks)
    assert rig.log == expected


@cocotb.test()
async def an_abort_ends_a_script_at_any_point(dut: Any) -> None:
    rig = await start_rig(dut)
    endless = Script()
    endless.set(0, range(12))
    endless.launch()
    rig.busy_clocks = 10**9
    for delay in [*range(14), 200]:
        await rig.host.start(_program(endless.assemble()), token=delay)
        await ClockCycles(dut.clk, delay + 1)
    await rig.host.open_job(1)
    rig.log.clear()
    rig.busy_clocks = 5
    await rig.host.start(_launches(2), token=2)
    await rig.host.finish(_launches(2))
    assert rig.log == [LAUNCH, LAUNCH]


@cocotb.test()
async def an_abort_holds_the_engine_in_reset_until_the_memory_is_idle(dut: Any) -> None:
    rig = await start_rig(dut)
    dut.memory_idle.value = 0
    await rig.host.ask(Request(Command.ABORT))
    await rig.host.ask(Request(Command.RUN))
    assert (await rig.host.status()).job == JobState.STOPPING
    assert dut.engine_reset.value
    dut.memory_idle.value = 1
    assert (await rig.host.status()).job == JobState.OPEN
    assert not dut.engine_reset.value


@cocotb.test()
async def only_a_finished_job_is_reopened(dut: Any) -> None:
    rig = await start_rig(dut)
    reopen, program = Request(Command.REOPEN), _launches(1)
    await rig.host.ask(reopen)
    assert (await rig.host.status()).job == JobState.NONE
    rig.busy_clocks = 200
    await rig.host.start(program, token=7)
    await rig.host.ask(reopen)
    await rig.host.finish(program)
    for _ in range(2):
        await rig.host.ask(reopen)
    assert await rig.host.status() == Status(JobState.OPEN, MemoryState.READY, 7, 0)
    await rig.host.ask(Request(Command.RUN, program.entry))
    await rig.host.finish(program)
    assert rig.log == [LAUNCH, LAUNCH]


@cocotb.test()
async def a_reset_forgets_the_job(dut: Any) -> None:
    rig = await start_rig(dut)
    program = _launches(1)
    await rig.host.start(program, token=7)
    await rig.host.finish(program)
    await reset(dut)
    await rig.host.ask(Request(Command.RUN, program.entry))
    assert await rig.host.status() == Status(JobState.NONE, MemoryState.READY, 0, 0)
    assert rig.log == [LAUNCH]
