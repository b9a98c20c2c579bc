"""The surface engine as a video core."""

from collections.abc import Sequence

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import stream, wiring

from ..lib.streams import SkidBuffer, add_fork
from ..lib.width_converters import add_down_converter
from ..raster.block import set_frame
from ..raster.downsampler import SampleDownsampler
from ..spec.surface.registers import REGISTERS
from ..spec.surface.video import DEPTH_PLANES
from ..spec.video.shape import CONFIDENCE, LINES
from ..video.core import BURST_BITS, Plane, VideoCore
from ..video.inlet import Inlet
from ..video.outlet import Outlet
from .engine import SurfaceEngine
from .extremes import Extremes
from .guide import GuidePyramid
from .line_unpacker import LineUnpacker
from .scaling import Scaler, Settings, Unscaler

_SHORTEST_BURST_BITS = 3


class _CrowdedEngine(SurfaceEngine):
    crowded = True


class SurfaceCore(VideoCore):
    """Pixels are scaled to the lattice's values on their way in, and back on their way out."""

    engine_class = _CrowdedEngine
    read_first = (REGISTERS.samples,)

    def planes(self, m: Module, inlets: Sequence[Inlet], too_far: Signal) -> list[Plane]:
        depth, *guide = inlets

        m.submodules.scaler = scaler = Scaler()
        wiring.connect(m, depth.o, scaler.i)
        m.d.comb += [
            scaler.settings.eq(self._scaling()),
            too_far.eq(scaler.too_far),
            self.own_faults["TOO_NEAR"].eq(scaler.too_near),
        ]
        return [*self._samples(m, depth, scaler.o), *(reversed(self._bonds(m, *guide)) if guide else [])]

    def pixels(self, m: Module, name: str, words: stream.Interface, outlet: Outlet) -> stream.Interface:
        if name == CONFIDENCE.name:
            return add_down_converter(m, "confidences", words, clear=outlet.start)
        if name == LINES.name:
            m.submodules.line_unpacker = unpacker = LineUnpacker(outlet.line_width)
            set_frame(m, unpacker, outlet.width, outlet.height, outlet.start)
            wiring.connect(m, words, unpacker.i)
            return unpacker.o
        m.submodules.unscaler = unscaler = Unscaler()
        wiring.connect(m, words, unscaler.i)
        m.d.comb += unscaler.settings.eq(self._scaling())
        return unscaler.o

    def _scaling(self) -> Value:
        return Cat(self.control[name.upper()] for name, _ in Settings)

    def _samples(self, m: Module, depth: Inlet, values: stream.Interface) -> list[Plane]:
        """Return the `DEPTH_PLANES`. Halving the frame here takes a quarter off the engine's time."""
        m.submodules.values = buffer = SkidBuffer(len(values.payload))
        m.submodules.downsampler = downsampler = SampleDownsampler(depth.line_width)
        m.submodules.extremes = extremes = Extremes()
        wiring.connect(m, values, buffer.i)
        samples, halving = add_fork(m, buffer.o, "samples", "halving")
        set_frame(m, downsampler, depth.width, depth.height, depth.start)
        wiring.connect(m, halving, downsampler.i)
        m.d.comb += [
            extremes.watching.eq(downsampler.busy),
            extremes.i.payload.eq(halving.payload),
            extremes.i.valid.eq(halving.valid),
        ]
        return [Plane(samples), Plane(downsampler.o, BURST_BITS - 2), Plane(extremes.o, _SHORTEST_BURST_BITS)]

    def _bonds(self, m: Module, guide: Inlet) -> list[Plane]:
        """Return a plane of bond codes for each level of the guide's pyramid, finest first."""
        tables = [table.tolist() for table in self.preset.tables.values()]
        levels = self.shape.planes - DEPTH_PLANES
        m.submodules.guide = pyramid = GuidePyramid(guide.line_width, levels, tables)
        wiring.connect(m, guide.o, pyramid.i)
        m.d.comb += [
            pyramid.width.eq(guide.width),
            pyramid.height.eq(guide.height),
            pyramid.start.eq(guide.start),
            pyramid.tables.valid.eq(self.control.tables.valid),
            pyramid.tables.payload.eq(self.control.tables.payload),
        ]
        # The coarser planes' bursts are short enough for their FIFOs to need no block RAM.
        return [
            Plane(words, max(_SHORTEST_BURST_BITS, BURST_BITS - 3 * number))
            for number, words in enumerate(pyramid.planes)
        ]
