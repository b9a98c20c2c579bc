"""Cases for `frames`, for each block of the flow engine. About half are of extreme values."""

from typing import Any

import numpy as np
from amaranth.lib import data
from numpy.random import Generator

from earlyvision_hdl.flow import pixels
from earlyvision_hdl.flow.search.blocks import MATCH
from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.flow import formats, search
from earlyvision_hdl.spec.flow.registers import REGISTERS
from earlyvision_hdl.spec.flow.search import Search
from earlyvision_hdl.spec.formats import Format
from earlyvision_hdl.spec.raster import CUT, Shape, halved, pitch
from earlyvision_hdl.spec.steps import trips

from ...model.common import neighbours
from ...model.common.fixed import Integers
from ...model.common.pyramid import downsample_frames
from ...model.flow import constraint as flow_front
from ...model.flow import outlines
from ...model.flow.engine import upsample_flow
from ...model.flow.lattice import relax
from ...model.flow.search import Matches, match, seed
from ...model.flow.stimulus import random_constants, random_outlines, random_search, random_steps
from ...stimulus import random_values
from ..harness.drivers import pack_all
from ..harness.frames import Case
from ..harness.registers import writes

_PIXEL = 1 << formats.FLOW_FRACTION


def _values(rng: Generator, form: Format, size: tuple[int, ...], spread: int) -> Integers:
    """From end to end of the format, or within `spread` of one value."""
    if rng.random() < 0.5:
        return random_values(rng, form, size).astype(np.int32)
    values = rng.integers(form.lowest, form.highest) // 16 + rng.integers(spread, size=size)
    return values.clip(max=form.highest).astype(np.int32)


def _scanned(
    layout: data.Layout, given: dict[str, Any], expected: dict[str, Any], registers: dict[int, list[int]]
) -> Case:
    height, width = next(iter(given.values())).shape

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


