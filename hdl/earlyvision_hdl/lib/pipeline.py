"""A datapath whose registers all move on one enable."""

import operator
from collections.abc import Callable, Iterable, Sequence

from amaranth import Const, Module, Signal, Value
from amaranth.lib import memory, stream
from amaranth.utils import ceil_log2

from .fixed import lookup
from .multiplier import Multiplier

_MAX_DELAY_REGISTERS = 32


class Pipeline:
    """Adds named registers to a module. A *beat* is a clock with `advance` high; between beats all hold.

    Nothing here is reset: a datapath forgets its past as soon as new data has flowed through it.
    """

    def __init__(self, m: Module, advance: Value) -> None:
        self._m = m
        self._advance = advance

    def load(self, register: Signal, value: Value) -> None:
        """Give an existing register `value` on every beat."""
        with self._m.If(self._advance):
            self._m.d.sync += register.eq(value)

    def register(self, name: str, value: Value) -> Signal:
        """`value`, one beat later, in the same shape."""
        register = Signal(value.shape(), name=name, reset_less=True)
        self.load(register, value)
        return register

    def delay(self, name: str, value: Value, beats: int) -> Signal:
        """`value`, `beats` later: through registers if few will do, and otherwise through a small RAM."""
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
            tail.en.eq(self._advance),
            head.addr.eq(address - (beats - 1)),
            head.en.eq(self._advance),
        ]
        return head.data

    def look_up(self, name: str, table: Iterable[int], index: Value) -> Signal:
        """An entry of a constant table of integers, one beat later. Synthesis picks logic or a RAM."""
        entries = [int(entry) for entry in table]
        rom = memory.Memory(
            shape=range(min(0, *entries), max(entries) + 1), depth=1 << len(index), init=entries
        )
        self._m.submodules[name] = rom
        port = rom.read_port()
        self._m.d.comb += [port.addr.eq(index), port.en.eq(self._advance)]
        return port.data

    def reduce(self, name: str, terms: Sequence[Value], combine: Callable[[Value, Value], Value]) -> Value:
        """Combine a power of two of `terms`, by a tree that takes a beat for each level."""
        while len(terms) > 1:
            pairs = enumerate(zip(terms[::2], terms[1::2], strict=True))
            terms = [self.register(f"{name}_{len(terms)}_{n}", combine(a, b)) for n, (a, b) in pairs]
        return terms[0]

    def add_up(self, name: str, terms: Sequence[Value]) -> Value:
        return self.reduce(name, terms, operator.add)

    def count_ones(self, name: str, bits: Value) -> Signal:
        """Of up to 25 `bits`, two beats later."""
        ones = [number.bit_count() for number in range(32)]
        groups = [self.register(f"{name}_{n}", lookup(ones, bits[n : n + 5])) for n in range(0, len(bits), 5)]
        return self.register(name, sum(groups[1:], groups[0])[: len(bits).bit_length()])

    def multiply(self, name: str, a: Value, b: Value) -> Signal:
        """`a` times `b`, `Multiplier.latency` beats later."""
        free_running = isinstance(self._advance, Const)
        self._m.submodules[name] = multiplier = Multiplier(a.shape(), b.shape(), free_running=free_running)
        self._m.d.comb += [multiplier.a.eq(a), multiplier.b.eq(b), multiplier.advance.eq(self._advance)]
        return multiplier.product


def add_mapping(
    m: Module, name: str, source: stream.Interface, mapping: Callable[[Pipeline, Value], Value], latency: int
) -> stream.Interface:
    """The stream of what `mapping` makes of each payload, in `latency` beats. Stalls lose nothing."""
    advance, due = Signal(name=f"{name}_advance"), Signal(latency, name=f"{name}_due")
    pipe = Pipeline(m, advance)
    value = mapping(pipe, source.payload)
    mapped = stream.Signature(len(value)).create(path=(name,))
    pipe.load(due, due << 1 | source.valid)
    m.d.comb += [
        advance.eq(mapped.ready | ~mapped.valid),
        source.ready.eq(advance),
        mapped.payload.eq(value),
        mapped.valid.eq(due[-1]),
    ]
    return mapped
