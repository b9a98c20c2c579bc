"""From red, green and blue to what the flow and the stereo engines see."""

import numpy as np
from numpy.typing import NDArray

from .stereo.formats import PIXEL

LUMA_WEIGHTS = (9798, 19235, 3735)
"""The weights of red, green and blue in ITU-R BT.601, as OpenCV has them."""
LUMA_FRACTION = 15

_DIFFERENCES = (np.arange(512) + 256) % 512 - 256
_STEPS = np.rint(np.sign(_DIFFERENCES) * np.abs(_DIFFERENCES / 8) ** 0.8)
CHROMA_CODES = (_STEPS + 4).clip(0, PIXEL["blue"].highest).astype(np.uint16)
"""The code of a colour difference. The index is the colour less the grey, in 9-bit two's complement."""
CHROMA_CHANNELS = {"blue": 2, "red": 0}


def luma(colours: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return the luma of RGB pixels. A grey pixel keeps its level."""
    total = colours @ np.array(LUMA_WEIGHTS, np.int32)
    return (total + (1 << LUMA_FRACTION - 1) >> LUMA_FRACTION).astype(np.uint8)


def stereo_words(colours: NDArray[np.uint8]) -> NDArray[np.uint16]:
    """Pack RGB pixels into words of the layout `stereo.formats.PIXEL`."""
    words: NDArray = colours[..., 0] + colours[..., 1] * np.uint16(2) + colours[..., 2]
    grey, low = (words >> 2).astype(np.int16), PIXEL["luma"].bits
    for name, channel in CHROMA_CHANNELS.items():
        words |= CHROMA_CODES.take(colours[..., channel] - grey) << low
        low += PIXEL[name].bits
    return words
