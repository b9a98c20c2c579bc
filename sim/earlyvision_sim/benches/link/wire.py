"""A PHY's side of the RMII pins at 100 Mbit/s, with its own clock."""

import random
import zlib
from collections.abc import Iterable
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.queue import Queue
from cocotb.simtime import get_sim_time
from cocotb.triggers import RisingEdge, SimTimeoutError, Timer, with_timeout

from .model_phy import ModelPhy

_PREAMBLE = bytes.fromhex("55555555555555d5")
_SHORTEST_FRAME_BYTES, _GAP_DIBITS = 60, 48
_FALSE_CARRIER = 0b10
_PATIENCE_US = 100


def with_check_sequence(frame: bytes) -> bytes:
    return frame + zlib.crc32(frame).to_bytes(4, "little")


def _dibits(data: bytes) -> list[int]:
    return [byte >> shift & 3 for byte in data for shift in range(0, 8, 2)]


class Wire:
    """Fails a frame from the board whose preamble, length, check sequence or gap is wrong."""

    def __init__(self, dut: Any, phy: ModelPhy, period_ps: int) -> None:
        self._crs_dv, self._rxd = dut.phy__rmii__crs_dv, dut.phy__rmii__rxd
        self._tx_en, self._txd = dut.phy__rmii__tx_en, dut.phy__rmii__txd
        self._edge, self._phy, self._period_ps = RisingEdge(dut.phy__rmii__ref_clk), phy, period_ps
        self._random = random.Random(5)
        self._frames: Queue[bytes] = Queue()
        self._crs_dv.value = self._rxd.value = 0
        self.clock = Clock(dut.phy__rmii__ref_clk, period_ps, "ps", impl="gpi")
        self.varied = True
        """Whether the starts and the ends of frames vary in the ways that RMII allows."""
        self.tolerant = False
        """Whether a broken frame from the board is just dropped."""
        cocotb.start_soon(self._listen())

    async def _drive(self, levels: Iterable[tuple[int, int]]) -> None:
        for carrier, dibit in [*levels, (0, 0)]:
            await self._edge
            self._crs_dv.value, self._rxd.value = carrier, dibit
        await Timer((_GAP_DIBITS - 1) * self._period_ps + 1, "ps")

    async def send_raw(self, data: bytes) -> None:
        """Send `data` and the shortest gap."""
        assert self._phy.carries_frames, "the PHY is not at 100 Mbit/s in full duplex"
        idle, lost, draining = (self._random.randrange(limit) * self.varied for limit in (6, 6, 5))
        dibits = [0] * idle + _dibits(_PREAMBLE[lost:] + data)
        # Once the carrier has gone, CRS_DV is low in the first half of each nibble that is still to come.
        carrier = [1] * (len(dibits) - 2 * draining) + [0, 1] * draining
        if not data:
            carrier = [1] * len(dibits)
        await self._drive(zip(carrier, dibits, strict=True))

    async def send(self, frame: bytes) -> None:
        await self.send_raw(with_check_sequence(frame.ljust(_SHORTEST_FRAME_BYTES, b"\0")))

    async def send_false_carrier(self) -> None:
        await self._drive([(1, 0)] * 3 + [(1, _FALSE_CARRIER)] * 21)

    async def receive(self) -> bytes:
        """Return the board's next frame, without its check sequence."""
        try:
            return await with_timeout(self._frames.get(), _PATIENCE_US, "us")
        except SimTimeoutError:
            raise AssertionError("expected a frame from the board, and none came") from None

    async def expect_silence(self) -> None:
        await Timer(6, "us")
        assert self._frames.empty() and not self._tx_en.value, "expected silence, but the board sent a frame"

    async def _listen(self) -> None:
        ended = -float("inf")
        while True:
            await RisingEdge(self._tx_en)
            await self._edge
            gap, dibits = round(min(get_sim_time("ps") - ended, 1e12) / self._period_ps), []
            while self._tx_en.value:
                dibits.append(int(self._txd.value))
                await self._edge
            ended = get_sim_time("ps")
            data = bytes(
                sum(dibit << 2 * n for n, dibit in enumerate(dibits[at : at + 4]))
                for at in range(0, len(dibits), 4)
            )
            frame = data[len(_PREAMBLE) : -4]
            whole = dibits == _dibits(_PREAMBLE + with_check_sequence(frame))
            if whole or not self.tolerant:
                assert whole and len(frame) >= _SHORTEST_FRAME_BYTES, f"expected a frame, got {data.hex()}"
                assert gap >= _GAP_DIBITS, f"expected a gap of {_GAP_DIBITS} clocks, got {gap}"
                self._frames.put_nowait(frame)
