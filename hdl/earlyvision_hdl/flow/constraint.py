"""The line in (u, v) on which a pixel's brightness is constant."""

from amaranth import Module, Mux, Value

from ..engine.registers import Registers
from ..lattice.line_processor import logarithm
from ..lib.fixed import round_off, saturate
from ..lib.multiplier import Multiplier
from ..raster.filter import Filter
from ..raster.neighbourhood import Neighbourhood
from ..spec import lattice
from ..spec.flow import formats
from ..spec.flow.registers import REGISTERS
from .pixels import CONSTRAINED, FILTERED, LANES

_AGE = Neighbourhood.row_age + 3 * Multiplier.latency + 13


class Constraint(Filter):
    """Gives the normal n = k·∇ and the offset c = k·change − n·w of the brightness constraint.

    The gain k is looked up from |∇|², and is 0 where the second frame is not seen. w is the flow as the warp
    rounded it.
    """

    takes, gives = FILTERED, CONSTRAINED
    top_fields = ("filtered_sum",)
    lag = _AGE + 2

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe = around.pipe
        above, middle, below = around.column("filtered_sum")
        left, _, right = around.row("sum", middle)
        gradient = {
            "u": pipe.register("across", right - left),
            "v": pipe.delay_to("down", below - above, pipe.age(left) + 1),
        }

        squares = [pipe.multiply(f"{lane}_square", slope, slope) for lane, slope in gradient.items()]
        energy = pipe.register("energy", squares[0] + squares[1])
        energy = energy.shift_right(2 * formats.GRADIENT_FRACTION - formats.ENERGY_FRACTION)
        code = logarithm(pipe, pipe.register("saturated", saturate(energy, lattice.STRAIN)))
        entry = pipe.read(registers.table(REGISTERS.gains), pipe.register("code", code[1:]))
        gain = pipe.register("gain", Mux(around.later(["seen"], pipe.age(entry))["seen"], entry, 0))

        fields, along = {}, []
        normal_age = pipe.age(gain) + Multiplier.latency + 2
        flow = around.later(LANES, normal_age - 1)
        for lane, slope in gradient.items():
            normal = pipe.multiply(f"{lane}_scaled", pipe.delay_to(lane, slope, pipe.age(gain)), gain)
            dropped = formats.GRADIENT_FRACTION + formats.GAIN_FRACTION - formats.NORMAL_FRACTION
            normal = pipe.register(f"{lane}_rounded", round_off(normal, dropped))
            normal = pipe.register(f"{lane}_normal", saturate(normal, formats.NORMAL))
            warp = pipe.register(f"{lane}_warp", round_off(flow[lane], formats.WARP_DROPPED_BITS))
            along.append(pipe.register(f"{lane}_product", pipe.multiply(f"{lane}_along", normal, warp)))
            fields[f"normal_{lane}"] = pipe.delay_to(f"normal_{lane}", normal, _AGE)
            fields[lane] = pipe.delay_to(f"late_{lane}", flow[lane], _AGE)

        change = around.later(["filtered_change"], normal_age)["filtered_change"]
        change = pipe.multiply("change", change, pipe.delay_to("late_gain", gain, normal_age))
        change = pipe.register("change_product", change)
        dropped = formats.FILTERED_FRACTION + formats.GAIN_FRACTION - formats.OFFSET_FRACTION
        offset = pipe.register("shift", round_off(change, dropped)) - pipe.register(
            "along", along[0] + along[1]
        )
        return fields | {"offset": saturate(pipe.register("offset", offset), formats.OFFSET)}
