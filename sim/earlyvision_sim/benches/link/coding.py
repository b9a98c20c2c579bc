"""The codec's `Uploader` and `Downloader`, each alone, against `spec.coding`. Setting: `port`."""

import random
import struct
from typing import Any

import cocotb
import numpy as np
from cocotb.simtime import get_sim_time

from earlyvision_hdl.spec.coding import BLOCK_WORDS, MAX_BLOCK_BITS, MAX_BLOCKS, from_residuals, to_residuals
from earlyvision_hdl.spec.job import WORD_BITS, Coding, Words
from earlyvision_hdl.spec.packets import (
    HEADER_BYTES,
    MAX_PACKET_BYTES,
    QUEUED_READS,
    READ_CODINGS,
    READ_UNIT_WORDS,
    SHIFT_BITS,
    WORD_BYTES,
    WRITE_CODINGS,
    Command,
    Request,
)

from ..harness.drivers import CLOCK_NS, EVERY_WAY, Pauses, Sink, Source, assert_same, power_up
from ..harness.launch import setting
from ..harness.memory import FrameStore
from .codes import coded_write, every_block, pack, split_reply, write_of

_MARK = 1 << WORD_BITS
"""Above a word, this flags a request's last word or a reply's end."""
_BLOCK_CLOCKS = 18


class _Half:
    """One half of the codec, on a memory that starts as junk."""

    def __init__(self, dut: Any, pauses: Pauses) -> None:
        port = setting("port")
        self.words = FrameStore(dut, ["memory"], port, 1 << port.address_bits, pauses.gaps).words
        self._source, self.sink = Source(dut, "i", pauses.gaps), Sink(dut, "o", pauses.stalls)
        self._mark = _MARK * (len(dut.i__payload) > WORD_BITS)
        dut.memory_ready.value = 1

    async def post(self, packet: bytes) -> None:
        *words, last = np.frombuffer(packet, "<u2").tolist()
        await self._source.send([*words, last | self._mark])

    async def reply(self, request: bytes) -> bytes:
        """Return the payload of the next reply, which must be one to `request`."""
        words = []
        while not (word := (await self.sink.take(1, patience=10_000))[0]) & _MARK:
            words.append(word)
        packet = np.array(words, "<u2").tobytes()
        assert len(packet) <= MAX_PACKET_BYTES, f"expected a shorter reply than {len(packet)} bytes"
        assert_same(list(packet[:HEADER_BYTES]), list(request[:HEADER_BYTES]), "a reply's header")
        return packet[HEADER_BYTES:]

    async def write(self, request: Request, tag: int = 0) -> int:
        """Return the streak."""
        await self.post(request.pack(tag))
        return int(struct.unpack("<H", await self.reply(request.pack(tag)))[0])

    async def check_read(self, address: int, units: int, coding: Coding) -> list[tuple[int, int]]:
        """Return the number of blocks and the length in bytes of each reply."""
        request = Request(Command.READ, address, units, coding=coding).pack(address)
        await self.post(request)
        blocks = to_residuals(self.words[address:][: units * READ_UNIT_WORDS], coding).reshape(
            -1, BLOCK_WORDS
        )
        done, sizes = 0, []
        while done < len(blocks):
            payload = await self.reply(request)
            first, code, end = split_reply(payload)
            assert first == done < end <= len(blocks), f"expected block {done} on, got {first} to {end}"
            assert_same(
                list(code), list(pack(blocks[first:end].ravel())), f"{coding.name}, from block {first}"
            )
            done = end
            sizes.append((end - first, HEADER_BYTES + len(payload)))
        return sizes


async def _start(dut: Any, pauses: Pauses = EVERY_WAY[0]) -> _Half:
    half = _Half(dut, pauses)
    await power_up(dut)
    return half


def _noise(count: int, bits: int = WORD_BITS) -> Words:
    return np.random.default_rng(bits).integers(1 << bits, size=count, dtype=np.uint16)


@cocotb.test()
@cocotb.parametrize(coding=WRITE_CODINGS, pauses=[EVERY_WAY[0], EVERY_WAY[-1]])
async def uploader_decodes_every_kind_of_block(dut: Any, coding: Coding, pauses: Pauses) -> None:
    half = await _start(dut, pauses)
    words, expected = from_residuals(every_block(seed=coding), coding), half.words.copy()
    expected[27:][: words.size] = words
    await half.write(coded_write(27, words, coding))
    assert_same(half.words, expected, "the memory")
    await half.sink.expect_silence()


@cocotb.test()
@cocotb.parametrize(pauses=EVERY_WAY)
async def uploader_takes_seeds_shifts_and_partial_blocks(dut: Any, pauses: Pauses) -> None:
    half = await _start(dut, pauses)
    expected, lengths = half.words.copy(), [1, 2, 15, 16, 17, 33]
    for number in range(len(WRITE_CODINGS) << SHIFT_BITS):
        shift, coding = number % (1 << SHIFT_BITS), WRITE_CODINGS[number >> SHIFT_BITS]
        seed, *words = _noise(lengths[number % len(lengths)] + 1, WORD_BITS - shift)
        expected[41 * number :][: len(words)] = np.array(words) << shift
        request = coded_write(41 * number, np.array(words), coding, seed=int(seed), shift=shift, spare=number)
        await half.write(request)
    assert_same(half.words, expected, "the memory")


