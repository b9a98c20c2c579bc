"""Buffers and a fork for streams. All keep the order, and stalls lose nothing."""

from amaranth import Cat, Module, Shape, Signal
from amaranth.build import Platform
from amaranth.hdl import ShapeLike
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2


class Fifo(wiring.Component):
    """A queue of `depth` payloads in one RAM, with a register after it. One payload a clock.

    A payload counts in `level` from the clock after it enters until it leaves. It is on offer `latency`
    clocks after it entered, or the clock after its predecessor left, whichever is later. The RAM is
    `distributed` in LUTs if that is asked for, and otherwise synthesis chooses.
    """

    latency = 3

    i: stream.Interface
    o: stream.Interface
    level: Signal

    def __init__(self, shape: ShapeLike, depth: int, *, distributed: bool = False) -> None:
        if depth <= self.latency:
            raise ValueError(f"depth {depth} cannot cover the FIFO's latency of {self.latency} clocks")
        self.shape = shape
        self.depth = depth
        self._style = {"ram_style": "distributed"} if distributed else {}
        payloads = stream.Signature(shape)
        super().__init__({"i": In(payloads), "o": Out(payloads), "level": Out(range(depth + 1))})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        # No address is read while it is written, so synthesis need add no logic for that case.
        m.submodules.ram = ram = memory.Memory(
            shape=Shape.cast(self.shape),
            depth=1 << ceil_log2(self.depth),
            init=[],
            attrs={"no_rw_check": 1, **self._style},
        )
        tail, head = ram.write_port(), ram.read_port()

        entering = self.i.valid & self.i.ready
        leaving = self.o.valid & self.o.ready
        with m.If(entering != leaving):
            m.d.sync += self.level.eq(self.level + (leaving.replicate(len(self.level)) | 1))
        # The level never exceeds the depth, so only the depth's set bits need looking at.
        m.d.comb += self.i.ready.eq((self.level & self.depth) != self.depth)

        m.d.comb += [tail.en.eq(entering), tail.data.eq(self.i.payload)]
        with m.If(entering):
            m.d.sync += tail.addr.eq(tail.addr + 1)

        # The two registers below drain the RAM before it can fill, so equal addresses mean an empty one.
        stored = head.addr != tail.addr
        fetched = Signal()
        advance = self.o.ready | ~self.o.valid
        m.d.comb += head.en.eq(advance | ~fetched)
        with m.If(head.en):
            m.d.sync += fetched.eq(stored)
            with m.If(stored):
                m.d.sync += head.addr.eq(head.addr + 1)

        offered = Signal.like(head.data, reset_less=True)
        m.d.comb += self.o.payload.eq(offered)
        with m.If(advance):
            m.d.sync += [offered.eq(head.data), self.o.valid.eq(fetched)]
        return m


class SkidBuffer(wiring.Component):
    """Cuts every path through a stream: `o` and `i.ready` come from registers. One payload a clock."""

    latency = 1

    i: stream.Interface
    o: stream.Interface

    def __init__(self, shape: ShapeLike) -> None:
        self.shape = shape
        super().__init__({"i": In(stream.Signature(shape)), "o": Out(stream.Signature(shape))})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        offered = Signal(Shape.cast(self.shape), reset_less=True)
        spare = Signal.like(offered)  # catches the payload that enters on the first clock of a stall
        spare_free = Signal(init=1)
        m.d.comb += [self.o.payload.eq(offered), self.i.ready.eq(spare_free)]

        with m.If(spare_free):
            m.d.sync += spare.eq(self.i.payload)
        with m.If(self.o.ready | ~self.o.valid):
            with m.If(spare_free):
                m.d.sync += [offered.eq(self.i.payload), self.o.valid.eq(self.i.valid)]
            with m.Else():
                m.d.sync += [offered.eq(spare), spare_free.eq(1)]
        with m.Elif(self.i.valid):
            m.d.sync += spare_free.eq(0)
        return m


def add_skid_buffer(m: Module, name: str, source: stream.Interface) -> stream.Interface:
    """Return `source` a clock later, from a `SkidBuffer`."""
    m.submodules[name] = buffer = SkidBuffer(source.payload.shape())
    wiring.connect(m, source, buffer.i)
    return buffer.o


def add_fork(m: Module, source: stream.Interface, *names: str) -> list[stream.Interface]:
    """Return a copy of `source` for each name. A payload leaves `source` once every copy has been taken.

    Each branch remembers that it has had the current payload, so no `valid` depends on any `ready`.
    """
    branches = [stream.Signature(source.payload.shape()).create(path=(name,)) for name in names]
    served = [Signal(name=f"{name}_served") for name in names]
    m.d.comb += source.ready.eq(
        Cat(branch.ready | had for branch, had in zip(branches, served, strict=True)).all()
    )
    for branch, had in zip(branches, served, strict=True):
        m.d.comb += [branch.payload.eq(source.payload), branch.valid.eq(source.valid & ~had)]
        m.d.sync += had.eq(source.valid & ~source.ready & (had | branch.ready))
    return branches
