"""The streams of the surface engine's video core: its inputs, and then its output."""

from ..video.shape import RGB, Stream

STREAMS = [
    Stream("depth", 16, "Depth in any unit, and 0 where it is missing"),
    Stream("guide", 24, RGB),
    Stream("surface", 16, "Depth in the same unit, never 0"),
]
