"""The assessor: each pixel's confidence."""

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.raster import CUT
from earlyvision_hdl.spec.surface import formats
from earlyvision_hdl.spec.surface.plan import Assessment

from ..common.fixed import Integers, magnitude, saturate
from ..common.lattice import LOGARITHMS

_LOGARITHMS = (LOGARITHMS >> formats.LOG_DROPPED_BITS).astype(np.int16)
_ENDS = (np.s_[:-1, :], np.s_[1:, :]), (np.s_[:, :-1], np.s_[:, 1:])
"""The earlier and the later ends of all the north bonds, and of all the west ones."""


def assess(
    states: Integers, sampled: NDArray[np.bool_], codes: NDArray[np.uint8], plan: Assessment
) -> NDArray[np.uint8]:
    """`codes` are those of the north and west bonds, and are `CUT` beside a void."""
    joins = [code[later] != CUT for code, (_, later) in zip(codes, _ENDS, strict=True)]
    steepest = np.zeros(states.shape, np.int32)
    for joined, (earlier, later) in zip(joins, _ENDS, strict=True):
        rise = magnitude(states[later] - states[earlier]) * joined
        for end in (earlier, later):
            np.maximum(steepest[end], rise, out=steepest[end])

    by_high_byte = plan.credits.astype(np.int16)[_LOGARITHMS[: 1 << formats.RANGE_DROPPED_BITS]]
    credit = by_high_byte.take(states >> formats.RANGE_DROPPED_BITS)
    shaped = saturate(credit - formats.CONFIDENCE_PER_RISE * _LOGARITHMS.take(steepest), formats.CONFIDENCE)
    gaps = _gaps(sampled, joins).astype(np.int16)
    left = shaped - np.int16(plan.unsampled) * ~sampled - (gaps * gaps >> plan.gap_shift)
    return (left.clip(min=1) * (states != 0)).astype(np.uint8)


def _gaps(sampled: NDArray[np.bool_], joins: list[NDArray[np.bool_]]) -> NDArray[np.int8]:
    """Return the distance to a sample that lies above and to the left, or whose neighbour does."""
    far = np.int8(formats.GAP.highest)
    gaps, lengths = far * ~sampled, [np.where(joined, np.int8(1), far) for joined in joins]
    for length, (earlier, later) in zip(lengths, _ENDS, strict=True):
        np.minimum(gaps[earlier], length + far * ~sampled[later], out=gaps[earlier])
    for _ in range(far):
        for length, (earlier, later) in zip(lengths, _ENDS, strict=True):
            np.minimum(gaps[later], gaps[earlier] + length, out=gaps[later])
    return gaps
