"""A stage alone, and a chain of them, against the model's lattice."""

from dataclasses import dataclass, replace
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, RisingEdge
from numpy.typing import NDArray

from earlyvision_hdl.raster.scanner import coloured
from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.raster import CUT, Shape, pitch
from earlyvision_hdl.spec.steps import Action
from earlyvision_hdl.spec.surface import formats
from earlyvision_hdl.spec.surface.plan import Round
from earlyvision_hdl.spec.surface.registers import REGISTERS
from earlyvision_hdl.surface.stage import PIXEL, Stage

from ...model.common.fixed import Integers
from ...model.surface.lattice import Lattice, relax
from ...model.surface.screen import cut_voids
from ...model.surface.stimulus import random_bonds, random_frame, random_round, random_samples
from ..harness.drivers import (
    EVERY_WAY,
    Pauses,
    Sink,
    Source,
    assert_same,
    pack_all,
    power_up,
    pulse,
    reset,
    unpack_all,
)
from ..harness.launch import setting
from ..harness.registers import RegisterWriter


@dataclass(frozen=True)
class Frame:
    """What the screen hands to the stages."""

    start: Integers
    samples: Integers
    doubts: Integers
    codes: NDArray[np.uint8]
    plan: Round

    @classmethod
    def random(cls, seed: int, shape: Shape, steps: int) -> "Frame":
        rng, extreme = np.random.default_rng(seed), seed % 2 == 1
        start = random_frame(rng, shape, extreme=extreme)
        return cls(
            start,
            random_samples(rng, shape, extreme=extreme).astype(np.int32) * (start != 0),
            rng.integers(formats.DOUBT.highest + 1, size=shape),
            cut_voids(start, random_bonds(rng, shape)),
            random_round(rng, steps, spreads=seed % 3 == 2),
        )

    @property
    def fields(self) -> dict[str, Any]:
        north, west = self.codes.copy()
        planes = {"state": self.start, "sample": self.samples, "doubt": self.doubts}
        return planes | {"sampled": self.samples > 0, "north": north, "west": west}

    async def load(self, registers: RegisterWriter) -> None:
        await registers.write(REGISTERS.pitch, pitch(self.start.shape[1]))
        for entry, words in self.plan.settings.items():
            await registers.set(entry.address, words)


@cocotb.test()
async def stage(dut: Any) -> None:
    """Every action on both colours. Whatever is not a state must come through unchanged."""
    registers, sink = RegisterWriter(dut), Sink(dut, "o")
    Source(dut, "i")
    dut.number.value = 5
    await power_up(dut)
    shapes = [(5, 7), (1, 9), (6, 1), (4, setting("line_width")), (1, 1), (3, 2)]
    for seed, (height, width) in enumerate(shapes * 2):
        frame, colour = Frame.random(seed, (height, width), steps=1), seed // len(shapes)
        step = replace(frame.plan.steps[0], action=Action((seed + colour) % len(Action)))
        [data_resistance] = frame.plan.data_resistances
        await frame.load(registers)
        await registers.set(REGISTERS.data_resistances.address + 5, [data_resistance % 256, 0])
        await registers.set(REGISTERS.steps.address + 5, [step.word(colour), 0])

        fields = frame.fields
        fields["north"][0] = fields["west"][:, 0] = CUT
        lag, size = pitch(width) + Stage.lag, height * pitch(width)
        for name, plane in fields.items():
            outside = CUT if name in ("north", "west") else 0
            padded = np.pad(plane, ((0, 0), (0, pitch(width) - width)), constant_values=outside)
            fields[name] = np.pad(padded.ravel(), (0, lag), constant_values=outside)
        colours = np.arange(size + lag) % 2
        sent = pack_all(coloured(PIXEL), pixel=np.array(pack_all(PIXEL, **fields)), colour=colours)
        sink.skip = lag
        await Source(dut, "i", gaps=0.4 * (seed % 2), spacing=2).send(sent)
        got = await sink.take(size)
        await sink.expect_silence(10)

        network = Lattice(frame.start, frame.samples, frame.doubts, frame.codes, frame.plan)
        network.step(step, data_resistance, colour)
        states = np.reshape(unpack_all(PIXEL, "state", got), (height, -1))
        assert_same(states[:, :width], network.state, f"seed {seed}, {step.action.name}")
        assert_same(
            np.array(got) >> lattice.STATE.bits, np.array(sent[:size]) >> lattice.STATE.bits, f"seed {seed}"
        )


class _ChainBench:
    def __init__(self, dut: Any, pauses: Pauses) -> None:
        self.dut, self.stages = dut, setting("stages")
        self.registers = RegisterWriter(dut)
        self.source, self.sink = Source(dut, "i", pauses.gaps), Sink(dut, "o", pauses.stalls)
        dut.start.value = 0
        cocotb.start_soon(self._watch_taken())

    async def _watch_taken(self) -> None:
        dut = self.dut
        while True:
            await RisingEdge(dut.clk)
            if dut.rst.value == 0:
                transfer = bool(dut.i__valid.value and dut.i__ready.value)
                assert bool(dut.taken.value) == transfer, "expected `taken` with each transfer, and only then"

    async def begin(self, frame: Frame) -> cocotb.task.Task[None]:
        height, width = frame.start.shape
        await frame.load(self.registers)
        await self.registers.write(REGISTERS.data_resistances, frame.plan.data_resistances)
        await self.registers.write(REGISTERS.steps, [s.word(n % 2) for n, s in enumerate(frame.plan.steps)])
        self.dut.width.value, self.dut.height.value = width, height
        await ClockCycles(self.dut.clk, 1)
        await pulse(self.dut, self.dut.start)
        return cocotb.start_soon(self.source.send(pack_all(PIXEL, **frame.fields)))

    async def check(self, seed: int, shape: Shape) -> None:
        frame = Frame.random(seed, shape, self.stages)
        await self.begin(frame)
        got = await self.sink.take(frame.start.size)
        await self.sink.expect_silence(20)
        assert not self.dut.busy.value, f"seed {seed}: still busy after the frame"
        expected = relax(frame.start, frame.samples, frame.doubts, frame.codes, frame.plan)
        assert_same(np.reshape(unpack_all(PIXEL, "state", got), shape), expected, f"seed {seed}")
        colours = np.indices(shape).sum(axis=0) % 2
        assert_same(np.reshape(np.array(got) >> lattice.STATE.bits, shape), colours, f"colours, seed {seed}")


@cocotb.test()
@cocotb.parametrize(pauses=EVERY_WAY)
async def chain_consecutive_frames(dut: Any, pauses: Pauses) -> None:
    bench = _ChainBench(dut, pauses)
    await power_up(dut)
    shapes = [(7, setting("line_width")), (1, 1), (5, 7), (1, 6), (4, 2), (5, 1)]
    for seed, shape in enumerate(shapes, len(shapes) * EVERY_WAY.index(pauses)):
        await bench.check(seed, shape)


@cocotb.test()
async def chain_reset_in_mid_frame(dut: Any) -> None:
    bench = _ChainBench(dut, Pauses(stalls=0.5))
    await power_up(dut)
    for seed, clocks in enumerate([7, 130, 201]):
        sending = await bench.begin(Frame.random(seed, (12, 9), bench.stages))
        await ClockCycles(dut.clk, clocks)
        assert dut.busy.value
        sending.cancel()
        await reset(dut)
        await bench.sink.expect_silence(20)
        await bench.check(seed, (4, 5))
