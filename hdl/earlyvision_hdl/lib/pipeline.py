"""A datapath whose registers all move on one enable."""

import operator
from collections.abc import Callable, Iterable, Sequence

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import memory, stream
from amaranth.utils import ceil_log2

from .fixed import lookup
from .multiplier import Multiplier
from .ram import Ram

_MAX_DELAY_REGISTERS = 32


class LatencyError(ValueError):
    """Values of different ages meet in a pipeline, or a value does not have the age that was stated."""


class Pipeline:
    """Adds named registers to a module. A *beat* is a clock with `advance` high; between beats all hold.

    The pipeline counts latency. `enter` gives an input an *age* in beats, and whatever is made from it here
    gets its own age in turn. Combining values of different ages raises `LatencyError`. A value that was
    never entered, such as a setting, has no age and combines with any other.

    Data is not reset, because a datapath forgets its past as soon as new data has flowed through it.
    """

    def __init__(self, m: Module, advance: Value) -> None:
        self._m = m
        self.advance = advance
        # Signals cannot be hashed, so they are keyed by identity, and kept so that no identity is reused.
        self._ages: dict[int, tuple[Signal, int]] = {}

    def enter(self, value: Value, age: int = 0) -> Value:
        """Declare that every signal in `value` has `age`, and return `value`."""
        self._ages |= {id(signal): (signal, age) for signal in _signals_in(value)}
        return value

    def age(self, value: Value) -> int:
        age = self._common_age("a value", value)
        if age is None:
            raise LatencyError(f"{value!r} comes from no value that has entered this pipeline")
        return age

    def check(self, value: Value, age: int) -> Value:
        """Return `value`, provided that it has `age`. This holds a block to the latency that it states."""
        if (found := self.age(value)) != age:
            names = ", ".join(signal.name for signal in _signals_in(value))
            raise LatencyError(f"the value made from {names} has an age of {found} beats, not {age}")
        return value

    def load(self, register: Signal, value: Value) -> None:
        """Give an existing register `value` on every beat. This may close a loop, so it sets no age."""
        with self._m.If(self.advance):
            self._m.d.sync += register.eq(value)

    def register(self, name: str, value: Value, *, age: int | None = None) -> Signal:
        """Return `value` one beat later. State the result's `age` if `value` mixes ages on purpose."""
        register = Signal(value.shape(), name=name, reset_less=True)
        self.load(register, value)
        return self._derive(name, register, 1, value) if age is None else self.enter(register, age)

    def wire(self, name: str, value: Value, age: int) -> Signal:
        """Return `value` as a signal of `age`, with no delay. This is for logic that looks ahead."""
        wire = Signal(value.shape(), name=name)
        self._m.d.comb += wire.eq(value)
        return self.enter(wire, age)

    def valid(self, name: str, valid: Value, beats: int) -> Value:
        """Return a flag `beats` later, through registers that are reset, as a stream's `valid` must be."""
        flags = Signal(beats, name=name)
        self.load(flags, Cat(valid, flags))
        return Cat(valid, flags)[-1]

    def delay_to(self, name: str, value: Value, age: int) -> Signal:
        """Return `value`, delayed until it has `age`."""
        if (now := self.age(value)) > age:
            raise LatencyError(f"{name} is needed at an age of {age} beats, but is not ready until {now}")
        return self.delay(name, value, age - now)

    def delay(self, name: str, value: Value, beats: int) -> Signal:
        """Return `value`, `beats` later, through registers if few will do and otherwise through a RAM."""
        if not beats:
            return value
        if beats < 4 or beats * len(Value.cast(value)) <= _MAX_DELAY_REGISTERS:
            for beat in range(1, beats):
                value = self.register(f"{name}_{beat}", value)
            return self.register(name, value)

        ram = memory.Memory(
            shape=value.shape(), depth=1 << ceil_log2(beats), init=[], attrs={"no_rw_check": 1}
        )
        self._m.submodules[f"{name}_ram"] = ram
        tail, head = ram.write_port(), ram.read_port()
        address = Signal.like(tail.addr, name=f"{name}_address", reset_less=True)
        self.load(address, address + 1)
        self._m.d.comb += [
            tail.addr.eq(address),
            tail.data.eq(value),
            tail.en.eq(self.advance),
            head.addr.eq(address - (beats - 1)),
            head.en.eq(self.advance),
        ]
        return self._derive(name, head.data, beats, value)

    def read(self, port: memory.ReadPort, address: Value) -> Signal:
        """Return the word at `address` of a synchronous read port, one beat later."""
        self._m.d.comb += [port.addr.eq(address), port.en.eq(self.advance)]
        return self._derive("an address", port.data, 1, address)

    def read_ram(self, ram: Ram, address: Value) -> Signal:
        """Return the word at `address` of a `Ram`. That never stalls, so every clock must be a beat."""
        return self._derive("an address", ram.read(address), Ram.READ_LATENCY, address)

    def look_up(self, name: str, table: Iterable[int], index: Value) -> Signal:
        """Return an entry of a constant table of integers, one beat later. Synthesis picks logic or a RAM."""
        entries = [int(entry) for entry in table]
        rom = memory.Memory(
            shape=range(min(0, *entries), max(entries) + 1), depth=1 << len(index), init=entries
        )
        self._m.submodules[name] = rom
        return self.read(rom.read_port(), index)

    def reduce(self, name: str, terms: Sequence[Value], combine: Callable[[Value, Value], Value]) -> Value:
        """Combine `terms` in a tree that takes a beat for each level."""
        while len(terms) > 1:
            level = [*map(combine, terms[::2], terms[1::2]), *terms[len(terms) & ~1 :]]
            terms = [self.register(f"{name}_{len(terms)}_{n}", term) for n, term in enumerate(level)]
        return terms[0]

    def add_up(self, name: str, terms: Sequence[Value]) -> Value:
        return self.reduce(name, terms, operator.add)

    def count_ones(self, name: str, bits: Value) -> Signal:
        """Return the number of ones among up to 25 `bits`, two beats later."""
        ones = [number.bit_count() for number in range(32)]
        groups = [self.register(f"{name}_{n}", lookup(ones, bits[n : n + 5])) for n in range(0, len(bits), 5)]
        return self.register(name, sum(groups[1:], groups[0])[: len(bits).bit_length()])

    def multiply(self, name: str, a: Value, b: Value) -> Signal:
        """Return `a` times `b`, `Multiplier.latency` beats later."""
        free_running = isinstance(self.advance, Const)
        self._m.submodules[name] = multiplier = Multiplier(a.shape(), b.shape(), free_running=free_running)
        self._m.d.comb += [multiplier.a.eq(a), multiplier.b.eq(b), multiplier.advance.eq(self.advance)]
        return self._derive(name, multiplier.product, Multiplier.latency, a, b)

    def _derive(self, name: str, result: Signal, beats: int, *operands: Value) -> Signal:
        age = self._common_age(name, *operands)
        return result if age is None else self.enter(result, age + beats)

    def _common_age(self, name: str, *values: Value) -> int | None:
        signals = (signal for value in values for signal in _signals_in(value))
        timed = [self._ages[id(signal)] for signal in signals if id(signal) in self._ages]
        if len({age for _, age in timed}) > 1:
            found = ", ".join(f"{signal.name} at {age}" for signal, age in timed)
            raise LatencyError(f"{name} combines values of different ages: {found}")
        return timed[0][1] if timed else None


def _signals_in(value: Value) -> Iterable[Signal]:
    # Amaranth 0.5 has no public way to list the signals of an expression.
    return Value.cast(value)._rhs_signals()


def add_mapping(
    m: Module, name: str, source: stream.Interface, mapping: Callable[[Pipeline, Value], Value]
) -> stream.Interface:
    """Return the stream of what `mapping` makes of each payload, in as many beats as that takes.

    One payload a clock. Stalls lose nothing.
    """
    advance = Signal(name=f"{name}_advance")
    pipe = Pipeline(m, advance)
    value = mapping(pipe, pipe.enter(source.payload))
    mapped = stream.Signature(len(value)).create(path=(name,))
    m.d.comb += [
        advance.eq(mapped.ready | ~mapped.valid),
        source.ready.eq(advance),
        mapped.payload.eq(value),
        mapped.valid.eq(pipe.valid(f"{name}_due", source.valid, pipe.age(value))),
    ]
    return mapped
