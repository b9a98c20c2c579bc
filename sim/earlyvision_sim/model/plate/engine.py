"""The plate engine: passes over the depth and its slopes. A field is 2×H×W: states, and line processors."""

from functools import reduce

import numpy as np

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.lattice import BIAS_PER_CODE, STATE
from earlyvision_hdl.spec.plate import formats
from earlyvision_hdl.spec.plate.job import PlateJob, PlateResult
from earlyvision_hdl.spec.plate.plan import Pass
from earlyvision_hdl.spec.plate.registers import Data
from earlyvision_hdl.spec.raster import CUT
from earlyvision_hdl.spec.steps import Action

from ..common.fixed import Integers, round_off, saturate
from ..common.lattice import SIDES, BondCodes, Checkered, drive, line, resistance
from ..common.neighbours import ACROSS, DOWN, neighbours
from ..surface.cells import move


def draw(bonds: Integers, key: int) -> Integers:
    """Return each bond's hashed random number, from 0 to `LINE_FULL` − 1."""
    bonds = bonds.astype(np.int64)
    for factor in formats.HASH_FACTORS:
        bonds = (bonds ^ bonds >> formats.HASH_BITS // 2 ^ key) * factor % (1 << formats.HASH_BITS)
    return (bonds >> formats.HASH_BITS - formats.DRAW_BITS) * lattice.LINE_FULL >> formats.DRAW_BITS


def _nibble(lines: Integers, side: int) -> Integers:
    return lines >> side * lattice.LINE.bits & lattice.LINE_FULL


def _slope_samples(depth: Integers, field: Data) -> tuple[Integers, Integers]:
    states, lines = depth
    axis, side = (DOWN, 1) if field == Data.DOWN else (ACROSS, 0)
    rises = states - neighbours(states, axis)[0]
    intact = (_nibble(lines, side) < formats.INTACT) & (np.indices(states.shape)[axis] > 0)
    return saturate((rises << formats.SLOPE_FRACTION) + formats.LEVEL, STATE), intact


def relax(
    start: Integers, samples: Integers, sampled: Integers, codes: Integers, slopes: Integers, plan: Pass
) -> Integers:
    """`codes` and `slopes` are of each pixel's north bond and west bond."""
    field, data = Checkered(start.astype(np.int32)), Checkered(np.array([samples, sampled], np.int32))
    bonds, expected = BondCodes(codes), Checkered(slopes.astype(np.int32))
    places = Checkered(np.arange(samples.size).reshape(samples.shape) % (1 << formats.HASH_BITS - 2))

    for number, step in enumerate(plan.steps):
        colour, spreading = number % 2, step.action == Action.SPREAD
        (state, lines), (sample, anchored) = field.at(colour), data.at(colour)
        resistances, deltas, joins, values = [], [], [], []
        for side, (down, right) in enumerate(SIDES):
            neighbour, code = field.at(colour, down, right)[0], bonds.at(colour, down, right)
            joined = (code != CUT) & (neighbour & ~state if spreading else 1)
            slope = expected.at(colour, max(down, 0), max(right, 0))[abs(right)] * (down + right)
            delta = (neighbour - state - slope).clip(-STATE.highest - 1, STATE.highest) * joined

            bias = BIAS_PER_CODE * code
            if plan.continuity:
                flanks = [(right, down), (-right, -down)]
                beside = sum(
                    _nibble(field.at(colour, *at)[1], side) * (bonds.at(colour, *at) != CUT) for at in flanks
                )
                bias = saturate(
                    bias + (beside * plan.continuity >> formats.CONTINUITY_DROPPED_BITS), lattice.BIAS
                )
            u = drive(saturate(np.abs(delta), lattice.STRAIN), step.threshold, plan.tables) + bias
            v, r = line(u, plan.tables), resistance(u, plan.tables)
            if plan.keys is not None:
                on = draw(places.at(colour) << 2 | side, plan.keys[number]) < v
                v, r = on * lattice.LINE_FULL, on * formats.BROKEN
            resistances.append(np.where(joined, r, lattice.OPEN))
            values.append(v * joined << side * lattice.LINE.bits)
            deltas.append(delta)
            joins.append(joined)

        anchored = anchored * (not spreading)
        resistances.append(np.where(anchored, plan.data_resistance, lattice.OPEN))
        moved = saturate(state + move(resistances, [*deltas, (sample - state) * anchored], step.omega), STATE)
        state[:], lines[:] = moved | reduce(np.bitwise_or, joins) * spreading, sum(values)
    return field.frame()


def run(job: PlateJob) -> PlateResult:
    samples, nothing = job.samples.astype(np.int32), np.zeros((2, *job.samples.shape), np.int32)
    fields, kept = dict[Data, Integers](), []
    for plan in job.passes:
        codes, slopes, start = nothing, nothing, nothing.copy()
        if plan.field == Data.SAMPLES:
            data, sampled = samples, (samples > 0).astype(np.int32)
            start[0] = np.where(sampled, samples | 1, job.background & ~1)
            if job.bonds is not None:
                codes = job.bonds.astype(np.int32)
            if len(fields) == len(Data):
                rises = np.array([fields[Data.DOWN][0], fields[Data.ACROSS][0]]) - formats.LEVEL
                slopes = round_off(rises, formats.SLOPE_FRACTION)
        else:
            data, sampled = _slope_samples(fields[Data.SAMPLES], plan.field)
            start[0] = formats.LEVEL
        fields[plan.field] = relax(fields.get(plan.field, start), data, sampled, codes, slopes, plan)
        if plan.kept:
            kept.append(np.moveaxis(fields[plan.field], 0, -1).astype(np.uint16).ravel())
    return job.decode(kept)
