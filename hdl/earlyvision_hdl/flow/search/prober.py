"""Makes every probe for every block, a row of blocks at a time."""

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...engine.base import RegisterBus
from ...engine.registers import Registers
from ...lib.counters import NestedCounter
from ...lib.fixed import saturate
from ...lib.pipeline import Pipeline
from ...lib.ram import Ram
from ...lib.streams import Fifo
from ...raster.block import FrameBlock
from ...spec.flow import search
from ...spec.flow.registers import REGISTERS
from ...spec.flow.search import BLOCK, BLOCK_BITS, CENTRE, LANES, PATCH
from ..row_cache import CachePort
from .blocks import CHOICE, STEP, blocks_in, searched_width
from .candidates import Rows, Vectors, fetch, penalise
from .chooser import CANDIDATE, choose
from .costs import add_costs
from .turns import Turns

CACHE_LANES = PATCH + LANES


class Prober(FrameBlock):
    """After `start`, takes a frame of priors and gives each block's `CHOICE`. The size is in blocks.

    `first` and `second` are caches of the frames' features. A probe takes eight clocks, so that is a
    candidate a clock. A row of blocks runs without a stall, once its priors and features have come and the
    last row has left. No block draws on its own row's choices, so nothing waits for the pipeline.
    """

    registers: stream.Interface
    first: wiring.PureInterface
    second: wiring.PureInterface

    def __init__(self, line_width: int) -> None:
        """`line_width` is the engine's own, in pixels."""
        self._frame_width = searched_width(line_width)
        super().__init__(
            blocks_in(line_width),
            STEP,
            CHOICE,
            registers=In(RegisterBus),
            first=Out(CachePort(searched_width(line_width), PATCH)),
            second=Out(CachePort(line_width, CACHE_LANES)),
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, registers = Pipeline(m, Const(1)), Registers(m, self.registers)
        m.submodules.fifo = fifo = Fifo(CHOICE, self.line_width + Fifo.latency + 1)
        wiring.connect(m, fifo.o, wiring.flipped(self.o))
        loading, choosing = self.add_raster(m, "loading"), self.add_raster(m, "choosing")
        block_bits = len(loading.column)
        priors, choices = (Ram(m, name, STEP, block_bits + 1) for name in ("priors", "choices"))
        last_block = pipe.register("last_block", (self.width - 1)[:block_bits])
        rows = Rows(priors, choices, choosing.odd_row, choosing.first_row, last_block)

        m.submodules.counter = counter = NestedCounter(3, max(block_bits, ceil_log2(search.MAX_PROBES)))
        lasts = PATCH - 1, registers[REGISTERS.probing].last_probe, last_block
        m.d.comb += [counter.last[number].eq(last) for number, last in enumerate(lasts)]

        # A row starts. Up to two rows of priors are held: the one in use, and the next.
        held, running, settling = Signal(2), Signal(), Signal(CachePort.settling + 1)
        row_loaded, row_chosen = loading.step & loading.last_column, choosing.step & choosing.last_column
        centre = Signal.like(self.first.request.centre, reset_less=True)
        due = held.any() & ~running & ~settling.any() & self.first.ready & self.second.ready
        m.d.sync += [
            held.eq(held + row_loaded - row_chosen),
            settling.eq(Cat(row_chosen, settling)),
            counter.start.eq(due & ~counter.start & (fifo.level == 0)),
            running.eq(counter.start | (running & ~row_chosen)),
        ]
        with m.If(self.start):
            m.d.sync += centre.eq(CENTRE)
        with m.Elif(settling[0]):
            m.d.sync += centre.eq(centre + BLOCK)
        m.d.comb += [self.i.ready.eq(loading.active & ~held[1]), loading.step.eq(self.i.valid & self.i.ready)]
        priors.write(Cat(loading.column, loading.odd_row), self.i.payload, loading.step)

        # Its probes.
        turn, number, block = pipe.enter(counter.index)
        turns = Turns(pipe, turn[: ceil_log2(PATCH)])
        vectors = fetch(pipe, turns, registers, rows, block[:block_bits], number)
        age = pipe.age(vectors.start)
        middle = Cat(Const(CENTRE, BLOCK_BITS), pipe.delay_to("late_block", block[:block_bits], age))
        left, down = middle - PATCH // 2, turns.number(age) - PATCH // 2
        for name, cache, (u, v) in (
            ("first", self.first, (0, 0)),
            ("second", self.second, (vectors.start.u, vectors.start.v)),
        ):
            m.d.comb += [
                cache.request.centre.eq(centre),
                cache.request.column.eq(pipe.register(f"{name}_column", left + u)),
                cache.request.down.eq(pipe.register(f"{name}_down", down + v)),
            ]
            pipe.enter(cache.pixels, age + 1 + CachePort.latency)
        cost, texture = add_costs(pipe, turns, Value.cast(self.first.pixels), Value.cast(self.second.pixels))

        # Its candidates.
        candidate = self._candidates(
            pipe, turns, registers, vectors, rows, (middle, centre), (turn | number) == 0
        )
        choice = choose(
            m, pipe, registers, pipe.delay_to("candidate", candidate, pipe.age(cost)), cost, texture
        )
        ends_block = counter.active & counter.ending[:2].all()
        m.d.comb += [
            choosing.step.eq(pipe.valid("chosen", ends_block, pipe.age(choice))),
            fifo.i.valid.eq(choosing.step),
            fifo.i.payload.eq(choice),
        ]
        choices.write(Cat(choosing.column, rows.half), Cat(choice.u, choice.v), choosing.step)
        return m

    def _candidates(
        self,
        pipe: Pipeline,
        turns: Turns,
        registers: Registers,
        vectors: Vectors,
        rows: Rows,
        place: tuple[Value, Value],
        is_first: Value,
    ) -> data.View:
        """Return a `CANDIDATE` for each of a probe's lanes in turn. `place` is the block's centre."""
        u = pipe.register("lane_u", vectors.start.u + turns.number(pipe.age(vectors.start)))
        v = pipe.register("lane_v", vectors.start.v)
        penalty, is_prior = penalise(pipe, registers, (u, v), vectors, rows.is_first)

        outside = []
        for lane, centre, side in zip("uv", place, registers.frame_size(self._frame_width), strict=True):
            target = pipe.register(f"target_{lane}", centre + vectors.prior[lane])
            outside.append((target < 0) | (target >= pipe.register(f"limit_{lane}", side + CENTRE)))
        fields = {
            "vector": Cat(saturate(u, search.ACROSS), v),
            "penalty": penalty,
            "is_prior": is_prior,
            "is_first": is_first,
            "prior": Value.cast(vectors.prior),
            "leaving": Cat(outside).any(),
        }
        age = pipe.age(penalty)
        return CANDIDATE(Cat(pipe.delay_to(f"its_{name}", fields[name], age) for name in CANDIDATE.members))
