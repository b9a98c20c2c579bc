"""The one multiplier that every engine uses, so that a board can swap in its own."""

from amaranth import Elaboratable, Module, Shape, Signal
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

OPERAND_BITS = 18


class Multiplier(wiring.Component):
    """`product` is `a` times `b`, exactly, two beats later. A beat is a clock with `advance` high.

    Operands and product are registered. Either operand may be signed. A platform with a `get_multiplier`
    method supplies a vendor's block of the same behaviour; this is its portable twin.
    """

    latency = 2

    a: Signal
    b: Signal
    advance: Signal
    product: Signal

    def __init__(self, a: Shape, b: Shape) -> None:
        if max(a.width, b.width) > OPERAND_BITS:
            raise ValueError(f"operands of {a.width} and {b.width} bits exceed a multiplier's {OPERAND_BITS}")
        product = Shape(a.width + b.width, signed=a.signed or b.signed)
        super().__init__({"a": In(a), "b": In(b), "advance": In(1), "product": Out(product)})

    def elaborate(self, platform: Platform | None) -> Elaboratable:
        if platform is not None and hasattr(platform, "get_multiplier"):
            return platform.get_multiplier(self)
        m = Module()
        a, b, product = (Signal.like(port, reset_less=True) for port in (self.a, self.b, self.product))
        with m.If(self.advance):
            m.d.sync += [a.eq(self.a), b.eq(self.b), product.eq(a * b)]
        m.d.comb += self.product.eq(product)
        return m
