"""Compares the first frame with the warped second one."""

from amaranth import Module, Mux, Value

from ..engine.registers import Registers
from ..lib.fixed import lookup, narrow, round_off, shape
from ..lib.multiplier import Multiplier
from ..lib.pipeline import Pipeline
from ..raster.contrast import bond_code
from ..raster.filter import Filter
from ..raster.neighbourhood import Neighbourhood
from ..spec.flow import formats
from ..spec.flow.registers import REGISTERS
from ..spec.raster import CUT
from .blur import narrow_filtered
from .pixels import CHANNELS, FILTERING, LANES, PAIRED

_AGE = Neighbourhood.row_age + 2 * Multiplier.latency + 7


class Comparer(Filter):
    """Gives the frames' difference and sum, each times its filter's highest tap, and the bonds' codes.

    Interpolation blurs the second frame by an amount that depends on the warp's fractions, so the first is
    blurred likewise. Where the second is not seen it counts as equal to the first.
    """

    takes, gives = PAIRED, FILTERING
    top_fields = ("first",)
    lag = _AGE + 2

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe = around.pipe
        above, middle, below = around.column("first")
        left, own, right = around.row("first", middle)
        above, below = (pipe.delay_to(tap.name, tap, pipe.age(own)) for tap in (above, below))
        early = around.later([*LANES, "north", "west"], pipe.age(own))

        codes, shares = {}, []
        for lane, side, before, after in (("u", "west", left, right), ("v", "north", above, below)):
            back, ahead = (
                pipe.register(f"{side}_step", before - own),
                pipe.register(f"{lane}_step", after - own),
            )
            curvature = pipe.register(f"{lane}_curvature", back + ahead)
            phase = pipe.register(f"{lane}_phase", round_off(early[lane], formats.WARP_DROPPED_BITS))
            softening = lookup(formats.SOFTENINGS, phase[: formats.WARP_FRACTION])
            shares.append(
                pipe.multiply(f"{lane}_share", curvature, pipe.register(f"{lane}_softening", softening))
            )
            codes[side] = pipe.delay_to(side, _code(pipe, side, back, early[side]), _AGE)

        blur = pipe.register("blur", shares[0] + shares[1])
        blur = pipe.register("rounded", round_off(blur, formats.SOFTENING_FRACTION - formats.GREY_FRACTION))
        late = around.later(["first", "second", "seen"], pipe.age(blur))
        first = narrow(late["first"].shift_left(formats.GREY_FRACTION) + blur, shape(formats.WARPED))
        first = pipe.register("softened", first)
        second = Mux(pipe.register("seen", late["seen"]), pipe.register("second", late["second"]), first)

        total = second + first
        channels = {"change": second - first, "sum": (total ^ 1 << len(total) - 1).as_signed()}
        fields = {}
        for number, name in enumerate(CHANNELS):
            channel = pipe.register(name, channels[name])
            tap = registers.element(REGISTERS.seed_taps, number)
            fields[name] = pipe.delay_to(f"late_{name}", channel, _AGE)
            seed = pipe.register(f"{name}_product", pipe.multiply(f"{name}_seed", channel, tap))
            fields[f"filtered_{name}"] = narrow_filtered(seed)
        return fields | codes


def _code(pipe: Pipeline, name: str, step: Value, given: Value) -> Value:
    """Return a bond's code from the `step` in grey level along it, unless it was `given` as cut."""
    contrast = pipe.register(f"{name}_contrast", abs(step)[: formats.GREY.bits])
    return bond_code(pipe, name, contrast, pipe.delay_to(f"{name}_cut", given == CUT, pipe.age(contrast)))
