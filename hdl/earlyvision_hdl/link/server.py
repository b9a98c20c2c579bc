"""Carries out requests, one at a time and in order."""

import struct
from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.hdl import ValueLike
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2, exact_log2

from ..sequencer import JobControl
from ..spec.job import WORD_BITS
from ..spec.packets import BLOCK_WORDS, MOST_WORDS, TOKEN_BITS, Command, Identity, MemoryState
from ..store.port import BurstPort, PortParams
from ..streams import Fifo
from .framing import Reply


def _next_of(m: Module, words: Sequence[ValueLike], words_left: Value) -> Value:
    """The first of the last `words_left` of `words`."""
    word = Signal(WORD_BITS)
    bits = ceil_log2(len(words))
    with m.Switch(words_left[:bits]):
        for index, choice in enumerate(words):
            with m.Case((len(words) - index) % (1 << bits)):
                m.d.comb += word.eq(choice)
    return word


class Server(wiring.Component):
    """Takes requests from an `Inbox`, and answers each with its own header and any words it asked for.

    A command that is unknown gets the header alone. So does a read or a write while the memory is not ready,
    which is not carried out. Addresses wrap. Nothing waits on the engine, so an abort always gets through.
    """

    i: stream.Interface
    o: stream.Interface
    job: wiring.PureInterface
    memory: wiring.PureInterface
    memory_ready: Signal
    memory_fault: Signal

    def __init__(self, identity: Identity, port: PortParams) -> None:
        self._identity = [word for (word,) in struct.iter_unpack("<H", identity.pack())]
        self._port = port
        super().__init__(
            {
                "i": In(stream.Signature(WORD_BITS)),
                "o": Out(Reply),
                "job": Out(JobControl(port)),
                "memory": Out(BurstPort(port)),
                "memory_ready": In(1),
                "memory_fault": In(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        i, job, memory = self.i, self.job, self.memory
        block_bits = min(exact_log2(BLOCK_WORDS), self._port.burst_bits)

        command = Signal(8, reset_less=True)
        words_left = Signal(range(MOST_WORDS + 1), reset_less=True)
        argument = Signal(max(self._port.address_bits, TOKEN_BITS), reset_less=True)
        token = Signal(TOKEN_BITS)
        whole_block = Signal(reset_less=True)

        memory_state = Signal(range(len(MemoryState)))
        with m.If(self.memory_fault):
            m.d.sync += memory_state.eq(MemoryState.FAULT)
        with m.Else():
            m.d.sync += memory_state.eq(Mux(self.memory_ready, MemoryState.READY, MemoryState.STARTING))
        status = [job.state | memory_state << 8, token, job.cycles[WORD_BITS:], job.cycles[:WORD_BITS]]

        # The reply register fills only when empty. That keeps up with the framer, and cuts its `ready` path.
        free = ~self.o.valid
        offered = Signal.like(self.o.payload, reset_less=True)
        reply = Reply.create(path=("reply",))
        m.d.comb += [self.o.payload.eq(offered), reply.payload.word.eq(i.payload)]
        with m.If(free):
            m.d.sync += [offered.eq(reply.payload), self.o.valid.eq(reply.valid)]
        with m.Elif(self.o.ready):
            m.d.sync += self.o.valid.eq(0)

        m.submodules.burst = burst = Fifo(WORD_BITS, BLOCK_WORDS)
        m.d.comb += [
            memory.command.payload.address.eq(argument),
            memory.command.payload.extra.eq(whole_block.replicate(block_bits)),
            memory.w.payload.eq(i.payload),
            burst.i.payload.eq(memory.r.payload),
            burst.i.valid.eq(memory.r.valid),
            job.entry.eq(argument),
        ]
        m.d.sync += [job.abort.eq(0), job.run.eq(0)]
        count_word = words_left.eq(words_left - 1)

        def header_word(target: Value | None, following: str) -> None:
            m.d.comb += [reply.valid.eq(i.valid), i.ready.eq(free)]
            if target is not None:
                m.d.sync += target.eq(i.payload)
            with m.If(i.valid & free):
                m.next = following

        def recite(words: Sequence[ValueLike]) -> None:
            m.d.comb += [reply.valid.eq(1), reply.payload.word.eq(_next_of(m, words, words_left))]
            with m.If(free):
                m.d.sync += count_word
                with m.If(words_left == 1):
                    m.next = "END"

        def word_moved() -> None:
            m.d.sync += [count_word, argument.eq(argument + 1)]
            with m.If(~whole_block | argument[:block_bits].all()):
                m.next = "PLAN"

        writing = memory.command.payload.write
        with m.FSM():
            with m.State("COMMAND"):
                header_word(Cat(command, words_left), "TAG")
            with m.State("TAG"):
                header_word(None, "ARGUMENT_LOW")
            with m.State("ARGUMENT_LOW"):
                header_word(argument[:WORD_BITS], "ARGUMENT_HIGH")
            with m.State("ARGUMENT_HIGH"):
                header_word(argument[WORD_BITS:], "DISPATCH")

            with m.State("DISPATCH"), m.Switch(command):
                with m.Case(Command.IDENTIFY):
                    m.d.sync += words_left.eq(len(self._identity))
                    m.next = "IDENTITY"
                with m.Case(Command.STATUS):
                    m.d.sync += words_left.eq(len(status))
                    m.next = "STATUS"
                with m.Case(Command.WRITE, Command.READ):
                    m.d.sync += writing.eq(command == Command.WRITE)
                    m.next = "PLAN"
                with m.Case(Command.ABORT):
                    m.d.sync += [job.abort.eq(1), token.eq(argument)]
                    m.next = "END"
                with m.Case(Command.RUN):
                    m.d.sync += job.run.eq(1)
                    m.next = "END"
                with m.Default():
                    m.next = "END"

            with m.State("IDENTITY"):
                recite(self._identity)
            with m.State("STATUS"):
                recite(status)

            with m.State("PLAN"):
                m.d.sync += whole_block.eq((argument[:block_bits] == 0) & words_left[block_bits:].any())
                with m.If(words_left == 0):
                    m.next = "END"
                with m.Elif(memory_state == MemoryState.READY):
                    m.d.sync += memory.command.valid.eq(1)
                    m.next = "ASK"
                with m.Elif(writing):
                    m.next = "SKIP"
                with m.Else():
                    m.next = "END"
            with m.State("ASK"), m.If(memory.command.ready):
                m.d.sync += memory.command.valid.eq(0)
                with m.If(writing):
                    m.next = "WRITE"
                with m.Else():
                    m.next = "READ"
            with m.State("WRITE"), m.If(memory.w.ready):
                m.d.comb += i.ready.eq(1)
                word_moved()
            with m.State("READ"):
                m.d.comb += [
                    reply.valid.eq(burst.o.valid),
                    reply.payload.word.eq(burst.o.payload),
                    burst.o.ready.eq(free),
                ]
                with m.If(burst.o.valid & free):
                    word_moved()
            with m.State("SKIP"):
                m.d.comb += i.ready.eq(1)
                m.d.sync += [count_word, argument.eq(argument + 1)]
                m.next = "PLAN"

            with m.State("END"):
                m.d.comb += [reply.valid.eq(1), reply.payload.end.eq(1)]
                with m.If(free):
                    m.next = "COMMAND"
        return m
