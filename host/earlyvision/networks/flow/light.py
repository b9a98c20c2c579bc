"""Evens out the exposure of two frames with a gain and an offset, and measures the change that remains."""

import numpy as np
from numpy.typing import NDArray

from ..common.steady import Steady

_SAME_EXPOSURE = 0.04
"""Motion alone changes a frame's mean and standard deviation by about this share of the deviation."""
_FLAT_SPAN, _DIM_SPAN, _MAX_STRETCH = 16, 96, 4
"""A frame whose range of grey levels lies between the first two is stretched. Below them it is only noise."""
_SAME_SPAN = 1.25
"""A stretch is kept until the range changes by this factor, up to which a frame still fits in a byte."""
_SAME_UNSTEADINESS = 0.25
_CELLS = 4
_STEADY, _CHANGED = 2, 7
"""Changes of a cell's brightness, in grey levels, that mean steady light and wholly changed light."""


def levelled(frames: NDArray[np.uint8], steady: Steady) -> NDArray[np.uint8]:
    """Match the second frame's exposure to the first's if they differ, and stretch both if they are dim."""
    first, second = frames.astype(np.float32)
    gain = first.std() / second.std() if first.std() and second.std() else 1
    shift = first.mean() - second.mean()
    if abs(gain - 1) > _SAME_EXPOSURE or abs(shift) > _SAME_EXPOSURE * first.std():
        second = (second - second.mean()) * gain + first.mean()
    low, span = int(frames[0].min()), int(np.ptp(frames[0]))
    if _FLAT_SPAN < (usual_span := steady.size("span", span, factor=_SAME_SPAN)) < _DIM_SPAN:
        stretch = min(_MAX_STRETCH, 2 * _DIM_SPAN / usual_span)
        first, second = ((frame - low - span / 2) * stretch + 128 for frame in (first, second))
    return np.rint([first, second]).clip(0, 255).astype(np.uint8)


def unsteadiness(frames: NDArray[np.uint8], steady: Steady) -> float:
    """Rate the change of illumination, from 0 for steady light to 1 for a new shadow or glare.

    The rating comes from the two cells of a 4×4 grid that change most. A cell's change is the median over its
    pixels, on which motion has little effect.
    """
    change = frames[1].astype(np.int16) - frames[0]
    cells = (cell for band in np.array_split(change, _CELLS) for cell in np.array_split(band, _CELLS, axis=1))
    greatest = np.mean(sorted(abs(np.median(cell)) for cell in cells if cell.size)[-2:])
    own = float(np.clip((greatest - _STEADY) / (_CHANGED - _STEADY), 0, 1))
    return steady.keep("unsteadiness", own, lambda held: abs(held - own) <= _SAME_UNSTEADINESS)
