"""The model's rounding and saturation. The gateware's are in `earlyvision_hdl.lib.fixed`."""

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.formats import Format

Integers = NDArray[np.signedinteger]


def round_off(values: Integers, bits: int) -> Integers:
    """Drop `bits` low bits, to nearest. Ties go up."""
    return values + (1 << bits - 1) >> bits


def magnitude(values: Integers) -> Integers:
    """Return each value's size, less 1 if it is negative: the ones' complement."""
    return np.maximum(values, ~values)


def saturate(values: Integers, form: Format) -> Integers:
    return values.clip(form.lowest, form.highest)
