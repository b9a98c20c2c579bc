"""Any block that works through a frame after `start`, on cases that the model has worked out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from amaranth.lib import data, wiring
from cocotb.triggers import ClockCycles
from numpy.typing import NDArray

from earlyvision_hdl.spec.raster import Shape

from .drivers import EVERY_WAY, Pauses, Sink, Source, assert_same, power_up, pulse, reset
from .launch import run_bench, setting
from .registers import RegisterWriter


@dataclass(frozen=True)
class Case:
    shape: Shape
    streams: Mapping[str, Sequence[int]]
    """The payloads for each input."""
    expected: Mapping[str, NDArray[np.integer]]
    """A plane for each of some fields of the output."""
    registers: Mapping[int, Sequence[int]] = field(default_factory=dict)
    ports: Mapping[str, int] = field(default_factory=dict)
    """Inputs that hold still through the frame, as its size does."""
    trailing: int = 0
    """The clocks after the last output in which the block may still take input that it has no use for."""


def run_frames(
    design: wiring.Component,
    folder: Path,
    layout: data.Layout,
    make_case: Callable[[np.random.Generator, Shape], Case],
    shapes: Sequence[Shape],
) -> None:
    """Check a block against the model on a frame of each shape. `layout` is that of its output.

    The first frame is cut short. The others are shared among the four patterns of gaps and stalls.
    """
    cases = [make_case(np.random.default_rng(seed), shape) for seed, shape in enumerate(shapes)]
    places = {name: (field.offset, field.width) for name, field in layout}
    run_bench(design, "harness.frames", folder, cases=cases, places=places)


@cocotb.test()
@cocotb.parametrize(pauses=EVERY_WAY)
async def consecutive_frames_after_one_cut_short(dut: Any, pauses: Pauses) -> None:
    first, *others = setting("cases")
    places = setting("places")
    sources = {name: Source(dut, name, pauses.gaps, seed=n) for n, name in enumerate(first.streams)}
    sink = Sink(dut, "o", pauses.stalls)
    registers = RegisterWriter(dut) if first.registers else None
    dut.start.value = 0
    await power_up(dut)

    for number, case in [(0, first), *list(enumerate(others, 1))[EVERY_WAY.index(pauses) :: len(EVERY_WAY)]]:
        for register, words in case.registers.items():
            assert registers is not None
            await registers.set(register, words)
        for name, value in case.ports.items():
            dut[name].value = value
        dut.height.value, dut.width.value = case.shape
        await ClockCycles(dut.clk, 2)
        await pulse(dut, dut.start)
        sending = [cocotb.start_soon(sources[name].send(given)) for name, given in case.streams.items()]
        if number == 0:
            await ClockCycles(dut.clk, 45)
            assert not all(task.done() for task in sending), "the first frame is too short to cut"
            for task in sending:
                task.cancel()
            await reset(dut)
        else:
            got = await sink.take(next(iter(case.expected.values())).size)
            for name, plane in case.expected.items():
                offset, width = places[name]
                values = np.reshape([(each >> offset) % (1 << width) for each in got], plane.shape)
                assert_same(values, plane.astype(np.int64) % (1 << width), f"seed {number}, {name}")
            for _ in range(case.trailing):
                if not all(task.done() for task in sending):
                    await ClockCycles(dut.clk, 1)
            assert all(task.done() for task in sending), f"seed {number}: input was left over"
        await sink.expect_silence(20)
