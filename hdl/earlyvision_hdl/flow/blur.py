"""One term of the polynomial filters that sharpen the frames and remove their shading."""

from collections.abc import Sequence

from amaranth import Module, Shape, Value

from ..engine.registers import Registers
from ..lib.fixed import narrow, round_off, saturate
from ..lib.multiplier import Multiplier
from ..lib.pipeline import Pipeline
from ..raster.filter import Filter
from ..raster.neighbourhood import Neighbourhood
from ..spec.flow import formats
from ..spec.flow.registers import REGISTERS
from .pixels import CHANNELS, FILTERING

_BINOMIAL_LATENCY = 2
_BLUR_BITS = 4
_BLURRED_AGE = Neighbourhood.row_age + 2 * _BINOMIAL_LATENCY


def narrow_filtered(total: Value) -> Value:
    """Round and saturate a sum of taps times pixels to the format `FILTERED`."""
    return saturate(round_off(total, formats.FILTER_DROPPED_BITS), formats.FILTERED)


def binomial(pipe: Pipeline, name: str, taps: Sequence[Value]) -> Value:
    """Return the sum of three taps with the weights [1 2 1], two beats later."""
    before, own, after = taps
    sides, twice = pipe.register(f"{name}_sides", before + after), pipe.register(f"{name}_own", own) << 1
    return pipe.register(name, narrow(sides + twice, Shape(len(own) + 2, own.shape().signed)))


class Blur(Filter):
    """A step of Horner's rule, for each channel: filtered = [1 2 1]²/16 ∗ filtered + tap·channel."""

    takes = gives = FILTERING
    top_fields = ("filtered_change", "filtered_sum")
    lag = _BLURRED_AGE + 3

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe, fields = around.pipe, {}
        channels = around.later(CHANNELS, _BLURRED_AGE - Multiplier.latency - 1)
        for name, taps in zip(CHANNELS, (REGISTERS.change_taps, REGISTERS.sum_taps), strict=True):
            down = binomial(pipe, f"{name}_down", around.column(f"filtered_{name}"))
            blurred = binomial(pipe, f"{name}_blurred", around.row(name, down))
            tap = registers.element(taps, self.number)
            term = pipe.register(f"{name}_product", pipe.multiply(f"{name}_term", channels[name], tap))
            total = blurred.shift_left(formats.FILTER_DROPPED_BITS - _BLUR_BITS) + term
            fields[f"filtered_{name}"] = narrow_filtered(pipe.register(f"{name}_total", total))
        return fields
