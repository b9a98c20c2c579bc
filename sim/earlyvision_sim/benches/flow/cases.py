"""Cases for `frames`, for each block of the flow engine. About half are of extreme values."""

from typing import Any

import numpy as np
from amaranth.lib import data
from numpy.random import Generator

from earlyvision_hdl.flow import pixels
from earlyvision_hdl.spec.flow import formats
from earlyvision_hdl.spec.flow.registers import REGISTERS
from earlyvision_hdl.spec.formats import Format
from earlyvision_hdl.spec.raster import CUT, Shape, halved, pitch
from earlyvision_hdl.spec.steps import Action, Step, trips

from ...model.common import neighbours
from ...model.common.fixed import Integers
from ...model.common.pyramid import downsample_frames
from ...model.flow import constraint as flow_front
from ...model.flow.engine import upsample_flow
from ...model.flow.lattice import relax
from ...model.flow.stimulus import random_constants, random_steps
from ...stimulus import random_values
from ..harness.drivers import pack_all
from ..harness.frames import Case
from ..harness.registers import writes


def _values(rng: Generator, form: Format, size: tuple[int, ...], spread: int) -> Integers:
    """From end to end of the format, or within `spread` of one value."""
    if rng.random() < 0.5:
        return random_values(rng, form, size).astype(np.int32)
    values = rng.integers(form.lowest, form.highest) // 16 + rng.integers(spread, size=size)
    return values.clip(max=form.highest).astype(np.int32)


def _scanned(
    layout: data.Layout, given: dict[str, Any], expected: dict[str, Any], registers: dict[int, list[int]]
) -> Case:
    height, width = given["u"].shape

    return Case(
        (height, width),
        {"i": pack_all(layout, **given)},
        expected,
        writes(REGISTERS.pitch, pitch(width)) | registers,
    )


def _flow(rng: Generator, shape: Shape) -> tuple[Integers, dict[str, Any]]:
    flow = _values(rng, formats.FLOW, (2, *shape), 700)
    return flow, {"u": flow[0], "v": flow[1]}


def downsampling(rng: Generator, shape: Shape) -> Case:
    frame = _values(rng, formats.GREY, shape, 256)
    return Case(shape, {"i": frame.ravel().tolist()}, {"value": downsample_frames(frame)})


def upsampling(rng: Generator, shape: Shape) -> Case:
    coarse, lanes = _flow(rng, halved(shape))
    u, v = upsample_flow(coarse, shape)
    return Case(shape, {"i": pack_all(pixels.VECTOR, **lanes)}, {"u": u, "v": v})


def warp(rng: Generator, shape: Shape) -> Case:
    """Targets in and just off the frame, on whole pixels and between them, and at the limit of reach."""
    pixel = 1 << formats.FLOW_FRACTION
    rows, columns = np.indices(shape)
    targets = [rng.integers(-pixel, pixel * side, shape) for side in shape[::-1]]
    flow = np.array(targets) - pixel * np.array([columns, rows])
    flow = np.where(rng.random(flow.shape) < 0.3, flow & -pixel, flow)
    limits = rng.choice([-1, 1], shape) * (formats.REACH * pixel + rng.integers(-90, 90, shape))
    u, v = np.array([flow[0], np.where(rng.random(shape) < 0.3, limits, flow[1])]).clip(
        formats.FLOW.lowest, formats.FLOW.highest
    )
    frame = rng.integers(formats.GREY.highest + 1, size=shape)
    second, seen = flow_front.warp(frame, np.array([u, v]))
    streams = {"i": pack_all(pixels.VECTOR, u=u, v=v), "frame": frame.ravel().tolist()}
    return Case(shape, streams, {"u": u, "v": v, "second": second, "seen": seen.astype(int)})