def _reach(rng: Generator, ring: int, width: int) -> int:
    """Mostly the longest that a ring of so many pixels has room for.

    Filling stops four clocks late. The spare rows allow one row for that, so a shorter row needs more.
    """
    most = min(((ring - max(4 - width, 0)) // width - formats.SPARE_ROWS) // 2, formats.REACH.highest)
    return most if rng.random() < 0.7 else int(rng.integers(1, most + 1))


def warp(ring: int, rng: Generator, shape: Shape) -> Case:
    """Targets in and just off the frame, on whole pixels and between them, and at the limit of reach."""
    reach, (_, columns) = _reach(rng, ring, shape[1]), np.indices(shape)
    rows = min(reach, shape[0])
    across = rng.integers(-_PIXEL // 2, _PIXEL * shape[1] - _PIXEL // 2, shape) - _PIXEL * columns
    limits = rng.choice([-1, 1], shape) * (_PIXEL * reach + rng.integers(-90, 40, shape))
    down = np.where(rng.random(shape) < 0.4, limits, rng.integers(-_PIXEL * rows, _PIXEL * rows, shape))
    flow = np.array([across, down])
    flow = np.where(rng.random(flow.shape) < 0.4, flow & -_PIXEL, flow)
    u, v = np.where(rng.random(flow.shape) < 0.05, random_values(rng, formats.FLOW, flow.shape), flow)
    frame = rng.integers(formats.GREY.highest + 1, size=shape)
    second, seen = flow_front.warp(frame, np.array([u, v]), reach)
    streams = {"i": pack_all(pixels.VECTOR, u=u, v=v), "frame": frame.ravel().tolist()}
    expected = {"u": u, "v": v, "second": second, "seen": seen.astype(int)}
    return Case(shape, streams, expected, ports={"reach": reach})


def seeding(rng: Generator, shape: Shape) -> Case:
    """Most lanes lie on the dead zone's edge, or just beyond it."""
    at_rest, seeded = bool(rng.random() < 0.25), bool(rng.random() < 0.75)
    dead_zone, blocks = int(random_values(rng, formats.DEAD_ZONE, 1)[0]), halved(shape, search.BLOCK_BITS)
    edges = rng.choice([-1, 1], (2, *shape)) * (dead_zone + rng.integers(-1, 2, (2, *shape)))
    flow = np.where(rng.random(edges.shape) < 0.7, edges, random_values(rng, formats.FLOW, edges.shape))
    vectors = np.array([random_values(rng, form, blocks) for form in (search.ACROSS, search.DOWN)])
    matches = Matches(vectors, rng.random(blocks) < 0.4, np.zeros(blocks, np.int32))
    u, v = seed(0 * flow if at_rest else flow, dead_zone, matches if seeded else None)
    words = pack_all(MATCH, u=vectors[0], v=vectors[1], replacing=matches.replacing)
    streams = {
        "i": [] if at_rest else pack_all(pixels.VECTOR, u=flow[0], v=flow[1]),
        "matches": words if seeded else [],
    }
    ports = {"at_rest": at_rest, "seeded": seeded, "dead_zone": dead_zone}
    return Case(shape, streams, {"u": u, "v": v}, ports=ports)


def search_problem(ring: int, rng: Generator, shape: Shape) -> tuple[Integers, Integers, Search, int]:
    """Return the arguments of `match`. Some priors are right, some are near, and some are anywhere."""
    extreme, motion = bool(rng.random() < 0.4), rng.integers([-3, -1], [4, 2])
    first = _values(rng, formats.GREY, shape, 40)
    second = np.roll(first, motion[::-1], axis=(0, 1))
    second = np.where(rng.random(shape) < 0.1, _values(rng, formats.GREY, shape, 40), second)
    errors = rng.integers(-2 * _PIXEL, 2 * _PIXEL, (2, *shape)) & rng.choice(
        [0, -_PIXEL // 2, -1], (2, *shape)
    )
    wild = rng.choice([formats.FLOW.lowest, formats.FLOW.highest], errors.shape) >> rng.choice(
        [0, 1, 2, 5], errors.shape
    )
    is_wild = rng.random(errors.shape) < (0.25 if extreme else 0.05)
    flow = np.where(is_wild, wild, _PIXEL * motion[:, None, None] + errors)
    plan = random_search(rng, int(rng.choice([1, 4, 6, 7])), extreme=extreme)
    return np.array([first, second]), flow, plan, _reach(rng, ring, shape[1])


def matching(ring: int, rng: Generator, shape: Shape) -> Case:
    frames, flow, plan, reach = search_problem(ring, rng, shape)
    matches = match(frames, flow, plan, reach)
    probes, (slopes, caps) = [probe.word() for probe in plan.probes], zip(*plan.penalties, strict=True)
    registers = (
        {REGISTERS.probes.address: probes}
        | writes(REGISTERS.width, shape[1])
        | writes(REGISTERS.height, shape[0])
        | writes(REGISTERS.pitch, pitch(shape[1]))
        | writes(REGISTERS.block_pitch, pitch(halved(shape, search.BLOCK_BITS)[1]))
        | writes(REGISTERS.penalties, slope=slopes, cap=caps)
        | writes(REGISTERS.probing, last_probe=len(probes) - 1, threshold=plan.threshold)
        | writes(REGISTERS.misfits, kept=plan.kept_misfit, good=plan.good_misfit)
        | writes(REGISTERS.replacing, margin=plan.margin, max_disagreement=plan.max_disagreement)
    )
    streams = {
        "i": pack_all(pixels.VECTOR, u=flow[0], v=flow[1]),
        "first": frames[0].ravel().tolist(),
        "second": frames[1].ravel().tolist(),
    }
    u, v = matches.vectors
    expected = {"u": u, "v": v, "replacing": matches.replacing.astype(int), "confidence": matches.confidence}
    return Case(shape, streams, expected, registers, {"reach": reach})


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


def _by_side(**planes: Integers) -> dict[str, Any]:
    return {
        f"{side}_{name}": plane
        for name, both in planes.items()
        for side, plane in zip(("north", "west"), both, strict=True)
    }


def line_drives(rng: Generator, shape: Shape) -> Case:
    flow, lanes = _flow(rng, shape)
    threshold = int(random_values(rng, formats.LINE_THRESHOLD, 1)[0])
    drive = outlines.drives(flow, threshold)
    expected = _by_side(drive=drive, line=outlines.activate(drive))
    return _scanned(pixels.RELAXED, lanes, expected, writes(REGISTERS.line_threshold, threshold))


def continuity(steps: int, rng: Generator, shape: Shape) -> Case:
    rewards = random_outlines(rng, extreme=rng.random() < 0.5).rewards
    drive, lines = (random_values(rng, form, (2, *shape)) for form in (formats.LINE_DRIVE, lattice.LINE))
    given = _by_side(drive=drive, line=lines)
    for _ in range(steps):
        lines = outlines.continue_lines(drive, lines, rewards)
    expected = _by_side(drive=drive, line=lines)
    return _scanned(pixels.OUTLINED, given, expected, writes(REGISTERS.rewards, rewards))
