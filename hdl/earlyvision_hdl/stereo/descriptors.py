"""What is compared of each pixel, and the codes of the left picture's bonds."""

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import data

from ..engine.registers import Registers
from ..lib.fixed import round_off, saturate, shape, struct
from ..lib.multiplier import Multiplier
from ..lib.pipeline import Pipeline
from ..raster.filter import Filter
from ..raster.neighbourhood import Neighbourhood, Three
from ..raster.scanner import BOND_CODES
from ..spec.raster import BOND, CUT
from ..spec.stereo import formats
from ..spec.stereo.registers import REGISTERS

SIDES = ("left", "right")
COLOUR = struct(formats.COLOUR)
PAIRED = data.StructLayout(
    {f"{side}_{name}": shape(form) for side in SIDES for name, form in formats.PIXEL.items()} | BOND_CODES
)
DESCRIPTOR = data.StructLayout(
    {
        "census": len(formats.CENSUS_TAPS),
        **dict.fromkeys(formats.GRADIENTS, shape(formats.GRADIENT)),
        "colour": COLOUR.size,
    }
)
DESCRIBED = data.StructLayout(
    {**dict.fromkeys(SIDES, DESCRIPTOR), "next_colour": COLOUR.size, "textured": 1, **BOND_CODES}
)
"""The last four fields are the left picture's. Its bonds are those of a cell that begins at this pixel."""

CONTRAST_LATENCY = 2


def contrast(pipe: Pipeline, name: str, colour: Value, other: Value) -> Value:
    """Return the contrast between two colours, `CONTRAST_LATENCY` later."""
    grey, blue, red = (
        pipe.register(f"{name}_{part}", abs(COLOUR(colour)[part] - COLOUR(other)[part])[: form.bits])
        for part, form in formats.COLOUR.items()
    )
    return pipe.register(name, (grey + ((blue + red) << formats.CHROMA_SHIFT))[: formats.CONTRAST.bits])


class Blur(Filter):
    """Blurs the luma of both pictures, down and then across."""

    takes = gives = PAIRED
    top_fields = ("left_luma", "right_luma")
    lag = Neighbourhood.row_age + 2 * (Multiplier.latency + 2) + 2

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe, weights = around.pipe, registers[REGISTERS.blur]

        def blurred(name: str, taps: Three, weight: Value) -> Value:
            before, own, after = taps
            change = pipe.multiply(
                f"{name}_change", pipe.register(f"{name}_bend", before + after - (own << 1)), weight
            )
            own = pipe.delay_to(f"{name}_own", own, pipe.age(change))
            return pipe.register(name, (own + round_off(change, formats.BLUR_FRACTION))[: len(own)])

        fields = {}
        for name in self.top_fields:
            down = blurred(f"{name}_down", around.column(name), weights.down)
            fields[name] = blurred(f"{name}_across", around.row(name, down), weights.across)
        return fields


class Describer(Filter):
    """Gives both pictures' descriptors, from a 7×7 window."""

    takes, gives = PAIRED, DESCRIBED
    reach = formats.CENSUS_REACH
    top_fields = ("left_luma", "left_blue", "left_red", "right_luma", "north")
    _gradient_age = Neighbourhood.column_age + reach + 7 + Multiplier.latency
    lag = _gradient_age + 2 + 2

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe, age, gains = around.pipe, self.lag - 2, registers[REGISTERS.gains]
        inside = around.padded_row("inside", around.padded_column()[self.reach], self.reach)
        fields, colours, gradients = dict[str, Value](), {}, {}
        for side in SIDES:
            lumas, *chromas = (around.padded_column(f"{side}_{name}") for name in formats.PIXEL)
            colours[side] = [
                Cat(luma[formats.GREY_DROPPED_BITS :], *chroma)
                for luma, *chroma in zip(lumas, *chromas, strict=True)
            ]
            window = {
                (row - self.reach, column - self.reach): luma
                for row, each in enumerate(lumas)
                for column, luma in enumerate(around.padded_row(f"{side}_row_{row}", each, self.reach))
            }
            census = pipe.register(
                f"{side}_census", Cat(window[tap] < window[0, 0] for tap in formats.CENSUS_TAPS)
            )
            gradients[side] = [
                self._gradient(pipe, side, name, window, inside, gains[name]) for name in formats.GRADIENTS
            ]
            parts = enumerate([census, Cat(gradients[side]), colours[side][self.reach]])
            fields[side] = Cat(pipe.delay_to(f"{side}_part_{n}", part, age) for n, part in parts)

        slope, shading = (pipe.register(f"size_{n}", abs(each)) for n, each in enumerate(gradients["left"]))
        fields["textured"] = pipe.register("textured", slope + shading > registers[REGISTERS.texture])

        above, own = colours["left"][self.reach - 1 : self.reach + 1]
        before, _, centre, after, _ = around.padded_row("colour", own, 2)
        fields["next_colour"] = pipe.delay_to("next_colour", after, age)
        contrasts = {
            "north": contrast(pipe, "north", own, above),
            "west": contrast(pipe, "west", centre, before),
        }
        for name, given in around.later([*BOND_CODES], age - 1).items():
            size = pipe.delay_to(f"late_{name}", contrasts[name], age - 1)
            code = Mux(given == CUT, CUT, Mux(size < CUT, size, CUT - 1))
            fields[name] = pipe.register(f"{name}_code", code[: BOND.bits])
        return fields

    def _gradient(
        self,
        pipe: Pipeline,
        side: str,
        kind: str,
        window: dict[tuple[int, int], Value],
        inside: list[Value],
        gain: Value,
    ) -> Value:
        """Return a horizontal gradient, which is 0 if it would reach past a side of the frame."""
        (rows, columns), name = formats.GRADIENTS[kind], f"{side}_{kind}"
        places = [(down, right) for down in range(-rows, rows + 1) for right in columns]
        rises = [
            pipe.register(f"{name}_rise_{n}", window[y, x] - window[y, -x]) for n, (y, x) in enumerate(places)
        ]
        scaled = pipe.multiply(f"{name}_scaled", pipe.add_up(f"{name}_total", rises), gain)
        whole = inside[self.reach - columns[-1]] & inside[self.reach + columns[-1]]
        whole = pipe.delay_to(f"{name}_whole", pipe.register(f"{name}_fits", whole), pipe.age(scaled))
        value = saturate(scaled.shift_right(formats.GAIN_FRACTIONS[kind]), formats.GRADIENT)
        return pipe.delay_to(f"late_{name}", pipe.register(name, Mux(whole, value, 0)), self._gradient_age)
