"""The stereo network's constants: what each means, and how the engine gets them from a preset."""

from collections.abc import Mapping

import numpy as np

from earlyvision_hdl.spec.raster import CUT
from earlyvision_hdl.spec.stereo import formats
from earlyvision_hdl.spec.stereo.job import Constants

from ...fitting.constants import Constant
from .survey.noise import Grain

_PIXEL = 1 << formats.FRACTION
_MEMORY_ONE = (1 << formats.MEMORY_FRACTION) / 5
_UNSPECKLED = "[!s]*"
_SPECKLED_OUTSIDE, _SPECKLED_TOLERANCE, _SPECKLED_SHARE = 14, 2, 0.34
"""Beyond these bounds, visible speckle is flagged as occluded. It is filled well, so a fit cannot tell."""

CONSTANTS = [
    # Each neighbour's weight in the blur, in sixteenths.
    Constant("blur_across", 0, formats.MAX_BLUR, 0.6),
    Constant("blur_down", 0, formats.MAX_BLUR, 0.6),
    # The matching cost.
    Constant("slope_gain", 0, formats.GAIN.highest, 2.5),
    Constant("shading_gain", 0, formats.GAIN.highest, 4),
    Constant("census_cap", 0, formats.CAPS["census"].highest, 1.2),
    Constant("colour_cap", 0, formats.CAPS["colour"].highest, 0.6),
    Constant("slope_cap", 0, formats.CAPS["slope"].highest, 0.7),
    Constant("shading_cap", 0, formats.CAPS["shading"].highest, 0.7),
    Constant("outside_cost", 0, formats.OUTSIDE.highest, 1, _UNSPECKLED),
    Constant("outside_cost", _SPECKLED_OUTSIDE, formats.OUTSIDE.highest, 1, "speckled"),
    # The share of the row above that a row keeps.
    Constant("memory", 0, formats.MEMORY.highest / _MEMORY_ONE, 0.03),
    # Along a row and down a column: the cost of a step, and of a jump on flat ground and across an edge.
    *(
        constant
        for name, step in (("across", 1), ("down", 0.5))
        for constant in (
            Constant(f"{name}_penalty", 0, formats.PENALTIES[name].highest, 1.2 * step),
            Constant(f"{name}_flat_gate", 0, formats.GATES[name].highest, 10 * step**2),
            Constant(f"{name}_edge_gate", 0, formats.GATES[name].highest, 3 * step),
            # The contrast at which the line processor is half on.
            Constant(f"{name}_edge", 0.5, 2 * CUT, 0.5 / step),
        )
    ),
    Constant("edge_sharpness", 0.5, 16, 0.7),
    # The checks. Differences of disparity are in pixels.
    Constant("support_tolerance", 0, formats.TOLERANCE.highest / _PIXEL, 0.3, _UNSPECKLED),
    Constant("support_tolerance", _SPECKLED_TOLERANCE, formats.TOLERANCE.highest / _PIXEL, 0.3, "speckled"),
    Constant("support_share", 0, formats.SHARE.highest / (formats.SHARE.highest + 1), 0.04, _UNSPECKLED),
    Constant("support_share", 0, _SPECKLED_SHARE, 0.04, "speckled"),
    Constant("bridge", 0, formats.TOLERANCE.highest / _PIXEL, 0.8),
    # The contrasts at which a neighbour's weight in the medians halves.
    Constant("faint_edge", 0, formats.CONTRAST.highest, 1),
    Constant("plain_edge", 0, formats.CONTRAST.highest, 1.5),
    Constant("strong_edge", 0, formats.CONTRAST.highest, 3),
]

_NOISY = 1.3
"""Pictures whose noise has at least this σ, in grey levels, have constants of their own."""
_SPECKLED = 8
"""So have those with this much fine texture everywhere, because their edges say nothing about depth."""
_TEXTURE_NOISES = 4
"""A gradient is texture if it is more than this many times what the noise gives."""


def set_name(grain: Grain, *, repeating: bool) -> str:
    """The network settles in one trip, so a set serves both efforts."""
    if repeating:  # only a pattern's ends show its disparity, so the paths must cross the edges within it
        return "repeating"
    if grain.speckle >= _SPECKLED:
        return "speckled"
    return "noisy" if grain.noise >= _NOISY else "clean"


def quantise(values: Mapping[str, float], noise: float) -> Constants:
    """Return the engine's constants for one set of a preset, and pictures with a σ of `noise` grey levels."""
    gates = {}
    for name in formats.GATES:
        lines = 1 - 1 / (1 + (np.arange(CUT) / values[f"{name}_edge"]) ** values["edge_sharpness"])
        ends = values[f"{name}_flat_gate"], values[f"{name}_edge_gate"]
        gates[name] = np.rint(np.interp(lines, (0, 1), ends)).astype(int)
    blur = {name: round(values[f"blur_{name}"]) for name in ("across", "down")}
    gains = {name: round(values[f"{name}_gain"]) for name in formats.GRADIENTS}
    return Constants(
        blur=blur,
        gains=gains,
        texture=_texture(gains, noise),
        caps={name: round(values[f"{name}_cap"]) for name in formats.CAPS},
        outside=round(values["outside_cost"]),
        memory=round(values["memory"] * _MEMORY_ONE),
        penalties={name: round(values[f"{name}_penalty"]) for name in formats.PENALTIES},
        support={
            "tolerance": round(values["support_tolerance"] * _PIXEL),
            "share": round(values["support_share"] * (formats.SHARE.highest + 1)),
        },
        bridge=round(values["bridge"] * _PIXEL),
        edges=[round(values[f"{name}_edge"]) for name in ("faint", "plain", "strong")],
        gates=gates,
    )


def _texture(gains: Mapping[str, int], noise: float) -> int:
    """Return the size that the two gradients, added up, seldom pass on a blank surface."""
    spreads = [
        4
        * noise
        * np.sqrt(2 * (2 * rows + 1) * len(columns))
        * gains[name]
        / 2 ** formats.GAIN_FRACTIONS[name]
        for name, (rows, columns) in formats.GRADIENTS.items()
    ]
    # Rounding down adds up to 1 to each.
    return min(int(_TEXTURE_NOISES * np.hypot(*spreads)) + len(spreads), formats.TEXTURE.highest)
