"""The link's codec inside `System`, against `spec.coding`. The frame store has 1,024 words."""

import random
from typing import Any

import cocotb
import numpy as np

from earlyvision_hdl.spec.coding import FORMS, LONGEST, Kind, decode, encode
from earlyvision_hdl.spec.job import Coding, Words
from earlyvision_hdl.spec.packets import BLOCK_WORDS, WORD_BYTES, Command, Request

from ..harness.drivers import EVERY_WAY, Pauses, assert_same
from .endpoint import Rig, start_rig

_READABLE = [Coding.DEPTH, Coding.PAIRS]


def _every_form(coding: Coding) -> Words:
    """The first and the last number of each form, runs that must be cut, and steps across a gap."""
    folded = np.array(
        [n for form in FORMS if form.kind == Kind.STEP for n in (form.least, min(form.most, 65535))]
    )
    runs = [n for form in FORMS if form.kind == Kind.REPEAT for n in (form.least, form.most, form.most + 1)]
    steps = np.concatenate([[40000], folded >> 1 ^ -(folded & 1), *([5, *[0] * run] for run in runs)])
    if coding == Coding.PAIRS:
        return (
            np.cumsum(np.append(steps, [0] * (steps.size % 2)).reshape(-1, 2), axis=0)
            .ravel()
            .astype(np.uint16)
        )
    gaps = [[*[0] * run, 7, 7] for run in (1, LONGEST[Kind.GAP], LONGEST[Kind.GAP] + 1)]
    return np.concatenate([np.cumsum(steps), *gaps, [0, 0]]).astype(np.uint16)


async def _write(rig: Rig, address: int, code: bytes, coding: Coding) -> None:
    assert not await rig.host.ask(Request(Command.WRITE, address, len(code) // WORD_BYTES, code, coding))


@cocotb.test()
@cocotb.parametrize(coding=_READABLE, pauses=[EVERY_WAY[0], EVERY_WAY[-1]])
async def codes_every_form_both_ways(dut: Any, coding: Coding, pauses: Pauses) -> None:
    rig = await start_rig(dut, pauses)
    words, address = _every_form(coding), 27
    stored = np.concatenate([words, np.full(-words.size % BLOCK_WORDS + BLOCK_WORDS, 9, np.uint16)])
    await rig.host.write(address + words.size, stored[words.size :])
    await _write(rig, address, encode(words, coding), coding)
    assert_same(await rig.host.read(address, stored.size), stored, "decoded")
    for first, blocks in ((0, stored.size // BLOCK_WORDS), (5, 1), (6, 2), (7, 1), (8, 1), (0, 0)):
        code = await rig.host.ask(Request(Command.READ, address + first, blocks, coding=coding))
        expected = encode(stored[first : first + blocks * BLOCK_WORDS], coding)
        assert_same(list(code), list(expected), f"the code of {blocks} blocks from {first}")
    await rig.sink.expect_silence()


@cocotb.test()
async def decodes_every_byte_of_bonds(dut: Any) -> None:
    rig = await start_rig(dut)
    bonds = np.random.default_rng(0).permutation(256).astype(np.uint8).view(np.uint16)
    await rig.host.write(0, np.full(140, 9, np.uint16))
    for part in np.split(np.arange(bonds.size), [1, 2, 3, 5, 40]):
        await _write(rig, int(part[0]), encode(bonds[part], Coding.BONDS), Coding.BONDS)
    assert_same(await rig.host.read(0, 140), np.append(bonds, [9] * 12), "decoded")


@cocotb.test()
@cocotb.parametrize(coding=_READABLE)
async def any_digits_are_a_code(dut: Any, coding: Coding) -> None:
    rig = await start_rig(dut)
    for seed, length in enumerate([0, 2, 4, 6, 16, 20]):
        code = random.Random(seed).randbytes(length)
        await _write(rig, 31 * seed, code, coding)
        words = decode(code, coding)
        assert_same(await rig.host.read(31 * seed, words.size), words, f"seed {seed}")


@cocotb.test()
async def leaves_an_unready_memory_alone(dut: Any) -> None:
    rig = await start_rig(dut)
    stored = np.arange(70, dtype=np.uint16)
    await rig.host.write(0, stored)
    dut.memory_ready.value = 0
    await _write(rig, 0, encode(stored + 1, Coding.DEPTH), Coding.DEPTH)
    assert await rig.host.ask(Request(Command.READ, 0, 1, coding=Coding.DEPTH)) == b""
    dut.memory_ready.value = 1
    assert_same(await rig.host.read(0, 70), stored, "after the refused write")
