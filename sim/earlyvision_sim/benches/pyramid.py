"""The pyramid's two blocks against the model."""

from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles

from earlyvision_hdl.spec.raster import Shape, halved

from ..model.fixed import Integers
from ..model.pyramid import enlarge, reduce_samples
from ..model.surface_jobs import random_frame, random_samples
from .drivers import EVERY_WAY, Pauses, Sink, Source, assert_same, power_up, pulse, reset
from .launch import setting


def _reduction(rng: np.random.Generator, shape: Shape) -> tuple[Integers, Integers]:
    samples = random_samples(rng, shape, extreme=True).astype(np.int32)
    return samples, reduce_samples(samples)


def _enlargement(rng: np.random.Generator, shape: Shape) -> tuple[Integers, Integers]:
    coarse = random_frame(rng, halved(shape), extreme=True)
    return coarse, enlarge(coarse, shape)


@cocotb.test()
@cocotb.parametrize(pauses=EVERY_WAY)
async def consecutive_frames_after_one_cut_short(dut: Any, pauses: Pauses) -> None:
    make_case = {"reduce": _reduction, "enlarge": _enlargement}[setting("does")]
    source, sink = Source(dut, "i", pauses.gaps), Sink(dut, "o", pauses.stalls)
    dut.start.value = 0
    await power_up(dut)

    widest = setting("line_width")
    shapes = [(9, widest), (8, widest), (7, widest - 1), *((h, w) for h in range(1, 6) for w in range(1, 6))]
    for seed, shape in enumerate(shapes):
        given, expected = make_case(np.random.default_rng(seed), shape)
        dut.height.value, dut.width.value = shape
        await pulse(dut, dut.start)
        sending = cocotb.start_soon(source.send(given.ravel()))
        if seed == 0:
            await ClockCycles(dut.clk, 45)
            sending.cancel()
            await reset(dut)
        else:
            got = await sink.take(expected.size)
            assert_same(np.reshape(got, expected.shape), expected, f"seed {seed}, shape {shape}")
            assert sending.done(), f"seed {seed}: input was left over"
        await sink.expect_silence(12)
