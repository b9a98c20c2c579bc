"""The assessor: each pixel's confidence."""

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.raster import CUT
from earlyvision_hdl.spec.surface import formats
from earlyvision_hdl.spec.surface.plan import Assessment

from ..common.fixed import Integers, magnitude, saturate
from ..common.lattice import LOGARITHMS

_LOGARITHMS = (LOGARITHMS >> formats.LOG_DROPPED_BITS).astype(np.int16)


def assess(
    states: Integers, sampled: NDArray[np.bool_], codes: NDArray[np.uint8], plan: Assessment
) -> NDArray[np.uint8]:
    """`codes` are those of the north and west bonds, and are `CUT` beside a void."""
    steepest, beside = np.zeros(states.shape, np.int32), np.zeros_like(sampled)
    for code, (earlier, later) in zip(
        codes, [(np.s_[:-1, :], np.s_[1:, :]), (np.s_[:, :-1], np.s_[:, 1:])], strict=True
    ):
        joined = code[later] != CUT
        rise = magnitude(states[later] - states[earlier]) * joined
        for own, other in ((earlier, later), (later, earlier)):
            np.maximum(steepest[own], rise, out=steepest[own])
            beside[own] |= sampled[other] & joined

    credit = plan.credits.astype(np.int16)[_LOGARITHMS[: 1 << formats.RANGE_DROPPED_BITS]].take(
        states >> formats.RANGE_DROPPED_BITS
    )
    penalty = np.where(beside, np.int16(plan.unsampled), np.int16(plan.isolated)) * ~sampled
    left = (
        saturate(credit - formats.CONFIDENCE_PER_RISE * _LOGARITHMS.take(steepest), formats.CONFIDENCE)
        - penalty
    )
    return (left.clip(min=1) * (states != 0)).astype(np.uint8)