@cocotb.test()
async def uploader_answers_for_quiet_writes_with_the_streak(dut: Any) -> None:
    half = await _start(dut)
    for tag in (0xFFFE, 0xFFFF, 0):
        await half.post(coded_write(tag % 4, np.array([tag], np.uint16), Coding.SPARSE).pack(tag, quiet=True))
    empty = Request(Command.WRITE, coding=Coding.STEPS)
    assert [await half.write(empty, tag) for tag in (1, 2, 2, 4, 5)] == [4, 5, 1, 1, 2]
    assert_same(half.words[[2, 3, 0]], [0xFFFE, 0xFFFF, 0], "the quiet writes")
    for tag in range(6, 270):
        await half.post(empty.pack(tag, quiet=True))
    assert await half.write(empty, 270) == 255
    await half.sink.expect_silence()


@cocotb.test()
async def uploader_keeps_within_the_length_whatever_the_code(dut: Any) -> None:
    half = await _start(dut, EVERY_WAY[-1])
    chance = random.Random(1)
    codes = [b"", b"\xff" * 4, b"\x1f" * 60, *(chance.randbytes(chance.randrange(80)) for _ in range(9))]
    for number, code in enumerate(codes):
        length, before = [70, 0, 5][number % 3], half.words.copy()
        await half.write(write_of(100, length, code, chance.choice(WRITE_CODINGS)))
        before[100:][:length] = half.words[100:][:length]
        assert_same(half.words, before, f"around code {number}")
    await half.write(coded_write(0, _noise(20), Coding.STEPS))
    assert_same(half.words[:20], _noise(20), "after the junk")


@cocotb.test()
async def uploader_leaves_an_unready_memory_alone(dut: Any) -> None:
    half = await _start(dut)
    before, request = half.words.copy(), coded_write(0, _noise(20), Coding.STEPS)
    dut.memory_ready.value = 0
    await half.write(request)
    assert_same(half.words, before, "after the refused write")
    dut.memory_ready.value = 1
    await half.write(request)
    assert_same(half.words[:20], _noise(20), "once it is ready")


@cocotb.test()
@cocotb.parametrize(bits=[0, WORD_BITS])
async def uploader_takes_18_clocks_a_block(dut: Any, bits: int) -> None:
    half = await _start(dut)
    times = [get_sim_time("ns")]
    for blocks in (8, 24):
        await half.write(coded_write(0, _noise(blocks * BLOCK_WORDS, bits), Coding.SPARSE))
        times.append(get_sim_time("ns"))
    assert_same(np.diff(times, 2) / CLOCK_NS / 16, [_BLOCK_CLOCKS], "clocks a block")


@cocotb.test()
@cocotb.parametrize(coding=READ_CODINGS, pauses=[EVERY_WAY[0], EVERY_WAY[-1]])
async def downloader_codes_every_kind_of_block(dut: Any, coding: Coding, pauses: Pauses) -> None:
    half = await _start(dut, pauses)
    words = from_residuals(every_block(seed=coding), coding)
    half.words[27:][: words.size] = words
    await half.check_read(27, -(-words.size // READ_UNIT_WORDS), coding)
    for following in (coding, Coding.STEPS):  # nothing may be left of the prediction
        await half.check_read(3000, 1, following)
    await half.sink.expect_silence()


@cocotb.test()
async def downloader_cuts_a_reply_at_the_most_blocks(dut: Any) -> None:
    half = await _start(dut)
    half.words[:] = np.arange(half.words.size)
    units = MAX_BLOCKS * BLOCK_WORDS // READ_UNIT_WORDS
    for more, expected in ((0, [MAX_BLOCKS]), (1, [MAX_BLOCKS, READ_UNIT_WORDS // BLOCK_WORDS])):
        assert [blocks for blocks, _ in await half.check_read(0, units + more, Coding.SLOPES)] == expected
    await half.sink.expect_silence()


@cocotb.test()
@cocotb.parametrize(pauses=[EVERY_WAY[0], EVERY_WAY[2]])
async def downloader_cuts_a_reply_at_the_most_bytes(dut: Any, pauses: Pauses) -> None:
    """Each width of the first block moves the full blocks after it along by a word."""
    half = await _start(dut, pauses)
    longest = 0
    for width in range(0, WORD_BITS + 1, 4 if pauses.stalls else 1):
        residuals = _noise(6 * READ_UNIT_WORDS) | np.uint16(1 << WORD_BITS - 1)
        residuals[:BLOCK_WORDS] = (1 << width) - 1
        half.words[: residuals.size] = from_residuals(residuals, Coding.STEPS)
        (_, size), _ = await half.check_read(0, 6, Coding.STEPS)
        longest = max(longest, size)
    assert longest > MAX_PACKET_BYTES - MAX_BLOCK_BITS // 8


@cocotb.test()
async def downloader_queues_reads_and_answers_those_it_cannot_serve(dut: Any) -> None:
    half = await _start(dut, Pauses(stalls=0.9))
    for ready, units in ((0, 1), (1, 0)):
        dut.memory_ready.value = ready
        requests = [Request(Command.READ, 0, units, coding=Coding.STEPS).pack(n) for n in range(QUEUED_READS)]
        began = get_sim_time("ns")
        await half.post(b"".join(requests))
        assert get_sim_time("ns") - began == CLOCK_NS * QUEUED_READS * HEADER_BYTES // WORD_BYTES
        assert [split_reply(await half.reply(each)) for each in requests] == [(0, b"", 0)] * QUEUED_READS
    await half.check_read(0, 1, Coding.STEPS)


@cocotb.test()
@cocotb.parametrize(bits=[0, WORD_BITS])
async def downloader_takes_18_clocks_a_block(dut: Any, bits: int) -> None:
    half = await _start(dut)
    half.words[:] = _noise(half.words.size, bits)
    times = [get_sim_time("ns")]
    for units in (1, 3):
        await half.check_read(0, units, Coding.STEPS)
        times.append(get_sim_time("ns"))
    assert_same(np.diff(times, 2) / CLOCK_NS / 16, [_BLOCK_CLOCKS], "clocks a block")
