"""Turns a core's pixels into the lattice's values, and back, as `spec.video.scaling` defines."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..lib.divider import divide
from ..lib.fixed import round_off, saturate, shape
from ..lib.pipeline import Pipeline, add_mapping
from ..spec.video.scaling import CURVE, NUMERATOR, PIXEL, SHIFT, Curve

Settings = data.StructLayout({"shift": shape(SHIFT), "curve": shape(CURVE), "numerator": shape(NUMERATOR)})


class _Converter(wiring.Component):
    """One pixel a clock. Stalls lose nothing. The `settings` must hold still while pixels are inside."""

    settings: data.View
    i: stream.Interface
    o: stream.Interface

    def __init__(self, **ports: wiring.Member) -> None:
        pixels = stream.Signature(shape(PIXEL))
        super().__init__({"settings": In(Settings), "i": In(pixels), "o": Out(pixels), **ports})

    def _curve(self, pipe: Pipeline, value: Value, shift: Value) -> tuple[Value, Value]:
        """Return the curve of `value` less `shift` bits, and an earlier flag that the curve overflowed."""
        curve, doubled = self.settings.curve, Cat(0, self.settings.numerator)
        quotient, overflow, value = divide(pipe, "reciprocal", doubled, value, PIXEL.bits + 1)

        # Until it is rounded, the curve has one bit of fraction.
        inverted = (curve == Curve.INVERSE) & value.any()
        reciprocal = quotient | overflow.replicate(len(quotient))
        straight = Cat(0, Mux(curve == Curve.NEGATED, -value, value)[: PIXEL.bits])
        curved = pipe.register("curved", Mux(inverted, reciprocal, straight))
        halves = pipe.register("halves", curved >> shift)
        rounded = pipe.register("rounded", round_off(halves, 1))
        lost = pipe.register("lost", pipe.delay("present", value.any(), 2) & (halves == 0))
        result = pipe.register("result", saturate(rounded, PIXEL) | lost)
        return result, pipe.register("overflowed", inverted & overflow)


class Scaler(_Converter):
    """Turns pixels into values. `too_far` and `too_near` pulse for each that is limited to what fits."""

    too_far: Signal
    too_near: Signal

    def __init__(self) -> None:
        super().__init__(too_far=Out(1), too_near=Out(1))

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        def to_value(pipe: Pipeline, pixel: Value) -> Value:
            shifted = pipe.register("shifted", pixel << self.settings.shift)
            limited = pipe.register("limited", saturate(shifted, PIXEL))
            value, overflowed = self._curve(pipe, limited, Const(0))
            for fault, found in ((self.too_far, shifted[PIXEL.bits :].any()), (self.too_near, overflowed)):
                real = pipe.valid(f"{fault.name}_due", self.i.valid, pipe.age(found))
                m.d.sync += fault.eq(real & found)
            return value

        wiring.connect(m, add_mapping(m, "values", self.i, to_value), wiring.flipped(self.o))
        return m


class Unscaler(_Converter):
    """Turns values into pixels. Their fraction is rounded off with ties up, but only a void becomes 0."""

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()

        def to_pixel(pipe: Pipeline, value: Value) -> Value:
            return self._curve(pipe, value, self.settings.shift)[0]

        wiring.connect(m, add_mapping(m, "pixels", self.i, to_pixel), wiring.flipped(self.o))
        return m
