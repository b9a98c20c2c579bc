"""An exported core's Verilog, with cocotbext-axi at the other end of every port, pausing at random.

Settings: `shape`, the `preset` that the core holds, its `base` or `None`, and two `Scene`s: `scene` for that
preset, and `other_scene` for `other_preset`.
"""

import itertools
import logging
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge, with_timeout
from cocotbext import axi
from numpy.typing import NDArray

from earlyvision_hdl.spec.networks import find_network, load
from earlyvision_hdl.spec.video.registers import (
    REGISTER_BYTES,
    SCRIPT,
    first_values,
    preset_writes,
    registers,
)
from earlyvision_hdl.spec.video.scaling import Curve
from earlyvision_hdl.spec.video.shape import PAGE_BYTES

from ..harness.drivers import CLOCK_NS, assert_same
from ..harness.launch import setting

_BASE = 3 * PAGE_BYTES
_PATIENCE_NS = 60_000 * CLOCK_NS

Lines = list[list[int]]


@dataclass(frozen=True)
class Scene:
    """The `tdata` of each input and of the output, for several frames. A flow's first frame has no output."""

    inputs: Sequence[Sequence[NDArray]]
    outputs: Sequence[NDArray | None]
    errors: Sequence[str] = ()
    """The flags that its pixels raise."""


class Rig:
    def __init__(self, dut: Any, pauses: float) -> None:
        self.dut, self.shape = dut, setting("shape")
        self.registers = registers(self.shape)
        self.longest = self.pages_ended = 0
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        wires = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False}

        def stream(kind: Any, prefix: str) -> Any:
            return kind(axi.AxiStreamBus.from_prefix(dut, prefix), byte_lanes=1, **wires)

        self.sources = [stream(axi.AxiStreamSource, f"s_axis_{each.name}") for each in self.shape.inputs]
        self.sink = stream(axi.AxiStreamSink, f"m_axis_{self.shape.output.name}")
        self.master = axi.AxiLiteMaster(axi.AxiLiteBus.from_prefix(dut, "s_axi"), **wires)
        # Anything outside the frame store is answered with an error.
        self.space, store = axi.AddressSpace(1 << 32), axi.MemoryRegion(self.shape.memory_bytes)
        store[:] = random.Random(0).randbytes(self.shape.memory_bytes)
        self.space.register_region(store, _BASE)
        memory = axi.AxiSlave(axi.AxiBus.from_prefix(dut, "m_axi"), target=self.space, **wires)

        channels = [*self.sources, self.sink]
        for bus in (self.master, memory):
            channels += [bus.write_if.aw_channel, bus.write_if.w_channel, bus.write_if.b_channel]
            channels += [bus.read_if.ar_channel, bus.read_if.r_channel]
        for seed, channel in enumerate(channels if pauses else []):
            channel.set_pause_generator(_pausing(seed, pauses))

    async def start(self, *, enable: bool = True) -> None:
        Clock(self.dut.aclk, CLOCK_NS, "ns", impl="gpi").start(start_high=False)
        await self.reset()
        cocotb.start_soon(self._watch())
        if enable and setting("base") is None:
            await self.set(BASE=_BASE, CONTROL=1)

    async def reset(self) -> None:
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, 2)
        self.dut.aresetn.value = 1

    async def _watch(self) -> None:
        """No output is unknown, no offer changes before it is taken, and no burst leaves its page."""
        dut, output = self.dut, f"m_axis_{self.shape.output.name}_t"
        offers = {
            output: ["data", "user", "last"],
            **{f"m_axi_a{way}": ["addr", "len", "id", "size", "burst", "cache", "prot"] for way in "wr"},
            "m_axi_w": ["data", "strb", "last"],
            "s_axi_b": ["resp"],
            "s_axi_r": ["data", "resp"],
        }
        others = [
            "error",
            "m_axi_bready",
            "m_axi_rready",
            *(f"s_axi_{name}ready" for name in ("aw", "w", "ar")),
        ]
        flags = [
            dut[name] for name in (*others, *(f"s_axis_{each.name}_tready" for each in self.shape.inputs))
        ]
        channels = {
            name: ([dut[name + each] for each in ("valid", *fields)], dut[name + "ready"])
            for name, fields in offers.items()
        }
        stalled: dict[str, list[int]] = {}
        while True:
            await RisingEdge(dut.aclk)
            if not dut.aresetn.value:
                stalled.clear()
                continue
            for flag in flags:
                int(flag.value)  # an X raises
            for name, (wires, ready) in channels.items():
                offer = [int(wire.value) for wire in wires]
                assert stalled.pop(name, offer) == offer, f"{name} changed its offer while stalled"
                if offer[0] and not ready.value:
                    stalled[name] = offer
                if offer[0] and name.startswith("m_axi_a"):
                    end = offer[1] % PAGE_BYTES + 4 * (offer[2] + 1)
                    assert end <= PAGE_BYTES, f"{name} crosses a page"
                    self.longest = max(self.longest, offer[2] + 1)
                    self.pages_ended += end == PAGE_BYTES

    async def write(self, offset: int, value: int, length: int = REGISTER_BYTES) -> bool:
        reply = await with_timeout(
            self.master.write(offset, value.to_bytes(length, "little")), _PATIENCE_NS, "ns"
        )
        return bool(reply.resp == axi.AxiResp.OKAY)

    async def set(self, **values: int) -> None:
        for name, value in values.items():
            assert await self.write(self.registers[name].offset, value), f"{name} refused {value}"

    async def get(self, name: str) -> int:
        return int(
            await with_timeout(self.master.read_dword(self.registers[name].offset), _PATIENCE_NS, "ns")
        )

    async def errors(self) -> list[str]:
        """Return the names of the error flags that are set, and clear them."""
        bits = await self.get("ERRORS")
        assert self.dut.error.value == bool(bits)
        await self.set(ERRORS=bits)
        return [name for bit, name in enumerate(self.registers["ERRORS"].flags) if bits >> bit & 1]

    def send(self, frames: Sequence[NDArray | Lines], *, marked: bool = True) -> None:
        for source, frame in zip(self.sources, frames, strict=True):
            for row, line in enumerate(frame):
                users = [int(marked and row == column == 0) for column in range(len(line))]
                source.send_nowait(axi.AxiStreamFrame([int(pixel) for pixel in line], tuser=users))

    async def receive(self) -> NDArray:
        lines = [
            await with_timeout(self.sink.recv(compact=False), _PATIENCE_NS, "ns") for _ in range(self.height)
        ]
        users = np.array([line.tuser for line in lines])
        assert users[0, 0] and users.sum() == 1, "tuser does not mark just the first pixel"
        return np.array([list(line.tdata) for line in lines])

    async def check(self, scene: Scene, numbers: Sequence[int]) -> None:
        """Send these frames back to back. A flow starts afresh, so its first gives nothing."""
        self.height = len(scene.inputs[0][0])
        for number in numbers:
            self.send(scene.inputs[number])
        for number in numbers[scene.outputs[0] is None :]:
            assert_same(await self.receive(), np.asarray(scene.outputs[number]), f"frame {number}")

    async def settle(self) -> None:
        for source in self.sources:
            await with_timeout(source.wait(), _PATIENCE_NS, "ns")
        await ClockCycles(self.dut.aclk, 10)
        for _ in range(5000):
            if not await self.get("STATUS"):
                return
        raise AssertionError("the core stays busy")


