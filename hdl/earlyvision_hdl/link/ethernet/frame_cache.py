"""Keeps the frames that the board has to answer, so that its replies can copy from them."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ...lib.pipeline import Pipeline
from ...spec.ethernet import MAX_ECHO_FRAME_BYTES
from . import frames
from .frames import Kind

_BANKS = 4
OFFSET_BITS = exact_log2(MAX_ECHO_FRAME_BYTES)

QUESTION = data.StructLayout({"kind": range(len(Kind)), "length": OFFSET_BITS})
"""The kind of frame that answers a ping or a solicitation, and the length of the payload that asked."""

CachePort = wiring.Signature(
    {"open": Out(1), "of_question": Out(1), "offset": Out(OFFSET_BITS), "enable": Out(1), "byte": In(8)}
)
"""A pulse of `open` picks the host's latest frame, or that of the question. A read takes a clock."""


class FrameCache(wiring.Component):
    """Stores the start of every frame, in a bank that nothing else is using.

    One bank holds the latest frame that was `served`, one the frame of the `question` on offer, and one the
    frame that is open for reading. A question that comes while another is on offer is dropped.
    """

    write: Signal
    byte: Signal
    position: Signal
    length: Signal
    served: Signal
    pinged: Signal
    solicited: Signal
    question: stream.Interface
    port: wiring.PureInterface

    def __init__(self) -> None:
        super().__init__(
            {
                "byte": In(8),
                **dict.fromkeys(["position", "length"], In(frames.POSITION_BITS)),
                **dict.fromkeys(["write", "served", "pinged", "solicited"], In(1)),
                "question": Out(stream.Signature(QUESTION)),
                "port": In(CachePort),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.ram = ram = memory.Memory(
            shape=8, depth=_BANKS << OFFSET_BITS, init=[], attrs={"no_rw_check": 1}
        )
        write, read, pipe = ram.write_port(), ram.read_port(), Pipeline(m, Const(1))
        hosts, questions, opened, filling = (
            Signal(range(_BANKS), name=f"{name}_bank") for name in ("hosts", "questions", "opened", "filling")
        )

        free = Const(_BANKS - 1)
        for bank in range(_BANKS - 1):
            free = Mux((hosts != bank) & (questions != bank) & (opened != bank), bank, free)
        with m.If(self.write & (self.position == 0)):
            m.d.sync += filling.eq(free)
        m.d.comb += [
            write.addr.eq(Cat(pipe.register("offset", self.position[:OFFSET_BITS]), filling)),
            write.data.eq(pipe.register("byte", self.byte)),
            write.en.eq(pipe.register("write", self.write & (self.position[OFFSET_BITS:] == 0))),
            read.addr.eq(Cat(self.port.offset, opened)),
            read.en.eq(self.port.enable),
            self.port.byte.eq(read.data),
        ]

        with m.If(self.served):
            m.d.sync += hosts.eq(filling)
        with m.If(self.port.open):
            m.d.sync += opened.eq(Mux(self.port.of_question, questions, hosts))

        question, fits = (
            self.question,
            pipe.register("fits", self.length < MAX_ECHO_FRAME_BYTES - frames.PAYLOAD),
        )
        with m.If(question.valid):
            m.d.sync += question.valid.eq(~question.ready)
        with m.Elif(self.solicited | (self.pinged & fits)):
            m.d.sync += [
                question.payload.kind.eq(Mux(self.pinged, Kind.ECHO, Kind.ADVERTISEMENT)),
                question.payload.length.eq(self.length),
                question.valid.eq(1),
                questions.eq(filling),
            ]
        return m
