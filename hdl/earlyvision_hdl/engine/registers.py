"""Registers and tables that the host loads over an engine's register bus."""

from amaranth import Cat, Module, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import memory, stream
from amaranth.utils import ceil_log2

from ..spec.job import WORD_BITS
from ..spec.layout import SIDE


class Registers:
    """Adds to a module whatever listens to `bus`. Nothing here is reset: a script sets all that it uses."""

    def __init__(self, m: Module, bus: stream.Interface) -> None:
        self._m = m
        self._bus = bus

    def written(self, address: int | Value) -> Value:
        """High on the clock of a write to `address`."""
        return self._bus.valid & (self._bus.payload.address == address)

    def register(self, name: str, address: int | Value, shape: ShapeLike) -> Signal:
        """One wider than a word takes consecutive addresses, low word first."""
        register = Signal(shape, name=name, reset_less=True)
        bits = Value.cast(register)
        for word, low in enumerate(range(0, len(bits), WORD_BITS)):
            with self._m.If(self.written(address + word if word else address)):
                self._m.d.sync += bits[low : low + WORD_BITS].eq(self._bus.payload.value)
        return register

    def frame_size(self, address: int, line_width: int) -> tuple[Signal, Signal]:
        """A width, and at the next address a height."""
        width = self.register("width", address, range(line_width + 1))
        return width, self.register("height", address + 1, SIDE.bits)

    def table(self, name: str, address: int, shape: ShapeLike, entries: int) -> memory.ReadPort:
        """A table at an address aligned to its size. It must not be read while it is being loaded."""
        self._m.submodules[name] = table = memory.Memory(
            shape=shape, depth=entries, init=[], attrs={"no_rw_check": 1}
        )
        port, index_bits = table.write_port(), ceil_log2(entries)
        write = self._bus.payload
        self._m.d.comb += [
            port.addr.eq(write.address),
            Cat(port.data).eq(write.value),
            port.en.eq(self._bus.valid & (write.address[index_bits:] == address >> index_bits)),
        ]
        return table.read_port()
