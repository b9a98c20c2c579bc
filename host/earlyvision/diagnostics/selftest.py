"""Tests a board one part at a time, from the link inwards, so that a failure names its part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from earlyvision_hdl.spec.errors import DeviceError
from earlyvision_hdl.spec.job import WORD_BITS, Extent, Job, Program, Words
from earlyvision_hdl.spec.networks import find_network, load
from earlyvision_hdl.spec.script import Script

from ..devices.board import BoardDevice
from .demo import compare_with_model
from .link_state import LinkState

_PINGS = 1024
_BURST_WORDS, _BURST_PLACES = 2048, 8
_RATE_WORDS = 1 << 15
_REMEDY = "on a ULX3S try an image built with --safe, and report this output"


@dataclass(frozen=True)
class Check:
    part: str
    """`link`, `memory`, or the engine's name."""
    name: str
    passed: bool
    detail: str
    figures: dict[str, Any] = field(default_factory=dict)
    """What it measured, for a program to read."""


class _Finding(NamedTuple):
    passed: bool
    detail: str
    figures: dict[str, Any]


def selftest(board: BoardDevice) -> Iterator[Check]:
    """Make each check in turn. A part that fails ends the test, since the later ones rely on it."""
    engine, limits = board.identity.engine, board.identity.limits
    jobs = load(find_network(engine).stimulus)(limits)
    groups: list[tuple[str, dict[str, Callable[[BoardDevice], str | _Finding]]]] = [
        ("link", {"echo": _echo}),
        ("memory", {"read capture": _read_capture}),  # without one, the board refuses to read
        ("memory", {"data lines": _data_lines, "address lines": _address_lines, "bursts": _bursts}),
        ("link", {"rate": _rate}),
        (engine, {name: partial(_job, job) for name, job in jobs.items()}),
    ]
    for part, checks in groups:
        sound = True
        for name, check in checks.items():
            try:
                found = check(board)
            except DeviceError as error:
                found = _Finding(False, str(error), {})
            if isinstance(found, str):
                found = _Finding(True, found, {})
            sound &= found.passed
            yield Check(part, name, *found)
        if not sound:
            return


def _echo(board: BoardDevice) -> _Finding:
    before = board.driver.exchange.requests_resent
    board.driver.ping(np.random.default_rng(0).integers(1 << 32, size=_PINGS).tolist())
    state = LinkState.of(board.driver.connection)
    resent = state.requests_resent - before
    if resent > _PINGS // 8:  # a busy host alone can cost a window of requests
        raise DeviceError(f"{resent} of {_PINGS} requests had to be sent again: try another cable")
    return _Finding(True, f"{_PINGS} requests, {resent} sent again, over {state.summary}", asdict(state))


def _rate(board: BoardDevice) -> _Finding:
    """Send noise there and back in the longest packets, through the codec if the board has one."""
    script, length = Script().assemble(), min(_RATE_WORDS, board.identity.limits.memory_words // 4)
    noise = np.random.default_rng(1).integers(1 << WORD_BITS, size=length, dtype=np.uint16)
    job = board.driver.run(
        Program([(0, noise), (length, script)], length, [Extent(0, length)], max_cycles=1000)
    )
    if wrong := np.count_nonzero(job.reads[0] != noise):
        raise DeviceError(f"{wrong} of {length} words came back wrong: {_REMEDY}")
    state, rate = LinkState.of(board.driver.connection), 2 * noise.nbytes / job.board_seconds
    detail = f"{rate / 1e6:.3g} MB/s of board time over {state.link}; in all, {state.errors}"
    return _Finding(True, detail, asdict(state) | {"bytes_per_second": round(rate)})


def _read_capture(board: BoardDevice) -> str | _Finding:
    if (calibration := board.driver.calibration()) is None:
        return "memory on the chip needs no calibration"
    margin, dead = round(calibration.margin_ns(board.identity.clock_hz), 2), calibration.dead_lines
    if calibration.window:
        detail = (
            f"a margin of {margin:.1f} ns either way, at setting {calibration.setting}, "
            f"the middle of {calibration.window} that work"
        )
    elif len(dead) == WORD_BITS:
        detail = f"no data line works at any setting, so suspect the chip's clock or commands: {_REMEDY}"
    elif dead:
        lines = ", ".join(f"DQ{line}" for line in dead)
        which = f"data line {lines} is" if len(dead) == 1 else f"data lines {lines} are"
        detail = f"{which} dead at every setting: look for a break or a short between the FPGA and the SDRAM"
    else:
        detail = f"every data line works, but too few settings suit them all: {_REMEDY}"
    figures = {"margin_ns": margin, "setting": calibration.setting, "window": calibration.window}
    return _Finding(calibration.window > 0, detail, figures | {"dead_lines": dead})


def _data_lines(board: BoardDevice) -> str:
    ones = (1 << np.arange(WORD_BITS)).astype(np.uint16)
    return _read_back(board, [(0, np.concatenate([ones, ~ones]))])


def _address_lines(board: BoardDevice) -> str:
    """A line that is stuck, or joined to another, makes two of these addresses one."""
    limits = board.identity.limits
    low = {0, *(1 << bit for bit in range(limits.address_bits))}
    addresses = sorted(low | {limits.memory_words - 1 - address for address in low})
    return _read_back(board, [(at, np.array([0x0101 * n], np.uint16)) for n, at in enumerate(addresses)])


def _bursts(board: BoardDevice) -> str:
    rng, share = np.random.default_rng(0), board.identity.limits.memory_words // _BURST_PLACES
    length = min(_BURST_WORDS, share // 2)
    addresses = share * np.arange(_BURST_PLACES) + rng.integers(share - length, size=_BURST_PLACES)
    blocks = rng.integers(1 << WORD_BITS, size=(_BURST_PLACES, length), dtype=np.uint16)
    return _read_back(board, list(zip(addresses.tolist(), blocks, strict=True)))


def _read_back(board: BoardDevice, writes: Sequence[tuple[int, Words]]) -> str:
    addresses = np.concatenate([address + np.arange(words.size) for address, words in writes])
    wrote, read = (
        np.concatenate([words for _, words in writes]),
        np.concatenate(board.driver.read_back(writes)),
    )
    if (wrong := np.flatnonzero(wrote != read)).size:
        first, bits = wrong[0], np.bitwise_or.reduce(wrote ^ read)
        raise DeviceError(
            f"{wrong.size} of {wrote.size} words came back wrong, in bits {bits:#06x}; the first, at "
            f"{addresses[first]:#x}, was {read[first]:#06x} for {wrote[first]:#06x}: {_REMEDY}"
        )
    return f"{wrote.size:,} words read back"


def _job(job: Job[Any], board: BoardDevice) -> str:
    run = board.run(job)
    compared, differences = compare_with_model(job, run.result)
    if differences:
        raise DeviceError(f"{differences:,} of {compared:,} values differ from the model's: {_REMEDY}")
    return f"{compared:,} values equal the model's, in {run.report.cycles:,} cycles"
