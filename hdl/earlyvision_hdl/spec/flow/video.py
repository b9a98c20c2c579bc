"""The streams of the flow engine's video core: its inputs, and then its output."""

from ..video.shape import Stream
from .formats import FLOW_FRACTION

STREAMS = [
    Stream("frame", 8, "Grey"),
    Stream(
        "flow", 32, f"u in bits 15:0 and v in 31:16: signed pixels, with {FLOW_FRACTION} bits of fraction"
    ),
]
