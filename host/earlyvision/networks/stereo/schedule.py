"""Plans a stereo job: the pictures in the engine's colours, and the network's constants."""

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.colours import stereo_words
from earlyvision_hdl.spec.raster import CODED_CONTRASTS, CUT
from earlyvision_hdl.spec.stereo.job import Constants, StereoJob

from ..common.steady import Steady

_SAME_EXPOSURE = 0.05
"""Two views at one exposure can differ by about this share in mean brightness, as they see different things.
"""
_SAME_GAIN = 1.03

_FLAT_GATE, _EDGE_GATE = 63, 13
"""What a jump in disparity costs where the left picture is flat, and across an edge in it."""
_EDGE_CONTRAST, _EDGE_SOFTNESS = 15, 5
_DOWN_SHARE = 0.25


def constants() -> Constants:
    lines = 1 / (1 + np.exp((_EDGE_CONTRAST - CODED_CONTRASTS[:CUT]) / _EDGE_SOFTNESS))
    gates = _FLAT_GATE + (_EDGE_GATE - _FLAT_GATE) * lines
    return Constants(
        caps={"census": 8, "colour": 3, "slope": 3, "outside": 9},
        penalties={"across": 20, "down": 5},
        gates={"across": np.rint(gates).astype(int), "down": np.rint(_DOWN_SHARE * gates).astype(int)},
    )


def schedule(pair: NDArray[np.uint8], disparities: int, steady: Steady) -> StereoJob:
    """Plan a job for a 2×H×W×3 `pair`. If the exposures differ, the right picture is scaled to match."""
    left, right = pair.mean(axis=(1, 2, 3))
    gain = steady.size("gain", left / right if right else 1, factor=_SAME_GAIN)
    if abs(gain - 1) > _SAME_EXPOSURE:
        pair = np.array([pair[0], np.rint(pair[1] * gain).clip(max=255)], np.uint8)
    return StereoJob(stereo_words(pair), disparities, constants())