def _pausing(seed: int, share: float) -> Iterator[bool]:
    """Mostly short pauses, and now and then a long one."""
    rng = random.Random(seed)
    while True:
        yield from itertools.repeat(rng.random() < share, 40 if rng.random() < 0.01 else 1)


@cocotb.test()
async def no_output_is_unknown_after_a_reset(dut: Any) -> None:
    rig = Rig(dut, 0)
    await rig.start()
    await rig.check(setting("scene"), range(2))


@cocotb.test()
async def consecutive_frames_equal_the_model_under_pauses(dut: Any) -> None:
    rig, scene = Rig(dut, 0.4), setting("scene")
    await rig.start()
    rig.send([frame[1:] for frame in scene.inputs[0]], marked=False)  # the camera was in mid-frame
    await rig.check(scene, range(len(scene.inputs)))
    await rig.settle()
    assert rig.sink.empty() and await rig.errors() == []
    assert await rig.get("FRAMES") == sum(output is not None for output in scene.outputs)
    assert await rig.get("CYCLES") > scene.inputs[0][0].size


@cocotb.test()
async def tvalid_does_not_wait_and_a_stalled_output_loses_no_frame(dut: Any) -> None:
    rig, scene = Rig(dut, 0), setting("scene")
    rig.sink.pause = True
    await rig.start()
    checking = cocotb.start_soon(rig.check(scene, range(len(scene.inputs))))
    await with_timeout(RisingEdge(rig.sink.bus.tvalid), _PATIENCE_NS, "ns")
    assert not rig.sink.bus.tready.value
    await ClockCycles(dut.aclk, 3 * await rig.get("CYCLES"))
    assert not rig.sources[0].idle(), "more frames than banks went in"
    rig.sink.pause = False
    await checking


_DAMAGE: dict[str, Callable[[Lines], Lines]] = {
    "SHORT_LINE": lambda lines: [lines[0], lines[1][:-1], *lines[2:]],
    "LONG_LINE": lambda lines: [*lines[:-1], lines[-1] + [1, 2]],
    "SHORT_FRAME": lambda lines: lines[:-1],
    "LONG_FRAME": lambda lines: lines + lines[:2],
}


