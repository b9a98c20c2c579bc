"""Register maps. One map gives an engine's gateware, its scripts, its C header and its reference page.

    class BlurRegisters(FrameRegisters):
        gain = Register("What each pixel is multiplied by", Format(8))
        pixels = ReadChannel("The frame")
        results = WriteChannel("The blurred frame")

    REGISTERS = BlurRegisters()

Registers are write-only words, which keep their values from one launch to the next.
"""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError
from .formats import Format
from .job import WORD_BITS, Extent

REGISTER_ADDRESS_BITS = 9

_Bits = int | NDArray[np.int64]
"""A plain number stays one, because a script has thousands and numpy is slow over each."""


class Choice(IntEnum):
    """The values that a field may take. Each member is declared as `NAME = number, "what it means"`."""

    meaning: str

    def __new__(cls, value: int, meaning: str = "") -> Self:
        member = int.__new__(cls, value)
        member._value_, member.meaning = value, meaning
        return member


@dataclass(frozen=True)
class Field(Format):
    """A number format with a meaning. Make one with `number`, `flag` or `choice`."""

    meaning: str = ""
    choices: tuple[Choice, ...] = ()

    def check(self, values: ArrayLike, name: str) -> None:
        super().check(values, name)
        if self.choices and not set(
            [values] if isinstance(values, int) else np.ravel(values).tolist()
        ) <= set(self.choices):
            raise InputError(f"{name} must be one of {', '.join(each.name for each in self.choices)}")


def number(form: Format, meaning: str) -> Field:
    return Field(form.bits, form.signed, meaning)


def flag(meaning: str) -> Field:
    return Field(1, meaning=meaning)


def choice(choices: type[Choice], meaning: str) -> Field:
    return Field(max(choices).bit_length(), meaning=meaning, choices=tuple(choices))


class Entry(ABC):
    """A run of addresses in a map. The map that declares it sets its `name` and its `address`."""

    kind: ClassVar[str]
    name: str
    address: int

    def __init__(self, meaning: str, size: int, fields: Mapping[str, Field], alignment: int = 1) -> None:
        self.meaning, self.size, self.fields, self.alignment = meaning, size, fields, alignment

    @abstractmethod
    def words(self, value: Any = None, /, **fields: ArrayLike) -> list[int]:
        """Return the words to write from `address` on, or raise `InputError` if a value is out of range."""

    def placed_fields(self) -> Iterator[tuple[str, int, Field]]:
        """Yield each field's name, its lowest bit and its format."""
        low = 0
        for name, field in self.fields.items():
            yield name, low, field
            low += field.bits


