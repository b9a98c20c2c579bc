"""The flow engine as a video core."""

from collections.abc import Sequence

from amaranth import Module, Signal
from amaranth.lib import stream

from ..lib.streams import add_fork
from ..lib.width_converters import add_up_converter
from ..video.core import Plane, VideoCore
from ..video.inlet import Inlet
from .engine import FlowEngine


class FlowCore(VideoCore):
    """Each frame is stored twice: as the first of the next pair, and as the second of its own."""

    engine_class = FlowEngine

    def planes(self, m: Module, inlets: Sequence[Inlet], too_far: Signal) -> list[Plane]:
        [grey] = inlets
        words = add_up_converter(m, "greys", grey.o, flush=~grey.busy)
        first, second = add_fork(m, words, "as_first", "as_second")
        return [Plane(first, ahead=True), Plane(second)]

    def pixels(self, m: Module, words: stream.Interface) -> stream.Interface:
        return add_up_converter(m, "vectors", words)
