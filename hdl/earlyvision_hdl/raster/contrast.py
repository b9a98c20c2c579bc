"""The code of a bond, from a picture's contrast along it."""

from amaranth import Mux, Value

from ..lib.fixed import lookup
from ..lib.pipeline import Pipeline
from ..spec.raster import CONTRAST_BITS, CONTRAST_CODES, CUT


def bond_code(pipe: Pipeline, name: str, contrast: Value, cut: Value) -> Value:
    """Return a bond's code from its contrast, or `CUT` if it is `cut`, a beat later."""
    code = lookup(CONTRAST_CODES, contrast[:CONTRAST_BITS])
    code = Mux(contrast[CONTRAST_BITS:].any(), int(CONTRAST_CODES[-1]), code)
    return pipe.register(f"{name}_code", Mux(cut, CUT, code))
