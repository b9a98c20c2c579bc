"""The clock, the reset, and the two ends of a stream, for every bench.

Drivers change inputs just after a rising edge, and sample at the next, as a register would.
"""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cocotb
import numpy as np
from amaranth.lib import data
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from numpy.typing import ArrayLike

CLOCK_NS = 10


@dataclass(frozen=True)
class Pauses:
    """The share of clocks on which a source offers nothing, and on which a sink takes nothing."""

    gaps: float = 0.0
    stalls: float = 0.0


EVERY_WAY = [Pauses(), Pauses(gaps=0.5), Pauses(stalls=0.7), Pauses(gaps=0.4, stalls=0.6)]
"""Unimpeded, input gaps, output stalls, and both."""


async def power_up(dut: Any) -> None:
    """Start the clock and reset the design. Make the drivers first, so that its inputs are driven."""
    Clock(dut.clk, CLOCK_NS, "ns", impl="gpi").start(start_high=False)
    await reset(dut)


async def reset(dut: Any) -> None:
    dut.rst.value = 1
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    await RisingEdge(dut.clk)


class _StreamEnd:
    def __init__(self, dut: Any, name: str, pauses: float, seed: int) -> None:
        self.name = name
        self._edge = RisingEdge(dut.clk)
        self._payload = dut[f"{name}__payload"]
        self._valid = dut[f"{name}__valid"]
        self._ready = getattr(dut, f"{name}__ready", None)  # a stream that is always ready has none
        self._pauses = pauses
        self._random = random.Random(seed)

    def _pausing(self) -> bool:
        return self._random.random() < self._pauses


class Source(_StreamEnd):
    """Drives the stream `name`, leaving at least `spacing` clocks from one transfer to the next."""

    def __init__(self, dut: Any, name: str, gaps: float = 0.0, *, seed: int = 1, spacing: int = 1) -> None:
        super().__init__(dut, name, gaps, seed)
        self._spacing = spacing
        self._valid.value = 0
        self._payload.value = 0

    async def send(self, payloads: Iterable[int]) -> None:
        try:
            for payload in payloads:
                while self._pausing():
                    await self._edge
                self._payload.value = int(payload)
                self._valid.value = 1
                await self._edge
                while self._ready is not None and not self._ready.value:
                    await self._edge
                self._valid.value = 0
                for _ in range(self._spacing - 1):
                    await self._edge
        finally:  # a bench cancels a send to cut a frame short
            self._valid.value = 0


class Sink(_StreamEnd):
    """Takes everything from the stream `name`, and fails if an offer is withdrawn or changed."""

    def __init__(self, dut: Any, name: str, stalls: float = 0.0, *, seed: int = 2) -> None:
        super().__init__(dut, name, stalls, seed)
        self.taken: list[int] = []
        self.skip = 0
        """Drop this many more payloads unread, because they may be X."""
        self._reset = dut.rst
        cocotb.start_soon(self._watch())

    async def _watch(self) -> None:
        offered = None
        while True:
            ready = self._ready is None or not self._pausing()
            if self._ready is not None:
                self._ready.value = ready
            await self._edge
            if self._reset.value != 0:
                self.taken.clear()
                offered = None
                continue
            if self.skip:
                self.skip -= bool(ready and self._valid.value)
                continue
            payload = int(self._payload.value) if self._valid.value else None
            assert offered in (None, payload), f"{self.name} offered {offered}, then {payload}, while stalled"
            offered = None if ready else payload
            if ready and payload is not None:
                self.taken.append(payload)

    async def take(self, count: int, patience: int = 2000) -> list[int]:
        """The next `count` payloads. Fails after `patience` clocks without one."""
        idle = 0
        while (before := len(self.taken)) < count:
            await self._edge
            idle = idle + 1 if len(self.taken) == before else 0
            assert idle < patience, f"{self.name} stopped after {before} of {count} payloads"
        payloads = self.taken[:count]
        del self.taken[:count]
        return payloads

    async def expect_silence(self, clocks: int = 50) -> None:
        for _ in range(clocks):
            await self._edge
        assert not self.taken, f"{self.name} gave {len(self.taken)} payloads too many"


def assert_same(got: ArrayLike, expected: ArrayLike, where: str) -> None:
    """Exact equality, with a message that locates the first difference."""
    got, expected = np.asarray(got), np.asarray(expected)
    assert got.shape == expected.shape, f"{where}: expected shape {expected.shape}, got {got.shape}"
    if (wrong := np.argwhere(got != expected)).size:
        first = tuple(wrong[0].tolist())
        raise AssertionError(
            f"{where}, at {first}: expected {expected[first]}, got {got[first]} ({len(wrong)} differ)"
        )


def pack_all(layout: data.Layout, **fields: ArrayLike) -> list[int]:
    """Payloads from arrays of one size, in raster order. An array may hold a nested field, ready packed."""
    return sum(
        (np.ravel(values).astype(object) % (1 << layout[name].width)) << layout[name].offset
        for name, values in fields.items()
    ).tolist()  # type: ignore[union-attr]


def unpack_all(layout: data.Layout, name: str, payloads: Iterable[int]) -> list[int]:
    """One field of each payload, as an unsigned number."""
    return [payload >> layout[name].offset & (1 << layout[name].width) - 1 for payload in payloads]


async def pulse(dut: Any, signal: Any) -> None:
    signal.value = 1
    await RisingEdge(dut.clk)
    signal.value = 0
