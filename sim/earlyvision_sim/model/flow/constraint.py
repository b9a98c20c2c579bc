"""From two frames and the flow so far to each pixel's constraint. A plane of vectors is 2×H×W: u and v."""

from dataclasses import dataclass

import numpy as np

from earlyvision_hdl.spec import lattice
from earlyvision_hdl.spec.flow import formats
from earlyvision_hdl.spec.flow.formats import WARP_FRACTION
from earlyvision_hdl.spec.flow.plan import Level
from earlyvision_hdl.spec.raster import CONTRAST_CODES

from ..common.fixed import Integers, round_off, saturate
from ..common.lattice import LOGARITHMS
from ..common.neighbours import ACROSS, DOWN, binomial, neighbours

_WHOLE = 1 << WARP_FRACTION


@dataclass(frozen=True)
class Terms:
    """n and c of the constraint n·w + c = 0, and the codes of each pixel's north bond and west bond."""

    normal: Integers
    offset: Integers
    codes: Integers


def warp(second: Integers, flow: Integers, reach: int) -> tuple[Integers, Integers]:
    """The second frame where the flow points, or 0, and whether that place is seen."""
    height, width = second.shape[-2:]
    across, down = round_off(flow, formats.WARP_DROPPED_BITS)
    rows, columns = np.indices((height, width), np.int32)
    x, y = _WHOLE * columns + across, _WHOLE * rows + down
    seen = (x >= 0) & (x <= _WHOLE * (width - 1)) & (y >= 0) & (y <= _WHOLE * (height - 1))
    seen &= np.abs(down) <= _WHOLE * reach

    padded = np.pad(second, (0, 1)).ravel()
    corner, a, b = ((y >> WARP_FRACTION) * (width + 1) + (x >> WARP_FRACTION)) * seen, x % _WHOLE, y % _WHOLE
    upper, lower = (padded[at] * (_WHOLE - a) + padded[at + 1] * a for at in (corner, corner + width + 1))
    return round_off(upper * (_WHOLE - b) + lower * b, 2 * WARP_FRACTION - formats.GREY_FRACTION) * seen, seen


def compare(first: Integers, warped: Integers, seen: Integers, flow: Integers) -> tuple[Integers, Integers]:
    """The frames' difference and their sum, once the first is blurred as the warp blurred the second."""
    shares = formats.SOFTENINGS.astype(np.int32)[round_off(flow, formats.WARP_DROPPED_BITS) % _WHOLE]
    across, down = (np.add(*neighbours(first, axis)) - 2 * first for axis in (ACROSS, DOWN))
    blur = round_off(
        shares[0] * across + shares[1] * down, formats.SOFTENING_FRACTION - formats.GREY_FRACTION
    )
    softened = (first << formats.GREY_FRACTION) + blur
    second = np.where(seen, warped, softened)
    return second - softened, second + softened + formats.CHANNEL.lowest


def bond_codes(first: Integers) -> Integers:
    contrasts = [np.abs(first - neighbours(first, axis)[0]) for axis in (DOWN, ACROSS)]
    return CONTRAST_CODES.take(contrasts, mode="clip")


def horner_step(filtered: Integers, channel: Integers, tap: int) -> Integers:
    blurred = binomial(binomial(filtered, DOWN), ACROSS) << formats.FILTER_DROPPED_BITS - 4
    return saturate(round_off(blurred + tap * channel, formats.FILTER_DROPPED_BITS), formats.FILTERED)


def constraint(
    change: Integers, total: Integers, seen: Integers, flow: Integers, gains: Integers
) -> tuple[Integers, Integers]:
    """n and c, from the filtered difference and sum."""
    gradient = np.array([after - before for before, after in (neighbours(total, n) for n in (ACROSS, DOWN))])
    energy = gradient[0] ** 2 + gradient[1] ** 2 >> 2 * formats.GRADIENT_FRACTION - formats.ENERGY_FRACTION
    gain = gains.astype(np.int32)[LOGARITHMS[saturate(energy, lattice.STRAIN)] >> 1] * seen
    dropped = formats.GRADIENT_FRACTION + formats.GAIN_FRACTION - formats.NORMAL_FRACTION
    normal = saturate(round_off(gradient * gain, dropped), formats.NORMAL)
    shift = round_off(
        change * gain, formats.FILTERED_FRACTION + formats.GAIN_FRACTION - formats.OFFSET_FRACTION
    )
    along = np.add(*normal * round_off(flow, formats.WARP_DROPPED_BITS))
    return normal, saturate(shift - along, formats.OFFSET)


def linearise(frames: Integers, flow: Integers, level: Level) -> Terms:
    (first, second), constants = frames, level.constants
    warped, seen = warp(second, flow, level.reach)
    filtered = []
    for channel, taps in zip(
        compare(first, warped, seen, flow), (constants.change_taps, constants.sum_taps), strict=True
    ):
        plane = np.zeros_like(channel)
        for tap in taps.tolist():
            plane = horner_step(plane, channel, tap)
        filtered.append(plane)
    return Terms(*constraint(filtered[0], filtered[1], seen, flow, constants.gains), bond_codes(first))
