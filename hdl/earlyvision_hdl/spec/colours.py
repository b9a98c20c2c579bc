"""From red, green and blue to what the flow and the stereo engines see."""

import numpy as np
from numpy.typing import NDArray

from .stereo.formats import COLOUR

LUMA_WEIGHTS = (9798, 19235, 3735)
"""The weights of red, green and blue in ITU-R BT.601, as OpenCV has them."""
LUMA_FRACTION = 15

_DIFFERENCES = (np.arange(512) + 256) % 512 - 256
_STEPS = np.rint(np.sign(_DIFFERENCES) * np.abs(_DIFFERENCES / 4) ** 0.8)
CHROMA_CODES = (_STEPS + 8).clip(0, COLOUR["blue"].highest).astype(np.uint16)
"""The code of a colour difference. The index is the colour less the luma, in 9-bit two's complement."""
CHROMA_CHANNELS = {"blue": 2, "red": 0}


def luma(colours: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return the luma of RGB pixels. A grey pixel keeps its level."""
    total = colours @ np.array(LUMA_WEIGHTS, np.int32)
    return (total + (1 << LUMA_FRACTION - 1) >> LUMA_FRACTION).astype(np.uint8)


def stereo_words(colours: NDArray[np.uint8]) -> NDArray[np.uint16]:
    """Pack RGB pixels into words of the layout `stereo.formats.COLOUR`."""
    y = luma(colours).astype(np.int16)
    words, low = y.astype(np.uint16), COLOUR["y"].bits
    for name, channel in CHROMA_CHANNELS.items():
        words |= CHROMA_CODES[colours[..., channel] - y] << low
        low += COLOUR[name].bits
    return words
