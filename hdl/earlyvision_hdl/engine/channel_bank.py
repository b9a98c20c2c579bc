"""All of an engine's DMA channels in one small block, for a direct port."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..lib.one_hot import lowest, select
from ..spec.job import WORD_BITS
from ..spec.registers import MemoryChannel, WriteChannel
from ..store.port import BurstPort, PortParams
from .base import RegisterBus


class _Turn:
    """The channels take turns. A turn has three steps, of which the last overlaps the next turn's first.

    In the first step a channel is chosen, in the second its length counts down, and in the third its address
    counts up. Its first turn only leaves its counters `loaded`, and each later one moves a word. Each of
    these signals has a bit for each channel, and all hold while `advance` is low.
    """

    def __init__(self, channels: int) -> None:
        self.choosing = Signal(channels)
        self.counting = Signal(channels)
        self.addressing = Signal(channels)
        self.loaded = Signal(channels)
        self.advance = Signal()


class ChannelBank(wiring.Component):
    """On a pulse of `start`, each of `channels` moves the extent that was last written to its registers.

    `words[n]` is the stream that channel n gives or takes. A channel that is stalled holds up no other, and
    of those that are not, the first in the list goes first. Between them they move a word every other clock
    at most. `busy` is high from the clock after `start` until the last word has moved. Only while it is low
    may `start` come again, or a register be written.

    A reader holds one word. A writer holds none, so its source must not wait for `ready`.

    The channels' registers lie in a RAM, and share one adder. Each has a low word, which holds its value, and
    a high word, which so small a memory does not need. That serves as the register's counter.
    """

    registers: stream.Interface
    start: Signal
    memory: wiring.PureInterface
    busy: Signal

    def __init__(self, port: PortParams, channels: Sequence[MemoryChannel]) -> None:
        if not port.direct:
            raise ValueError("a bank of channels needs a direct port")
        self._port, self._channels = port, channels
        self._writers = sum(isinstance(entry, WriteChannel) << n for n, entry in enumerate(channels))
        words = {
            f"{entry.name}_words": (In if self._writers >> n & 1 else Out)(stream.Signature(WORD_BITS))
            for n, entry in enumerate(channels)
        }
        super().__init__(
            {
                "registers": In(RegisterBus),
                "start": In(1),
                **words,
                "memory": Out(BurstPort(port)),
                "busy": Out(1),
            }
        )
        self.words: list[stream.Interface] = [getattr(self, name) for name in words]

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        command = self.memory.command
        turn = _Turn(len(self._channels))
        unfinished = Signal.like(turn.loaded)
        wanting = Signal.like(turn.loaded)  # it has a word to write, or room for one to be read
        receiving = Signal.like(turn.loaded)
        address, exhausted = self._add_counters(m, turn)

        m.d.comb += turn.advance.eq(command.ready | ~command.valid)
        with m.If(~turn.counting.any()):
            m.d.comb += turn.choosing.eq(lowest(unfinished & ~turn.addressing & (wanting | ~turn.loaded)))
        with m.If(turn.advance):
            m.d.sync += [
                turn.counting.eq(turn.choosing),
                turn.addressing.eq(turn.counting),
                turn.loaded.eq(turn.loaded | turn.counting),
                command.valid.eq((turn.counting & turn.loaded).any()),
                unfinished.eq(unfinished & ~Mux(exhausted, turn.counting, 0)),
            ]
        with m.If(self.start):
            m.d.sync += [unfinished.eq(-1), turn.loaded.eq(0)]

        moving = Mux(command.valid & command.ready, turn.addressing, 0)
        m.d.sync += receiving.eq(moving & ~self._writers)
        offered, holding = [], []
        for n, words in enumerate(self.words):
            if self._writers >> n & 1:
                m.d.comb += [wanting[n].eq(words.valid), words.ready.eq(moving[n])]
                offered.append((turn.addressing[n], words.payload))
            else:
                m.d.comb += wanting[n].eq(~receiving[n] & (words.ready | ~words.valid))
                self._add_buffer(m, words, receiving[n])
                holding.append(words.valid)

        m.d.comb += [
            command.payload.address.eq(address),
            command.payload.write.eq((turn.addressing & self._writers).any()),
            self.memory.w.payload.eq(select(offered)),
            self.busy.eq(Cat(unfinished, turn.addressing, receiving, *holding).any()),
        ]
        return m

    def _add_counters(self, m: Module, turn: _Turn) -> tuple[Value, Value]:
        """Return the address in a turn's last step, and whether its second finds the length used up."""
        addresses, lengths = (
            [entry.word_of(field) for entry in self._channels] for field in ("address", "length")
        )
        span = max(lengths) - min(addresses) + 2
        m.submodules.counters = ram = memory.Memory(
            shape=self._port.address_bits, depth=1 << ceil_log2(span), init=[], attrs={"no_rw_check": 1}
        )
        write, read = ram.write_port(), ram.read_port()

        def high_word(channel: Value, registers: Sequence[int]) -> Value:
            return select(zip(channel, [register + 1 for register in registers], strict=True))

        def current_word(channel: Value, registers: Sequence[int]) -> Value:
            low_word = select(zip(channel & ~turn.loaded, registers, strict=True))
            return low_word | high_word(channel & turn.loaded, registers)

        # A word is read in one step. In the next it is counted, and goes into its register's high word.
        down, up = turn.counting.any(), self.memory.command.valid
        counted = read.data + Cat(down | up, down.replicate(len(read.data) - 1))
        m.d.comb += [
            read.addr.eq(current_word(turn.choosing, lengths) | current_word(turn.counting, addresses)),
            read.en.eq(turn.advance),
        ]

        bus = self.registers
        with m.If(down | turn.addressing.any()):
            m.d.comb += [
                write.addr.eq(high_word(turn.counting, lengths) | high_word(turn.addressing, addresses)),
                write.data.eq(counted),
                write.en.eq(1),
            ]
        with m.Else():
            m.d.comb += [
                write.addr.eq(bus.payload.address),
                write.data.eq(bus.payload.value),
                write.en.eq(bus.valid & bus.payload.address.matches(*addresses, *lengths)),
            ]
        return read.data, ~counted[-1]

    def _add_buffer(self, m: Module, words: stream.Interface, receiving: Value) -> None:
        word = Signal(WORD_BITS, reset_less=True)
        m.d.comb += words.payload.eq(word)
        with m.If(receiving):
            m.d.sync += [word.eq(self.memory.r.payload), words.valid.eq(1)]
        with m.Elif(words.ready):
            m.d.sync += words.valid.eq(0)
