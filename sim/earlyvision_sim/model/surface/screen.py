"""The screen: each sample's doubt, the states that a round starts from, and the voids."""

from functools import reduce
from itertools import product

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.raster import CUT
from earlyvision_hdl.spec.surface import formats
from earlyvision_hdl.spec.surface.plan import Round
from earlyvision_hdl.spec.surface.registers import Seeding

from ..common.fixed import Integers

Mask = NDArray[np.bool_]
_AROUND = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]


def _around(frame: NDArray) -> dict[tuple[int, int], NDArray]:
    """Return what lies at each of the eight offsets from every pixel. Outside the frame it is 0."""
    (height, width), padded = frame.shape, np.pad(frame, 1)
    return {(y, x): padded[1 + y : 1 + y + height, 1 + x : 1 + x + width] for y, x in _AROUND}


def _count(flags: list[Mask]) -> Integers:
    return np.minimum(reduce(np.add, (flag.view(np.int8) for flag in flags)), formats.COUNT.highest)


def screen(states: Integers, samples: Integers, plan: Round) -> tuple[Integers, Integers]:
    """Return the seeded states, and the doubts."""
    sampled, trust = samples != 0, plan.trust
    doubts, trusted = np.zeros(samples.shape, np.int16), sampled
    least, most = samples - trust.tolerance, samples + trust.tolerance
    if trust.doubts.any() or plan.seeding == Seeding.TRUSTED:
        others = _around(samples)
        both = {at: sampled & flag for at, flag in _around(sampled).items()}
        nearer = {at: both[at] & (others[at] > most) for at in _AROUND}
        farther = {at: both[at] & (others[at] < least) for at in _AROUND}
        agrees = {at: both[at] ^ nearer[at] ^ farther[at] for at in _AROUND}

        above, below, left, right = (
            reduce(np.logical_or, (flag for at, flag in agrees.items() if at[axis] == side))
            for axis, side in product((0, 1), (-1, 1))
        )
        through = (above & below) | (left & right)
        lone = reduce(np.logical_or, [*nearer.values(), *farther.values()]) & ~through
        mixed = reduce(np.logical_or, (nearer[y, x] & farther[-y, -x] for y, x in _AROUND if not y * x))
        index = (
            mixed.view(np.int8),
            lone.view(np.int8),
            _count([*nearer.values()]),
            _count([*agrees.values()]),
        )
        doubts, trusted = trust.doubts.astype(np.int16)[index], through & ~mixed

    seeds = states
    if plan.seeding == Seeding.ALL:
        seeds = np.where(sampled, samples | 1, np.maximum(states & ~1, 2))
    elif plan.seeding == Seeding.TRUSTED:
        seeds = np.where(trusted & ((states < least) | (states > most)), samples, states)
    return seeds * (states != 0), doubts


def mask(states: Integers, samples: Integers) -> Integers:
    """Make a void of each pixel that has no sample in its 3×3 window."""
    return states * reduce(np.logical_or, _around(samples).values(), samples != 0)


def cut_voids(states: Integers, bonds: NDArray[np.uint8] | None) -> NDArray[np.uint8]:
    """Return the codes of the north and west bonds, with `CUT` for those that touch a void."""
    codes = np.zeros((2, *states.shape), np.uint8) if bonds is None else bonds.copy()
    void = states == 0
    if void.any():
        beside = _around(void)
        codes[np.array([void | beside[-1, 0], void | beside[0, -1]])] = CUT
    return codes
