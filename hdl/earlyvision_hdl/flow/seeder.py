"""Makes the flow that a round starts from."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In

from ..lib.fixed import shape
from ..lib.pipeline import Pipeline
from ..lib.streams import Fifo, SkidBuffer
from ..raster.block import FrameBlock
from ..spec.flow import formats
from ..spec.flow.search import BLOCK_BITS
from .pixels import LANES, VECTOR
from .search.blocks import MATCH, add_block_phase, blocks_in


class Seeder(FrameBlock):
    """After `start`, takes a frame of flow, and zeroes the vectors that lie within `dead_zone`.

    If it is `at_rest`, it takes no flow and starts from 0. If `seeded`, it also takes a match for each block,
    and those that are `replacing` stand in for the block's flow. A match goes round a FIFO for each of its
    rows. Up to a pixel a clock, and stalls lose nothing.
    """

    at_rest: Signal
    seeded: Signal
    dead_zone: Signal
    matches: stream.Interface

    def __init__(self, line_width: int) -> None:
        super().__init__(
            line_width,
            VECTOR,
            VECTOR,
            at_rest=In(1),
            seeded=In(1),
            dead_zone=In(shape(formats.DEAD_ZONE)),
            matches=In(stream.Signature(MATCH.size)),
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        raster = self.add_raster(m)
        phase = add_block_phase(m, raster)
        m.submodules.fifo = fifo = Fifo(MATCH.size, blocks_in(self.line_width) + Fifo.latency + 1)
        m.submodules.buffer = buffer = SkidBuffer(VECTOR)
        wiring.connect(m, buffer.o, wiring.flipped(self.o))

        # The block's match waits in a register, which is loaded once it is empty. That costs a clock a block.
        match, held = Signal(MATCH, reset_less=True), Signal()
        wanted, fresh = ~held & raster.active & self.seeded, phase == 0
        m.d.comb += [self.matches.ready.eq(wanted & fresh), fifo.o.ready.eq(wanted & ~fresh)]
        m.d.sync += fifo.i.valid.eq(0)
        with m.If(~held):
            loading = wanted & Mux(fresh, self.matches.valid, fifo.o.valid)
            m.d.sync += [
                match.eq(Mux(fresh, self.matches.payload, fifo.o.payload)),
                held.eq(loading),
                fifo.i.valid.eq(loading & ~phase.all() & ~raster.last_row),
            ]
        with m.Elif(raster.step & (raster.column[:BLOCK_BITS].all() | raster.last_column)):
            m.d.sync += held.eq(0)
        m.d.comb += fifo.i.payload.eq(match)

        pipe = Pipeline(m, buffer.i.ready)
        m.d.comb += [
            self.i.ready.eq(pipe.advance & raster.active & (held | ~self.seeded)),
            raster.step.eq((self.i.valid | self.at_rest) & self.i.ready),
        ]
        flow, late = pipe.register("flow", self.i.payload), pipe.register("match", match)
        least = Pipeline(m, Const(1)).register("least", -self.dead_zone)
        small = Cat((self.i.payload[lane] >= least, self.i.payload[lane] <= self.dead_zone) for lane in LANES)
        still = pipe.register("small", small).all() | self.at_rest
        for lane in LANES:
            kept = Mux(still, 0, flow[lane])
            seed = Mux(self.seeded & late.replacing, late[lane].shift_left(formats.FLOW_FRACTION), kept)
            m.d.comb += buffer.i.payload[lane].eq(seed)
        m.d.comb += buffer.i.valid.eq(pipe.valid("due", raster.step, 1))
        return m
