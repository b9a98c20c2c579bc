"""The whole search: from two frames and the flow so far to each block's match and confidence."""

from amaranth import Cat, Const, Module, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...engine.base import RegisterBus
from ...lib.fixed import copy_fields
from ...lib.pipeline import Pipeline
from ...raster.block import FrameBlock, set_frame
from ...raster.chain import Chain
from ...spec.flow import formats, search
from ..pixels import VECTOR
from ..row_cache import CachePort, RowCache
from .assessor import Assessor
from .blocks import ASSESSED, CHOICE, blocks_in, searched_width
from .features import Features
from .priors import PriorSampler
from .prober import CACHE_LANES, Prober


class Matcher(FrameBlock):
    """After `start`, takes a frame of flow and the grey frames `first` and `second`, and gives blocks.

    The second frame's `features` go out to a row cache, which the warp uses at other times, and are read
    back through `cache`. It takes two clocks a pixel, or eight for each probe of a block if that is more.
    Gaps and stalls lose nothing. `busy` is high from the clock after `start` until the last block has left.
    """

    registers: stream.Interface
    first: stream.Interface
    second: stream.Interface
    features: stream.Interface
    cache: wiring.PureInterface
    busy: Signal

    def __init__(self, line_width: int) -> None:
        """`line_width` is the engine's own."""
        self._engine_width = line_width
        super().__init__(
            searched_width(line_width),
            VECTOR,
            ASSESSED,
            registers=In(RegisterBus),
            first=In(stream.Signature(formats.GREY.bits)),
            second=In(stream.Signature(formats.GREY.bits)),
            features=Out(stream.Signature(search.FEATURES.bits)),
            cache=Out(CachePort(line_width, CACHE_LANES)),
            busy=Out(1),
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pixels = self.line_width * (search.PATCH + formats.SPARE_ROWS)
        m.submodules.first_rows = first_rows = RowCache(self.line_width, pixels, search.PATCH)
        m.submodules.sampler = sampler = PriorSampler(self.line_width)
        m.submodules.prober = prober = Prober(self._engine_width)
        m.submodules.assessor = assessor = Chain(
            {Assessor: 1}, [*ASSESSED.members], blocks_in(self._engine_width)
        )

        # The size in blocks takes a clock to work out, so all start a clock late.
        pipe, start = Pipeline(m, Const(1)), Signal()
        m.d.sync += start.eq(self.start)
        size = [pipe.register(name, side) for name, side in (("width", self.width), ("height", self.height))]
        in_blocks = [
            pipe.register(name, side + search.BLOCK - 1 >> search.BLOCK_BITS)
            for name, side in (("blocks_across", self.width), ("blocks_down", self.height))
        ]
        for block, (width, height) in (
            (first_rows, size),
            (sampler, size),
            (prober, in_blocks),
            (assessor, in_blocks),
        ):
            set_frame(m, block, width, height, start)

        listeners = [prober, assessor]
        for name, greys, features in (
            ("first", self.first, first_rows.i),
            ("second", self.second, self.features),
        ):
            m.submodules[f"{name}_features"] = chain = Chain({Features: 1}, ["features"], self.line_width)
            set_frame(m, chain, size[0], size[1], start)
            listeners.append(chain)
            m.d.comb += [
                chain.i.payload.grey.eq(greys.payload),
                chain.i.valid.eq(greys.valid),
                greys.ready.eq(chain.taken),
                features.payload.eq(chain.o.payload.pixel),
                features.valid.eq(chain.o.valid),
                chain.o.ready.eq(features.ready),
            ]
        for listener in listeners:
            wiring.connect(m, wiring.flipped(self.registers), listener.registers)

        wiring.connect(m, wiring.flipped(self.i), sampler.i)
        wiring.connect(m, sampler.o, prober.i)
        wiring.connect(m, prober.first, first_rows.port)
        wiring.connect(m, prober.second, wiring.flipped(self.cache))
        m.d.comb += [
            first_rows.reach.eq(search.PATCH // 2),
            *(assessor.i.payload[name].eq(prober.o.payload[name]) for name in CHOICE.members),
            assessor.i.valid.eq(prober.o.valid),
            prober.o.ready.eq(assessor.taken),
            *copy_fields(self.o.payload, assessor.o.payload.pixel),
            self.o.valid.eq(assessor.o.valid),
            assessor.o.ready.eq(self.o.ready),
        ]
        m.d.sync += self.busy.eq(Cat(self.start, start, sampler.busy, assessor.busy).any())
        return m
