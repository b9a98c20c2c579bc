"""Divides a setting by a stream of divisors, one on every beat."""

from typing import NamedTuple

from amaranth import Cat, Mux, Value

from .pipeline import Pipeline


class Division(NamedTuple):
    """All three have the same age."""

    quotient: Value
    """It is rounded down."""
    overflow: Value
    """The quotient does not fit, or the divisor is 0. The quotient then means nothing."""
    divisor: Value


def divide(pipe: Pipeline, name: str, dividend: Value, divisor: Value, bits: int) -> Division:
    """Return a quotient of `bits` bits, `bits` + 1 beats later. Both operands are unsigned.

    This is restoring division, with one subtraction in each beat. The `dividend` must hold still.
    """
    remainder, quotient = dividend[bits:], Cat()
    overflow = pipe.register(f"{name}_overflow", remainder >= divisor)
    divisor = pipe.register(f"{name}_divisor", divisor)
    for bit in reversed(range(bits)):
        partial = Cat(dividend[bit], remainder)
        difference = partial - divisor
        fits = ~difference[-1]
        remainder = pipe.register(f"{name}_remainder_{bit}", Mux(fits, difference, partial)[: len(divisor)])
        quotient = pipe.register(f"{name}_quotient_{bit}", Cat(fits, quotient))
        divisor = pipe.register(f"{name}_divisor_{bit}", divisor)
    return Division(quotient, pipe.delay(f"{name}_late_overflow", overflow, bits), divisor)
