"""Choices that are made with a bit for each candidate, of which one at most is high."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

from amaranth import Cat, Const, Mux, Value
from amaranth.hdl import ValueLike


def lowest(bits: Value) -> Value:
    """Return `bits` with only the lowest of its ones left."""
    return Cat(bit & ~bits[:n].any() for n, bit in enumerate(bits))


def select(choices: Iterable[tuple[Value, ValueLike]]) -> Value:
    """Return the value whose bit is high, or 0 if none is. Each choice is a bit and its value."""
    return reduce(or_, [Mux(chosen, value, 0) for chosen, value in choices] or [Const(0)])
