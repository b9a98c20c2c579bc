"""What the blocks that work through a frame have in common."""

from amaranth import Module, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.fixed import shape
from ..spec.layout import SIDE
from .counter import RasterCounter


class FrameBlock(wiring.Component):
    """On a pulse of `start`, begins a frame of `width` × `height`, which hold still until it is through."""

    width: Signal
    height: Signal
    start: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self, line_width: int, takes: ShapeLike, gives: ShapeLike, **members: wiring.Member) -> None:
        self.line_width = line_width
        super().__init__(
            {
                "width": In(range(line_width + 1)),
                "height": In(shape(SIDE)),
                "start": In(1),
                "i": In(stream.Signature(takes)),
                "o": Out(stream.Signature(gives)),
                **members,
            }
        )

    def add_raster(self, m: Module, name: str = "raster") -> RasterCounter:
        """Add a raster counter that starts with the block, and return it."""
        m.submodules[name] = raster = RasterCounter(self.line_width)
        set_frame(m, raster, self.width, self.height, self.start)
        return raster


def set_frame(
    m: Module, block: FrameBlock | RasterCounter, width: Value, height: Value, start: Value
) -> None:
    """Drive the size of a block's frame, and the pulse that starts it."""
    m.d.comb += [block.width.eq(width), block.height.eq(height), block.start.eq(start)]
