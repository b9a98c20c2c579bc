"""The stereo engine as a video core."""

from collections.abc import Sequence
from functools import partial

from amaranth import Cat, Module, Signal, Value

from ..lib.fixed import round_off
from ..lib.pipeline import Pipeline, add_mapping
from ..spec.colours import CHROMA_CHANNELS, CHROMA_CODES, LUMA_FRACTION, LUMA_WEIGHTS
from ..spec.stereo.formats import COLOUR
from ..video.core import Plane, VideoCore
from ..video.inlet import Inlet
from .engine import StereoEngine


class StereoCore(VideoCore):
    engine_class = StereoEngine

    def planes(self, m: Module, inlets: Sequence[Inlet], too_far: Signal) -> list[Plane]:
        return [
            Plane(add_mapping(m, eye.name, inlet.o, partial(_word, eye.name)))
            for eye, inlet in zip(self.shape.inputs, inlets, strict=True)
        ]


def _word(eye: str, pipe: Pipeline, colour: Value) -> Value:
    """Convert an RGB pixel to the engine's word, as `spec.colours.stereo_words` does."""
    bits = COLOUR["y"].bits
    channels = [pipe.register(f"{eye}_{n}", colour.word_select(n, bits)) for n in range(3)]
    terms = [pipe.register(f"{eye}_term_{n}", channels[n] * weight) for n, weight in enumerate(LUMA_WEIGHTS)]
    total = pipe.register(f"{eye}_total", sum(terms[1:], terms[0]))
    y = pipe.register(f"{eye}_y", round_off(total, LUMA_FRACTION)[:bits])
    codes = []
    for name, channel in CHROMA_CHANNELS.items():
        level = pipe.delay_to(f"{eye}_{name}", channels[channel], pipe.age(y))
        difference = pipe.register(f"{eye}_{name}_difference", (level - y)[: bits + 1])
        codes.append(
            pipe.register(f"{eye}_{name}_code", pipe.look_up(f"{eye}_{name}_table", CHROMA_CODES, difference))
        )
    return Cat(pipe.delay_to(f"{eye}_luma", y, pipe.age(codes[0])), *codes)
