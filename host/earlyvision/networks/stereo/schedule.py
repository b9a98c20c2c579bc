"""Plans a stereo job: the corrected pictures in the engine's colours, the range, and the constants."""

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.colours import stereo_words
from earlyvision_hdl.spec.stereo.job import StereoJob

from ...fitting.preset import Preset, shipped
from . import presets
from .survey.noise import Grain
from .survey.patches import channel_sum

_BLACK = stereo_words(np.zeros((1, 3), np.uint8))[0]
"""The word of any grey pixel has the same codes for its colour, above its luma."""


def schedule(
    pair: NDArray[np.uint8], searched: range, grain: Grain, preset: Preset | None, *, repeating: bool = False
) -> StereoJob:
    """Plan a job for a grey or RGB `pair`, with the constants that suit its `grain` and its patterns."""
    values = (preset or shipped("stereo")).sets[presets.set_name(grain, repeating=repeating)]
    return StereoJob(_words(pair), len(searched), presets.quantise(values, grain.noise), searched.start)


def _words(pair: NDArray[np.uint8]) -> NDArray[np.uint16]:
    return channel_sum(pair) | _BLACK if pair.shape[-1] == 1 else stereo_words(pair)