class _Numbers(Entry):
    """Holds numbers of one format, or words made of fields, of which the first is the least significant."""

    def __init__(self, meaning: str, form: Format | None, fields: Mapping[str, Field]) -> None:
        if (form is None) == (not fields):
            raise TypeError(f"give either a format or fields for {meaning!r}")
        self.form = form or Format(sum(field.bits for field in fields.values()))
        super().__init__(meaning, -(-self.form.bits // WORD_BITS), fields)

    def _pack(self, value: ArrayLike | None, fields: Mapping[str, ArrayLike]) -> _Bits:
        """A field that is not given is 0. A `value` stands for the whole word."""
        if unknown := fields.keys() - self.fields.keys():
            raise TypeError(f"{self.name} has no field {', '.join(sorted(unknown))}")
        if (value is None) == (not fields):
            raise TypeError(f"give {self.name} either a value or fields")
        if value is not None:
            return _bits(self.form, value, self.name)
        packed: _Bits = 0
        for name, low, field in self.placed_fields():
            if name in fields:
                packed = packed | _bits(field, fields[name], f"{self.name}.{name}") << low
        return packed


class Register(_Numbers):
    """One value. If it is wider than a word it takes consecutive addresses, low word first."""

    kind = "register"

    def __init__(self, meaning: str, form: Format | None = None, /, **fields: Field) -> None:
        super().__init__(meaning, form, fields)

    def words(self, value: ArrayLike | None = None, /, **fields: ArrayLike) -> list[int]:
        packed = self._pack(value, fields)
        if isinstance(packed, np.ndarray) and packed.ndim:
            raise InputError(f"{self.name} takes one value, not an array")
        return _split(int(packed), self.size)


class _Indexed(_Numbers):
    """It is aligned to a power of two, so that the low bits of an address are the index."""

    def __init__(self, meaning: str, entries: int, form: Format | None = None, /, **fields: Field) -> None:
        super().__init__(meaning, form, fields)
        if self.form.bits > WORD_BITS:
            raise ValueError(f"entries of {self.form.bits} bits exceed a word's {WORD_BITS}: {meaning!r}")
        self.size, self.alignment = entries, 1 << (entries - 1).bit_length()


class Array(_Indexed):
    """A register for each of several stages. A write may set just the first few."""

    kind = "array"

    def words(self, value: ArrayLike | None = None, /, **fields: ArrayLike) -> list[int]:
        packed = np.asarray(self._pack(value, fields))
        if packed.ndim != 1 or len(packed) > self.size:
            raise InputError(f"{self.name} takes a list of up to {self.size} values")
        return packed.tolist()


class Table(_Indexed):
    """A look-up table in RAM. A write loads all of it."""

    kind = "table"

    def words(self, value: ArrayLike | None = None, /, **fields: ArrayLike) -> list[int]:
        packed = np.asarray(self._pack(value, fields))
        if packed.shape != (self.size,):
            raise InputError(f"{self.name} takes a list of {self.size} values")
        return packed.tolist()


class MemoryChannel(Entry):
    """A DMA channel, which moves one extent of the frame store at each launch. `None` leaves it idle."""

    FIELDS: ClassVar[Mapping[str, Field]] = {
        "address": Field(2 * WORD_BITS, meaning="The first word in the frame store"),
        "length": Field(2 * WORD_BITS, meaning="How many words to move. With 0 the channel is idle"),
    }

    def __init__(self, meaning: str) -> None:
        super().__init__(meaning, sum(each.bits for each in self.FIELDS.values()) // WORD_BITS, self.FIELDS)

    def word_of(self, field: str) -> int:
        """Return the register address of a field's low word."""
        return self.address + next(low for name, low, _ in self.placed_fields() if name == field) // WORD_BITS

    def words(self, value: Extent | None = None, /, **fields: ArrayLike) -> list[int]:
        if fields:
            raise TypeError(f"give {self.name} an extent, not fields")
        extent, words = value or Extent(0, 0), []
        for name, field in self.fields.items():
            part = _bits(field, getattr(extent, name), f"{self.name}.{name}")
            words += _split(int(part), field.bits // WORD_BITS)
        return words


class ReadChannel(MemoryChannel):
    kind = "read channel"


class WriteChannel(MemoryChannel):
    kind = "write channel"


class RegisterMap:
    """A subclass declares its entries as class attributes, and has those of its base too.

    Each entry takes the lowest free addresses that suit its alignment. So registers that are declared
    together lie together, and a base's entries have the same addresses in every map that extends it.
    """

    _entries: ClassVar[tuple[Entry, ...]] = ()

    def __init_subclass__(cls) -> None:
        if len(cls.__bases__) != 1:
            raise TypeError(f"{cls.__name__} must extend exactly one map")
        for name, entry in list(vars(cls).items()):
            if isinstance(entry, Entry):
                if hasattr(cls.__bases__[0], name) or hasattr(entry, "address"):
                    raise TypeError(f"{cls.__name__}.{name} needs a name and an entry of its own")
                entry.name = name
                entry.address = cls._free_address(entry)
                cls._entries += (entry,)

    @classmethod
    def _free_address(cls, entry: Entry) -> int:
        used = {each.address + word for each in cls._entries for word in range(each.size)}
        for address in range(0, (1 << REGISTER_ADDRESS_BITS) - entry.size + 1, entry.alignment):
            if used.isdisjoint(range(address, address + entry.size)):
                return address
        raise ValueError(
            f"{cls.__name__} has no room for {entry.name} among {1 << REGISTER_ADDRESS_BITS} addresses"
        )

    def __iter__(self) -> Iterator[Entry]:
        """Yield the entries in the order of their addresses."""
        return iter(sorted(self._entries, key=lambda entry: entry.address))

    @cached_property
    def channels(self) -> list[MemoryChannel]:
        return [entry for entry in self._entries if isinstance(entry, MemoryChannel)]

    @property
    def checksum(self) -> int:
        """A CRC of all that a script depends on: names, addresses, sizes and formats, but not meanings."""
        layout: list[object] = []
        for entry in self:
            layout += [entry.name, entry.kind, entry.address, entry.size]
            for name, form in formats_of(entry).items():
                layout += [name, form.bits, form.signed]
                layout += [(each.name, each.value) for each in choices_of(form)]
        return zlib.crc32(repr(layout).encode())


def formats_of(entry: Entry) -> Mapping[str, Format]:
    """Return an entry's fields, or its one format under an empty name."""
    return {"": entry.form} if isinstance(entry, _Numbers) and not entry.fields else entry.fields


def choices_of(form: Format) -> tuple[Choice, ...]:
    return form.choices if isinstance(form, Field) else ()


def _bits(form: Format, values: ArrayLike, name: str) -> _Bits:
    """Check `values`, and return them in two's complement."""
    form.check(values, name)
    return (values if isinstance(values, int) else np.asarray(values).astype(np.int64)) % (1 << form.bits)


def _split(value: int, words: int) -> list[int]:
    return [(value >> WORD_BITS * word) % (1 << WORD_BITS) for word in range(words)]
