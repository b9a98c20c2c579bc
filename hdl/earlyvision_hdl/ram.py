"""A RAM for datapaths that never read a word on the clock that they write it."""

from amaranth import Module, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import memory


class Ram:
    """Adds a RAM with one write port to a module. It is always `READ_LATENCY` clocks from address to word."""

    READ_LATENCY = 2

    def __init__(self, m: Module, name: str, shape: ShapeLike, address_bits: int) -> None:
        self._m, self._name = m, name
        self._memory = memory.Memory(shape=shape, depth=1 << address_bits, init=[], attrs={"no_rw_check": 1})
        m.submodules[name] = self._memory

    def write(self, address: Value, word: Value, enable: Value) -> None:
        port = self._memory.write_port()
        self._m.d.comb += [port.addr.eq(address), port.data.eq(word), port.en.eq(enable)]

    def read(self, address: Value) -> Signal:
        """A block RAM's output is slow, so a register follows it."""
        port = self._memory.read_port()
        word = Signal(self._memory.shape, name=f"from_{self._name}", reset_less=True)
        self._m.d.comb += port.addr.eq(address)
        self._m.d.sync += word.eq(port.data)
        return word
