"""An engine's DMA channels, as its register map declares them."""

from collections.abc import Mapping

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring

from ..spec.registers import MemoryChannel, Register, WriteChannel
from ..store.reader import Reader
from ..store.run_writer import RunWriter
from ..store.writer import Writer
from .base import Engine
from .channel_bank import ChannelBank
from .registers import Registers


class Channels:
    """Adds the channels of an engine's map, with their registers, and connects them to its memory ports.

    `channels[entry]` is the stream of words that a reader gives or a writer takes. `start` is the pulse that
    starts them all, a clock after the launch. The engine is busy until they have all finished and `working`
    is low. An engine need drive `working` only if its work can outlast its channels.

    Count on no FIFO in a channel: a writer may raise `ready` only once it has seen `valid`.

    A writer in `strided` is a `RunWriter`, with the registers of its runs and of its stride. A direct port
    has none of those, so it refuses such an engine.
    """

    def __init__(
        self,
        m: Module,
        engine: Engine,
        strided: Mapping[WriteChannel, tuple[Register, Register]] | None = None,
    ) -> None:
        if strided and engine.port.direct:
            raise ValueError("this engine writes in strides, so it needs a frame store with bursts")
        self._strided = strided or {}
        self.start, self.working = Signal(name="start"), Signal(name="working")
        self._streams: dict[MemoryChannel, stream.Interface] = {}
        busy = (self._add_bank if engine.port.direct else self._add_each)(m, engine)

        launch = engine.control.launch
        m.d.sync += [
            self.start.eq(launch),
            engine.control.busy.eq(Cat(launch, self.start, self.working, *busy).any()),
        ]

    def __getitem__(self, entry: MemoryChannel) -> stream.Interface:
        return self._streams[entry]

    def _add_each(self, m: Module, engine: Engine) -> list[Signal]:
        """Give each channel a reader or a writer of its own, and return their `busy` flags."""
        registers, busy = Registers(m, engine.control.registers), []
        for entry, port in zip(engine.register_map.channels, engine.memory, strict=True):
            channel: Reader | Writer | RunWriter
            if not isinstance(entry, WriteChannel):
                channel = Reader(engine.port)
            elif entry in self._strided:
                channel, (runs, stride) = RunWriter(engine.port), self._strided[entry]
                m.d.comb += [channel.runs.eq(registers[runs]), channel.stride.eq(registers[stride])]
            else:
                channel = Writer(engine.port)
            m.submodules[f"{entry.name}_channel"] = channel
            wiring.connect(m, channel.memory, wiring.flipped(port))
            address, length = registers.extent(entry, engine.port.address_bits)
            m.d.comb += [channel.address.eq(address), channel.length.eq(length), channel.start.eq(self.start)]
            self._streams[entry] = channel.o if isinstance(channel, Reader) else channel.i
            busy.append(channel.busy)
        return busy

    def _add_bank(self, m: Module, engine: Engine) -> list[Signal]:
        """Put all the channels in one bank, and return its `busy` flag."""
        entries = engine.register_map.channels
        m.submodules.channels = bank = ChannelBank(engine.port, entries)
        wiring.connect(m, wiring.flipped(engine.control.registers), bank.registers)
        wiring.connect(m, bank.memory, wiring.flipped(engine.memory[0]))
        m.d.comb += bank.start.eq(self.start)
        self._streams.update(zip(entries, bank.words, strict=True))
        return [bank.busy]