def comparison(rng: Generator, shape: Shape) -> Case:
    flow, lanes = _flow(rng, shape)
    first, second = _values(rng, formats.GREY, shape, 60), _values(rng, formats.WARPED, shape, 200)
    seen, taps = (rng.random(shape) < 0.8).astype(int), random_values(rng, formats.TAP, 2)
    north, west = flow_front.bond_codes(first)
    north[0] = west[:, 0] = CUT
    expected = lanes | {"seen": seen, "north": north, "west": west}
    for name, channel, tap in zip(
        pixels.CHANNELS, flow_front.compare(first, second, seen, flow), taps, strict=True
    ):
        expected |= {name: channel, f"filtered_{name}": flow_front.horner_step(0 * channel, channel, tap)}
    given = lanes | {"first": first, "second": second, "seen": seen}
    return _scanned(pixels.PAIRED, given, expected, writes(REGISTERS.seed_taps, taps))


def blurring(rng: Generator, shape: Shape) -> Case:
    """Return a case for a chain of `BLURS` blur filters."""
    _, given = _flow(rng, shape)
    expected, registers = dict(given), dict[int, list[int]]()
    for name, register in zip(pixels.CHANNELS, (REGISTERS.change_taps, REGISTERS.sum_taps), strict=True):
        channel, filtered = (
            _values(rng, formats.CHANNEL, shape, 99),
            _values(rng, formats.FILTERED, shape, 99),
        )
        given |= {name: channel, f"filtered_{name}": filtered}
        taps = random_values(rng, formats.TAP, formats.BLURS)
        registers |= writes(register, taps)
        for tap in taps:
            filtered = flow_front.horner_step(filtered, channel, tap)
        expected |= {name: channel, f"filtered_{name}": filtered}
    return _scanned(pixels.FILTERING, given, expected, registers)


def constraining(rng: Generator, shape: Shape) -> Case:
    flow, lanes = _flow(rng, shape)
    change, total = (_values(rng, formats.FILTERED, shape, 500) for _ in range(2))
    seen, gains = (
        (rng.random(shape) < 0.9).astype(int),
        random_constants(rng, extreme=rng.random() < 0.5).gains,
    )
    normal, offset = flow_front.constraint(change, total, seen, flow, gains)
    given = lanes | {"filtered_change": change, "filtered_sum": total, "seen": seen}
    expected = lanes | {"normal_u": normal[0], "normal_v": normal[1], "offset": offset}
    return _scanned(pixels.FILTERED, given, expected, writes(REGISTERS.gains, gains))


def relaxation(stages: int, rng: Generator, shape: Shape) -> Case:
    flow, lanes = _flow(rng, shape)
    constants, steps = random_constants(rng, extreme=rng.random() < 0.5), random_steps(rng, stages)
    if rng.random() < 0.2:
        steps[-1] = Step(steps[-1].threshold, action=Action.READ_LINES)
    normal = random_values(rng, formats.NORMAL, (2, *shape)).astype(np.int32)
    near = (
        _values(rng, formats.OFFSET, shape, 2000) % 2048
        - 1024
        - (np.add(*normal * flow) >> formats.NORMAL_FRACTION)
    )
    offset = np.where(rng.random(shape) < 0.8, near, random_values(rng, formats.OFFSET, shape)).astype(
        np.int32
    )
    codes = rng.integers(CUT, size=(2, *shape))
    u, v = relax(flow, flow_front.Terms(normal, offset, codes), steps, constants)

    terms = {"normal_u": normal[0], "normal_v": normal[1], "offset": offset}
    registers = (
        writes(REGISTERS.drives, constants.lines.drive)
        | writes(REGISTERS.sigmoid, excess=constants.lines.excess, line=constants.lines.line)
        | writes(REGISTERS.steps, trips(steps, stages)[0])
        | writes(REGISTERS.biases, constants.biases)
        | writes(REGISTERS.corrections, constants.corrections)
    )
    given = lanes | terms | {"north": codes[0], "west": codes[1]}
    return _scanned(pixels.CONSTRAINED, given, terms | {"u": u, "v": v}, registers)


def median(rng: Generator, shape: Shape) -> Case:
    flow, lanes = _flow(rng, shape)
    wanted = rng.random() < 0.8
    u, v = neighbours.median(flow) if wanted else flow
    return _scanned(pixels.RELAXED, lanes, {"u": u, "v": v}, writes(REGISTERS.mode, median=wanted))
