"""What is compared of each pixel, and the codes of the left picture's bonds."""

from collections.abc import Mapping

from amaranth import Cat, Module, Value, signed
from amaranth.hdl import ShapeLike
from amaranth.lib import data

from ..engine.registers import Registers
from ..lib.fixed import shape
from ..raster.contrast import bond_code
from ..raster.filter import Filter
from ..raster.neighbourhood import Neighbourhood
from ..raster.scanner import BOND_CODES
from ..raster.window5x5 import WINDOW_AGE, stack, stacked, window_5x5
from ..spec.raster import CUT
from ..spec.stereo import formats

EYES = ("left", "right")
_COLOUR = {name: shape(form) for name, form in formats.COLOUR.items()}
FEATURES = data.StructLayout(
    {**_COLOUR, "census": formats.CENSUS_BITS, "slope": signed(_COLOUR["y"].width + 1)}
)


def _both(fields: Mapping[str, ShapeLike]) -> dict[str, ShapeLike]:
    return {f"{eye}_{name}": each for eye in EYES for name, each in fields.items()}


PAIRED = data.StructLayout({**_both(_COLOUR), **BOND_CODES})
STACKED = data.StructLayout({**PAIRED.members, **_both(stacked("y", _COLOUR["y"]))})
DESCRIBED = data.StructLayout({**_both(FEATURES.members), **BOND_CODES})

_CODE_AGE = Neighbourhood.row_age + 4


class BondCoder(Filter):
    """Codes the left picture's bonds by |Δy| + 4·(|Δblue| + |Δred|), and stacks both lumas."""

    takes, gives = PAIRED, STACKED
    top_fields = ("left_y", "left_blue", "left_red", "right_y")
    lag = _CODE_AGE + 2

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe, sizes = around.pipe, dict[tuple[str, str], Value]()
        for name in _COLOUR:
            above, middle, _ = around.column(f"left_{name}")
            before, own, _ = around.row(name, middle)
            steps = {
                "north": pipe.delay_to(f"{name}_north", above - middle, pipe.age(own) + 1),
                "west": pipe.register(f"{name}_west", before - own),
            }
            sizes |= {
                (side, name): pipe.register(f"{name}_{side}_size", abs(step)) for side, step in steps.items()
            }

        fields = {}
        for side, given in around.later([*BOND_CODES], _CODE_AGE - 1).items():
            chroma = (sizes[side, "blue"] + sizes[side, "red"]) << formats.CHROMA_SHIFT
            fields[side] = bond_code(pipe, side, pipe.register(side, sizes[side, "y"] + chroma), given == CUT)
        for eye in EYES:
            fields |= stack(around, f"{eye}_y", _CODE_AGE)
        return fields


class Describer(Filter):
    """Adds each eye's census, which says what is darker than the pixel in its 5×5, and its slope across."""

    takes, gives = STACKED, DESCRIBED
    top_fields = ("left_y_above", "right_y_above")
    lag = WINDOW_AGE + 2

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        fields = {}
        for eye in EYES:
            rows = window_5x5(around, f"{eye}_y")
            others = [value for row in rows for value in row]
            own = others.pop(len(others) // 2)
            fields[f"{eye}_census"] = Cat(other < own for other in others)
            fields[f"{eye}_slope"] = rows[2][3] - rows[2][1]
            fields[f"{eye}_y"] = own
        return fields
