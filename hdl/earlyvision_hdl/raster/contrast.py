"""The code of a bond, from a picture's contrast along it."""

from amaranth import Mux, Value

from ..lib.fixed import lookup
from ..lib.pipeline import Pipeline
from ..spec import lattice


def bond_code(pipe: Pipeline, name: str, contrast: Value, cut: Value) -> Value:
    """A beat later."""
    code = lookup(lattice.CONTRAST_CODES, contrast[: lattice.CONTRAST_BITS])
    code = Mux(contrast[lattice.CONTRAST_BITS :].any(), int(lattice.CONTRAST_CODES[-1]), code)
    return pipe.register(f"{name}_code", Mux(cut, lattice.CUT, code))
