"""The one multiplier that every engine uses, so that a board can swap in its own."""

from amaranth import Module, Mux, Shape, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

OPERAND_BITS = 18


class Multiplier(wiring.Component):
    """`product` is `a` times `b`, exactly, two beats later. A beat is a clock with `advance` high.

    Either operand may be signed. A multiplier that is `free_running` takes every clock for a beat.

    A platform may supply a vendor's DSP block, by a method `get_multiplier(a, b, product, latency)` that
    returns an elaboratable with a latency of one or two clocks. The block is given no clock enable, because
    the multipliers of one block share their enables, and the placer chooses the neighbours. A stall is made
    in the fabric around it instead.
    """

    latency = 2

    a: Signal
    b: Signal
    advance: Signal
    product: Signal

    def __init__(self, a: Shape, b: Shape, *, free_running: bool = False) -> None:
        if max(a.width, b.width) > OPERAND_BITS:
            raise ValueError(f"operands of {a.width} and {b.width} bits exceed a multiplier's {OPERAND_BITS}")
        self._free_running = free_running
        product = Shape(a.width + b.width, signed=a.signed or b.signed)
        super().__init__({"a": In(a), "b": In(b), "advance": In(1), "product": Out(product)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        get_block = getattr(platform, "get_multiplier", None)
        if get_block and self._free_running:
            m.submodules.block = get_block(self.a, self.b, self.product, self.latency)
            return m

        # A DSP block's registers have no initial value. The attribute tells a board's Yosys script so.
        a, b, held = (
            Signal.like(port, name=name, reset_less=True, attrs={"no_init": 1})
            for name, port in (("held_a", self.a), ("held_b", self.b), ("held", self.product))
        )
        advance = self.advance | self._free_running
        with m.If(advance):
            m.d.sync += [a.eq(self.a), b.eq(self.b)]
        if get_block:
            # The block's product is the right one only on the clock after a beat, so it is held from then on.
            fresh, advanced = Signal.like(self.product), Signal(reset_less=True)
            m.submodules.block = get_block(a, b, fresh, self.latency - 1)
            m.d.sync += [advanced.eq(advance), held.eq(self.product)]
            m.d.comb += self.product.eq(Mux(advanced, fresh, held))
        else:
            with m.If(advance):
                m.d.sync += held.eq(a * b)
            m.d.comb += self.product.eq(held)
        return m
