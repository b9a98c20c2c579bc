"""The formats of `spec` as Amaranth shapes, and the two ways in which the gateware narrows a number."""

from collections.abc import Iterable, Iterator
from typing import Any

from amaranth import Const, Mux, Shape, Value
from amaranth.lib import data

from ..spec.formats import Fields, Format


def shape(form: Format) -> Shape:
    return Shape(form.bits, form.signed)


def struct(fields: Fields) -> data.StructLayout:
    return data.StructLayout({name: shape(form) for name, form in fields.items()})


def narrow(value: Value, to: Shape) -> Value:
    """Return a value in a smaller shape, which it is known to fit."""
    return value[: to.width].as_signed() if to.signed else value[: to.width]


def round_off(value: Value, bits: int) -> Value:
    """Drop `bits` low bits, to nearest. Ties go up."""
    return value.shift_right(bits) + value[bits - 1]


def saturate(value: Value, form: Format) -> Value:
    """Return the nearest value that `form` holds. It tests only the high bits, with no comparator."""
    negative = value[-1] if value.shape().signed else Const(0)
    excess = value[form.bits - form.signed :]
    fits = (excess == negative.replicate(len(excess))) if form.signed else ~excess.any()
    return narrow(Mux(fits, value, Mux(negative, form.lowest, form.highest)), shape(form))


def magnitude(value: Value) -> Value:
    """Return the size of a signed value, less 1 if it is negative. This ones' complement needs no adder."""
    return Mux(value[-1], ~value[:-1], value[:-1])


def lookup(table: Iterable[int], index: Value) -> Value:
    """Return an entry of a small constant table, built in logic. Past its end the table reads 0."""
    entries = [int(entry) for entry in table][: 2 ** len(index)]
    width = max(entries).bit_length()
    choices = [Const(entry, width) for entry in entries + [0] * (2 ** len(index) - len(entries))]
    for bit in index:
        pairs = zip(choices[::2], choices[1::2], strict=True)
        choices = [Mux(bit, odd, even) for even, odd in pairs]
    return choices[0]


def copy_fields(target: data.View, source: data.View) -> Iterator[Any]:
    """Give each field of `target`, at any depth, the field of the same name in `source`."""
    for name, _ in target.shape():
        if isinstance(target[name], data.View):
            yield from copy_fields(target[name], source[name])
        else:
            yield target[name].eq(source[name])
