"""The streams of the stereo engine's video core: its inputs, and then its output."""

from ..video.shape import RGB, Stream
from .formats import DISPARITY, FRACTION

STREAMS = [
    Stream("left", 24, RGB),
    Stream("right", 24, RGB),
    Stream(
        "disparity",
        16,
        f"Pixels over the least disparity in bits {DISPARITY.bits - 1}:0, with {FRACTION} bits of fraction. "
        f"Bit {DISPARITY.bits} marks an occlusion, and the bits above it are the confidence",
    ),
]
