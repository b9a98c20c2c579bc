"""The gateware's side of a register map: the registers and tables that a script loads."""

from amaranth import Cat, Module, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import memory, stream
from amaranth.utils import ceil_log2

from ..lib.fixed import shape, struct
from ..spec.job import WORD_BITS
from ..spec.raster import FrameRegisters
from ..spec.registers import Array, MemoryChannel, Register, Table


def shape_of(entry: Register | Array | Table) -> ShapeLike:
    """Return the shape of one value of `entry`: a struct if it has fields, and otherwise a number."""
    return struct(entry.fields) if entry.fields else shape(entry.form)


class Registers:
    """Adds to a module the entries of a map that it asks for, each of which listens to `bus`.

    Every request makes a new copy, so a block keeps its own close by. Nothing here is reset, because a
    script sets all that it uses.
    """

    def __init__(self, m: Module, bus: stream.Interface) -> None:
        self._m = m
        self._bus = bus

    def __getitem__(self, register: Register) -> Signal:
        return self.low_bits(register, shape_of(register))

    def low_bits(self, register: Register, kept: ShapeLike) -> Signal:
        """Return only as much of a register as fits the shape `kept`."""
        return self._add(register.name, register.address, kept)

    def element(self, array: Array, index: int | Value) -> Signal:
        """Return one register of an array. `index` may be a signal, such as a stage's number."""
        return self._add(array.name, index | array.address, shape_of(array))

    def extent(self, channel: MemoryChannel, bits: int) -> list[Signal]:
        """Return the low `bits` of a channel's address and of its length."""
        return [self._add(f"{channel.name}_{name}", channel.word_of(name), bits) for name in channel.fields]

    def frame_size(self, line_width: int) -> tuple[Signal, Signal]:
        """Return the width, in as few bits as hold `line_width`, and the height."""
        return self.low_bits(FrameRegisters.width, range(line_width + 1)), self[FrameRegisters.height]

    def table(self, table: Table, name: str | None = None) -> memory.ReadPort:
        """Return a table's read port, which must not be used while the table is being loaded.

        A second copy of a table in one module needs a `name`.
        """
        self._m.submodules[name or table.name] = ram = memory.Memory(
            shape=shape_of(table), depth=table.size, init=[], attrs={"no_rw_check": 1}
        )
        port, index_bits = ram.write_port(), ceil_log2(table.size)
        write = self._bus.payload
        self._m.d.comb += [
            port.addr.eq(write.address),
            Cat(port.data).eq(write.value),
            port.en.eq(self._bus.valid & (write.address[index_bits:] == table.address >> index_bits)),
        ]
        return ram.read_port()

    def written(self, register: Register) -> Value:
        """Return a pulse that is high on the clock of a write to `register`."""
        return self._selects(register.address)

    def _selects(self, address: int | Value) -> Value:
        return self._bus.valid & (self._bus.payload.address == address)

    def _add(self, name: str, address: int | Value, kept: ShapeLike) -> Signal:
        register = Signal(kept, name=name, reset_less=True)
        bits = Value.cast(register)
        for word, low in enumerate(range(0, len(bits), WORD_BITS)):
            with self._m.If(self._selects(address + word if word else address)):
                self._m.d.sync += bits[low : low + WORD_BITS].eq(self._bus.payload.value)
        return register
