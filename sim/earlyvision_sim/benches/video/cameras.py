"""A core with two inputs, behind cameras that cannot wait. Its settings are those of the `core` bench."""

from collections import deque
from typing import Any

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge, Timer

from ..harness.drivers import CLOCK_NS
from ..harness.launch import setting
from .ports import BASE, START, Marks, Ports

_PIXEL_CLOCKS = 200
"""The cameras are slow enough for the engine to keep up, although their frames are tiny."""


class Camera:
    """Plays a scene's frames, from the pixel `offset` on, into a FIFO of one line that may overflow."""

    def __init__(self, rig: Ports, index: int, offset: int, marks: dict[int, Marks]) -> None:
        self._frames = [frames[index] for frames in setting("scene").inputs]
        self._clock, self._bus = rig.dut.aclk, rig.sources[index].bus
        self._fifo: deque[tuple[int, int, int]] = deque()
        self.playing = cocotb.start_soon(self._play(offset, marks))

    async def _play(self, offset: int, marks: dict[int, Marks]) -> None:
        height, width = self._frames[0].shape
        draining = None
        for count in range(offset, len(self._frames) * height * width):
            await Timer(_PIXEL_CLOCKS * CLOCK_NS, "ns")
            number, place = count // (height * width), divmod(count % (height * width), width)
            if count >= 0 and len(self._fifo) < width:
                first = place in marks.get(number, START)
                self._fifo.append((int(self._frames[number][place]), first, place[1] == width - 1))
            if draining is None or draining.done():
                draining = cocotb.start_soon(self._drain())

    async def _drain(self) -> None:
        bus = self._bus
        await RisingEdge(self._clock)
        while self._fifo:
            bus.tdata.value, bus.tuser.value, bus.tlast.value = self._fifo[0]
            bus.tvalid.value = 1
            await RisingEdge(self._clock)
            if bus.tready.value:
                self._fifo.popleft()
        bus.tvalid.value = 0


async def _results(rig: Ports, cameras: list[Camera]) -> list[int]:
    for camera in cameras:
        await camera.playing
    return await rig.numbers(setting("scene"))


@cocotb.test()
async def they_pair_up_after_an_extra_start_and_a_lost_one(dut: Any) -> None:
    rig = Ports(dut, 0)
    await rig.start()
    cameras = [Camera(rig, 0, 0, {0: [(0, 0), (2, 0)]}), Camera(rig, 1, -3, {3: []})]
    assert [number for number in await _results(rig, cameras) if number != 1] == [2, 4, 5]


@cocotb.test()
async def they_pair_up_after_a_glitch_gives_both_a_late_extra_start(dut: Any) -> None:
    """The leader has begun its next frame when the other's extra start comes."""
    rig = Ports(dut, 0)
    await rig.start()
    marks: dict[int, Marks] = {1: [(0, 0), (rig.height - 1, 3)]}
    cameras = [Camera(rig, 0, 0, marks), Camera(rig, 1, -4, marks)]
    assert [number for number in await _results(rig, cameras) if number != 2] == [0, 3, 4, 5]


@cocotb.test()
async def they_pair_up_if_it_is_enabled_between_their_starts(dut: Any) -> None:
    """Both FIFOs have overflowed by then, so each holds the start of an old frame."""
    rig = Ports(dut, 0)
    await rig.start(enable=False)
    await rig.set(CONTROL=0)
    cameras = [Camera(rig, 0, 0, {}), Camera(rig, 1, -4, {})]
    await ClockCycles(dut.aclk, (setting("scene").inputs[0][0].size + 2) * _PIXEL_CLOCKS)
    await rig.set(BASE=BASE, CONTROL=1)
    assert (await _results(rig, cameras))[-3:] == [3, 4, 5]
