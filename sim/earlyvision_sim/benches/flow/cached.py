"""Joins a block to a row cache, as the engine does, so that `frames` can drive the two."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In

from earlyvision_hdl.flow import row_cache
from earlyvision_hdl.flow.search.matcher import Matcher
from earlyvision_hdl.flow.search.prober import CACHE_LANES
from earlyvision_hdl.flow.warp import Warp
from earlyvision_hdl.lib.fixed import shape
from earlyvision_hdl.spec.flow import formats


class Cached(wiring.Component):
    """It has the block's other ports. The cache takes the block's `features`, or else the stream `frame`."""

    reach: Signal
    frame: stream.Interface

    def __init__(self, block: Warp | Matcher, line_width: int, ring: int) -> None:
        """`line_width` is the engine's own, and `ring` is the cache's size in pixels."""
        self._block, self._cache = block, row_cache.RowCache(line_width, ring, CACHE_LANES)
        members = block.signature.members
        self._shared = {name: members[name] for name in members if name not in ("cache", "features")}
        frame = {} if "features" in members else {"frame": In(stream.Signature(formats.GREY.bits))}
        super().__init__({**self._shared, **frame, "reach": In(shape(formats.REACH))})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.block = block = self._block
        m.submodules.cache = cache = self._cache
        for name, member in self._shared.items():
            outer, inner = getattr(self, name), getattr(block, name)
            if member.is_signature:
                wiring.connect(m, wiring.flipped(outer), inner)
            else:
                m.d.comb += inner.eq(outer) if member.flow == In else outer.eq(inner)
        wiring.connect(m, getattr(block, "features", None) or wiring.flipped(self.frame), cache.i)
        m.d.comb += [
            *(getattr(cache, name).eq(getattr(self, name)) for name in ("width", "height", "start", "reach")),
            cache.port.request.eq(block.cache.request),
            *(
                getattr(block.cache, name).eq(getattr(cache.port, name))
                for name in ("ready", "pixels", "visible")
            ),
        ]
        return m
