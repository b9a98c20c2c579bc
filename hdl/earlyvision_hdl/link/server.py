"""Carries out the requests that are not coded, one at a time and in order."""

import struct
from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.hdl import ValueLike
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..engine.sequencer import JobControl
from ..spec.job import WORD_BITS
from ..spec.packets import MAX_WORDS, TOKEN_BITS, Command, Identity, JobState, MemoryState
from ..store.base import CALIBRATION
from ..store.port import BurstPort, PortParams
from .dma import plain_dma
from .ethernet.ports import EthernetControl
from .framing import Packet


def _next_of(m: Module, words: Sequence[ValueLike], words_left: Value) -> Value:
    """Return the word of `words` that is due when `words_left` of them remain to be sent."""
    word = Signal(WORD_BITS)
    bits = ceil_log2(len(words))
    with m.Switch(words_left[:bits]):
        for index, choice in enumerate(words):
            with m.Case((len(words) - index) % (1 << bits)):
                m.d.comb += word.eq(choice)
    return word


class Server(wiring.Component):
    """Takes requests from a `PacketFifo`, and answers each with its own header and any words it asked for.

    A command that is unknown gets the header alone. So does a read or a write while the memory is not ready,
    which is not carried out. Addresses wrap. Nothing waits on the engine, so an abort always gets through.
    Only a `calibrated` server has the `calibration` port, and knows the command that reads it. Likewise, the
    `ethernet` port and its commands come with an identity that has Ethernet.
    """

    i: stream.Interface
    o: stream.Interface
    job: wiring.PureInterface
    memory: wiring.PureInterface
    memory_ready: Signal
    memory_fault: Signal
    calibration: data.View
    ethernet: wiring.PureInterface

    def __init__(self, identity: Identity, port: PortParams, *, calibrated: bool = False) -> None:
        self._calibrated = calibrated
        self._identity = [word for (word,) in struct.iter_unpack("<H", identity.pack())]
        self._port = port
        self._networked = identity.ethernet
        super().__init__(
            {
                "i": In(stream.Signature(WORD_BITS)),
                "o": Out(Packet),
                "job": Out(JobControl(port)),
                "memory": Out(BurstPort(port)),
                "memory_ready": In(1),
                "memory_fault": In(1),
                **({"calibration": In(CALIBRATION)} if calibrated else {}),
                **({"ethernet": Out(EthernetControl)} if identity.ethernet else {}),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        i, job = self.i, self.job
        m.submodules.dma = dma = plain_dma(self._port, MAX_WORDS)
        wiring.connect(m, dma.memory, wiring.flipped(self.memory))

        command = Signal(8, reset_less=True)
        count = Signal(range(MAX_WORDS + 1), reset_less=True)
        argument_bits = len(self.ethernet.key) if self._networked else TOKEN_BITS
        argument = Signal(max(self._port.address_bits, argument_bits), reset_less=True)
        token = Signal(TOKEN_BITS)

        memory_state = Signal(range(len(MemoryState)))
        with m.If(self.memory_fault):
            m.d.sync += memory_state.eq(MemoryState.FAULT)
        with m.Else():
            m.d.sync += memory_state.eq(Mux(self.memory_ready, MemoryState.READY, MemoryState.STARTING))
        status = [job.state | memory_state << 8, token, job.cycles[WORD_BITS:], job.cycles[:WORD_BITS]]

        # The reply register fills only when empty. That keeps up with the framer, and cuts its `ready` path.
        free = ~self.o.valid
        offered = Signal.like(self.o.payload, reset_less=True)
        reply = Packet.create(path=("reply",))
        m.d.comb += [self.o.payload.eq(offered), reply.payload.word.eq(i.payload)]
        with m.If(free):
            m.d.sync += [offered.eq(reply.payload), self.o.valid.eq(reply.valid)]
        with m.Elif(self.o.ready):
            m.d.sync += self.o.valid.eq(0)

        m.d.comb += [
            dma.address.eq(argument),
            dma.count.eq(count),
            dma.memory_ready.eq(memory_state == MemoryState.READY),
            dma.i.payload.word.eq(i.payload),
            dma.o.ready.eq(free),
            job.entry.eq(argument),
        ]
        m.d.sync += [job.abort.eq(0), job.run.eq(0), dma.start.eq(0)]

        def header_word(target: Value | None, following: str) -> None:
            m.d.comb += [reply.valid.eq(i.valid), i.ready.eq(free)]
            if target is not None:
                m.d.sync += target.eq(i.payload)
            with m.If(i.valid & free):
                m.next = following

        words_left = count  # of a write's payload, or of a reply of fixed length
        payload_end = dma.i.payload.end

        def reply_with(words: Sequence[ValueLike]) -> None:
            m.d.comb += [reply.valid.eq(1), reply.payload.word.eq(_next_of(m, words, words_left))]
            with m.If(free):
                m.d.sync += words_left.eq(words_left - 1)
                with m.If(words_left == 1):
                    m.next = "END"

        with m.FSM():
            with m.State("COMMAND"):
                header_word(Cat(command, count), "TAG")
            with m.State("TAG"):
                header_word(None, "ARGUMENT_LOW")
            with m.State("ARGUMENT_LOW"):
                header_word(argument[:WORD_BITS], "ARGUMENT_HIGH")
            with m.State("ARGUMENT_HIGH"):
                header_word(argument[WORD_BITS:], "DISPATCH")

            with m.State("DISPATCH"):
                m.next = "END"
                with m.Switch(command):
                    with m.Case(Command.IDENTIFY):
                        m.d.sync += words_left.eq(len(self._identity))
                        m.next = "IDENTITY"
                    with m.Case(Command.STATUS):
                        m.d.sync += words_left.eq(len(status))
                        m.next = "STATUS"
                    with m.Case(Command.WRITE):
                        m.d.sync += [dma.start.eq(1), dma.write.eq(1), payload_end.eq(words_left == 0)]
                        m.next = "PAYLOAD"
                    with m.Case(Command.READ):
                        m.d.sync += [dma.start.eq(1), dma.write.eq(0)]
                        m.next = "MOVE"
                    with m.Case(Command.ABORT):
                        m.d.sync += [job.abort.eq(1), token.eq(argument)]
                    with m.Case(Command.RUN):
                        m.d.sync += job.run.eq(1)
                    with m.Case(Command.REOPEN):
                        m.d.sync += job.abort.eq(job.state == JobState.DONE)
                    if self._calibrated:
                        with m.Case(Command.CALIBRATION):
                            m.d.sync += words_left.eq(len(CALIBRATION.members))
                            m.next = "CALIBRATION"
                    if self._networked:
                        with m.Case(Command.ETHERNET):
                            m.d.sync += words_left.eq(len(self.ethernet.status))
                            m.next = "ETHERNET"
                        with m.Case(Command.ADDRESS):
                            m.next = "ADDRESS"
                        with m.Case(Command.PAIR):
                            m.next = "PAIR"

            with m.State("IDENTITY"):
                reply_with(self._identity)
            with m.State("STATUS"):
                reply_with(status)
            if self._calibrated:
                with m.State("CALIBRATION"):
                    reply_with([self.calibration[name] for name in CALIBRATION.members])
            if self._networked:
                with m.State("ETHERNET"):
                    reply_with(list(self.ethernet.status))
                with m.State("ADDRESS"):
                    m.d.sync += [self.ethernet.suffix.eq(argument), self.ethernet.paired.eq(0)]
                    m.next = "END"
                with m.State("PAIR"):
                    m.d.sync += [self.ethernet.key.eq(argument), self.ethernet.paired.eq(1)]
                    m.next = "END"
            with m.State("PAYLOAD"):
                m.d.comb += [dma.i.valid.eq(i.valid | payload_end), i.ready.eq(dma.i.ready & ~payload_end)]
                with m.If(dma.i.valid & dma.i.ready):
                    m.d.sync += [words_left.eq(words_left - 1), payload_end.eq(words_left == 1)]
                    with m.If(payload_end):
                        m.next = "MOVE"
            with m.State("MOVE"):
                m.d.comb += [reply.valid.eq(dma.o.valid), reply.payload.eq(dma.o.payload)]
                with m.If(dma.o.valid & dma.o.payload.end & free):
                    m.next = "COMMAND"
            with m.State("END"):
                m.d.comb += [reply.valid.eq(1), reply.payload.end.eq(1)]
                with m.If(free):
                    m.next = "COMMAND"
        return m
