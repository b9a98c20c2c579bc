"""A RAM for datapaths that never read a word on the clock that they write it."""

from itertools import count

from amaranth import Module, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import memory


class Ram:
    """Adds a RAM with one write port to a module. Each reader has a copy of its own."""

    READ_LATENCY = 2

    def __init__(self, m: Module, name: str, shape: ShapeLike, address_bits: int) -> None:
        self._m, self._shape = m, shape
        self._names = (f"{name}_{number}" for number in count())
        self._address = Signal(address_bits, name=f"{name}_address")
        self._word, self._enable = Signal(shape, name=f"{name}_word"), Signal(name=f"{name}_enable")

    def write(self, address: Value, word: Value, enable: Value) -> None:
        self._m.d.comb += [self._address.eq(address), self._word.eq(word), self._enable.eq(enable)]

    def read(self, address: Value) -> Signal:
        """Return a word, `READ_LATENCY` clocks later. A block RAM's output is slow, so it is registered."""
        name = next(self._names)
        read = self._add_copy(name)
        self._m.d.comb += read.addr.eq(address)
        word = Signal(self._shape, name=f"from_{name}", reset_less=True)
        self._m.d.sync += word.eq(read.data)
        return word

    def read_port(self) -> memory.ReadPort:
        """Return a plain port, for a reader that stalls."""
        return self._add_copy(next(self._names))

    def _add_copy(self, name: str) -> memory.ReadPort:
        m = self._m
        m.submodules[name] = copy = memory.Memory(
            shape=self._shape, depth=1 << len(self._address), init=[], attrs={"no_rw_check": 1}
        )
        write, read = copy.write_port(), copy.read_port()
        m.d.comb += [write.addr.eq(self._address), write.data.eq(self._word), write.en.eq(self._enable)]
        return read
