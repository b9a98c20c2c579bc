"""The network that finds the lines of a finished flow. A plane of bonds is 2×H×W: north, and then west."""

from functools import reduce

import numpy as np

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.flow import formats
from earlyvision_hdl.spec.flow.plan import Outlines

from ..common.fixed import Integers, saturate
from ..common.lattice import LOGARITHMS
from ..common.neighbours import ACROSS, DOWN, neighbours


def drives(flow: Integers, threshold: int) -> Integers:
    strains = np.array([np.add(*np.abs(flow - neighbours(flow, axis)[0])) for axis in (DOWN, ACROSS)])
    limit = threshold + (saturate(np.add(*np.abs(flow)), lattice.STRAIN) >> formats.SPEED_DROPPED_BITS)
    return saturate(LOGARITHMS[saturate(strains, lattice.STRAIN)] - LOGARITHMS[limit], formats.LINE_DRIVE)


def activate(drive: Integers) -> Integers:
    return saturate(drive + formats.LINE_HALF, lattice.LINE)


def continue_lines(drive: Integers, lines: Integers, rewards: Integers) -> Integers:
    """One step, in which every line processor sees the three others at each of its ends."""
    _, height, width = lines.shape
    north, west = np.pad(lines, ((0, 0), (1, 1), (1, 1)))

    def strongest(*bonds: tuple[Integers, int, int]) -> Integers:
        return reduce(
            np.maximum, (kind[1 + down :, 1 + right :][:height, :width] for kind, down, right in bonds)
        )

    ends = [
        strongest((north, 0, -1), (west, -1, 0), (west, 0, 0))
        + strongest((north, 0, 1), (west, -1, 1), (west, 0, 1)),
        strongest((west, -1, 0), (north, 0, -1), (north, 0, 0))
        + strongest((west, 1, 0), (north, 1, -1), (north, 1, 0)),
    ]
    return activate(drive + rewards[np.array(ends) >> 1])


def outline(flow: Integers, outlines: Outlines) -> Integers:
    drive = drives(flow, outlines.threshold)
    lines = activate(drive)
    for _ in range(formats.CONTINUITY_STEPS):
        lines = continue_lines(drive, lines, outlines.rewards)
    return lines