@cocotb.test()
async def after_bad_framing_the_next_frame_is_right(dut: Any) -> None:
    rig, scene = Rig(dut, 0.2), setting("scene")
    await rig.start()
    paired = scene.outputs[0] is None
    for number, (fault, damage) in enumerate(_DAMAGE.items()):
        victim = number % len(rig.sources)
        frames = [frame.tolist() for frame in scene.inputs[0]]
        frames[victim] = damage(frames[victim])
        if fault == "LONG_FRAME":  # it is whole before its fault shows
            await rig.settle()
            await rig.set(CONTROL=0)
            await rig.set(CONTROL=1)
            rig.send(frames)
            rig.send(scene.inputs[1])
            for expected in scene.outputs[paired:2]:
                assert_same(await rig.receive(), expected, "around a long frame")
        else:
            rig.send(frames)
            await rig.check(scene, range(number + 1, number + 2 + paired))
        assert await rig.errors() == [f"{rig.shape.inputs[victim].name.upper()}_{fault}"]
    await rig.settle()
    assert rig.sink.empty() and await rig.get("DROPPED") == 3


@cocotb.test()
async def inputs_that_are_joined_at_different_moments_stay_paired(dut: Any) -> None:
    rig, scene = Rig(dut, 0.2), setting("scene")
    await rig.start()
    first = scene.inputs[0]
    rig.send([frame[:0] for frame in first[:-1]] + [first[-1][1:]], marked=False)
    rig.send([*first[:-1], first[-1][:0]])
    await rig.check(scene, range(1, 3))

    # The cameras pause, with only one of them begun, and go on while the core is disabled.
    rig.send([first[0][:1], *(frame[:0] for frame in first[1:])])
    await ClockCycles(dut.aclk, 200)
    await rig.set(CONTROL=0)
    await rig.settle()
    rig.send([first[0][1:], *(frame[:0] for frame in first[1:])], marked=False)
    rig.send([first[0][:0], *first[1:]])
    await rig.set(CONTROL=1)
    await rig.check(scene, range(3, 5))
    assert await rig.errors() == []


@cocotb.test()
async def a_reset_in_mid_frame_leaves_nothing_behind(dut: Any) -> None:
    rig, scene = Rig(dut, 0.2), setting("scene")
    await rig.start()
    for frames in scene.inputs[:3]:
        rig.send(frames)
    await with_timeout(RisingEdge(dut.m_axi_arvalid), _PATIENCE_NS, "ns")
    await ClockCycles(dut.aclk, 60)
    for source in rig.sources:
        source.clear()
    await rig.reset()
    await ClockCycles(dut.aclk, 2)
    if setting("base") is None:
        await rig.set(BASE=_BASE, CONTROL=1)
    await rig.check(scene, range(3, 5))


@cocotb.test()
async def writes_that_would_do_harm_are_refused(dut: Any) -> None:
    rig = Rig(dut, 0.5)
    await rig.start(enable=False)
    first, at = (
        first_values(
            rig.shape,
            load(find_network(rig.shape.engine).engine).register_map,
            setting("preset"),
            setting("base"),
        ),
        {n: it.offset for n, it in rig.registers.items()},
    )
    assert {name: await rig.get(name) for name in at} == {name: first.get(name, 0) for name in at}
    await rig.set(CONTROL=0)
    beyond = SCRIPT + REGISTER_BYTES * rig.shape.script_words
    for offset, value in [
        (at["ID"], 1),
        (at["WIDTH"], 0),
        (at["WIDTH"], rig.shape.limits.line_width + 1),
        (at["HEIGHT"], 1 << 16),
        (at["BASE"], 4),
        (beyond, 1),
        (0x3FC, 1),
        *([(at["CURVE"], len(Curve))] if rig.shape.scaled else []),
    ]:
        assert not await rig.write(offset, value), f"{offset:#x} took {value}"
    assert not await rig.write(at["HEIGHT"], 1, length=1)
    await rig.set(BASE=0x8000_0000, CONTROL=1)
    assert not await rig.write(at["HEIGHT"], 1) and not await rig.write(SCRIPT, 0)
    assert [await rig.get(name) for name in ("WIDTH", "HEIGHT")] == [first["WIDTH"], first["HEIGHT"]]

    rig.send(setting("scene").inputs[0])
    await with_timeout(RisingEdge(dut.error), _PATIENCE_NS, "ns")
    assert await rig.errors() == ["MEMORY"]


@cocotb.test()
async def another_preset_is_loaded_while_it_rests(dut: Any) -> None:
    """Last, because it outlives a reset. Its frames fill whole bursts, and its planes straddle a page."""
    rig, scene = Rig(dut, 0.4), setting("other_scene")
    await rig.start(enable=False)
    await rig.set(CONTROL=0)
    writes = preset_writes(rig.shape, setting("other_preset"))
    assert all([await task for task in [cocotb.start_soon(rig.write(*each)) for each in writes]])
    await rig.reset()
    await ClockCycles(dut.aclk, 3)
    assert not await rig.get("CONTROL")
    await rig.set(BASE=_BASE, CONTROL=1)
    await rig.check(scene, range(len(scene.inputs)))
    assert rig.longest == 64 and rig.pages_ended
    assert await rig.errors() == [*scene.errors]
