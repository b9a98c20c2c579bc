"""Builds the board's frames: datagrams, echoes and neighbour advertisements."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...lib.fixed import lookup
from ...lib.pipeline import Pipeline
from ...lib.streams import SkidBuffer
from ...spec.ethernet import PORT, SUFFIX_BYTES
from . import frames
from .checks import Checksum
from .datagram_queue import DATAGRAM
from .frame_cache import QUESTION, CachePort
from .frames import Kind, at, big_endian
from .ports import BYTE_OR_END, Bytes
from .templates import Template, look_up

_SOLICITED_AND_OVERRIDE = 0x60
_TARGET_MAC_OPTION = (2, 1)
_ADVERTISEMENT_BYTES = frames.OPTION + len(_TARGET_MAC_OPTION) + frames.MAC_BYTES - frames.PAYLOAD

_MIRRORED = {
    **at(frames.DESTINATION_MAC, range(frames.SOURCE_MAC, frames.SOURCE_MAC + frames.MAC_BYTES)),
    **at(frames.DESTINATION_IP, range(frames.SOURCE_IP, frames.SOURCE_IP + frames.IP_BYTES)),
}
_MIRRORED_PORT = at(frames.DESTINATION_PORT, [frames.SOURCE_PORT, frames.SOURCE_PORT + 1])
"""By position in a reply, the position in the request that it copies."""


class Builder(wiring.Component):
    """Sends a frame for each `question` and for each of the `datagrams`, whose `bytes` are all waiting.

    The checksum comes before what it covers, so each frame is first built and summed without being sent.
    That rehearsal leaves out a datagram's bytes, and takes their total in the checksum's place. A frame
    leaves at up to a byte a clock. Unless `paired`, it is dropped.
    """

    suffix: Signal
    paired: Signal
    question: stream.Interface
    datagrams: stream.Interface
    bytes: stream.Interface
    cache: wiring.PureInterface
    o: stream.Interface

    def __init__(self) -> None:
        super().__init__(
            {
                "suffix": In(8 * SUFFIX_BYTES),
                "paired": In(1),
                "question": In(stream.Signature(QUESTION)),
                "datagrams": In(stream.Signature(DATAGRAM)),
                "bytes": In(stream.Signature(8)),
                "cache": Out(CachePort),
                "o": Out(Bytes),
            }
        )

    def _templates(self, length: Value, checksum: Value) -> dict[Kind, Template]:
        mac, ip = frames.own_mac(self.suffix), frames.own_ip(self.suffix)
        size = big_endian(Cat(length, Const(0, 16 - len(length))))
        ipv6 = at(frames.SOURCE_MAC, [*mac, *frames.IPV6, 6 << 4]) | at(frames.LENGTH, size)
        ipv6 |= at(frames.HOP_LIMIT, [frames.ON_LINK_HOP_LIMIT, *ip])
        icmp = ipv6 | {frames.NEXT_HEADER: frames.ICMP} | at(frames.ICMP_CHECKSUM, big_endian(checksum))
        return {
            Kind.DATAGRAM: ipv6
            | {frames.NEXT_HEADER: frames.UDP}
            | at(frames.SOURCE_PORT, PORT.to_bytes(2))
            | at(frames.UDP_LENGTH, [*size, *big_endian(checksum)]),
            Kind.ECHO: icmp | {frames.TYPE: frames.ECHO_REPLY},
            Kind.ADVERTISEMENT: icmp
            | {frames.TYPE: frames.ADVERTISEMENT, frames.FLAGS: _SOLICITED_AND_OVERRIDE}
            | at(frames.TARGET, [*ip, *_TARGET_MAC_OPTION, *mac]),
        }

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.buffer = buffer = SkidBuffer(BYTE_OR_END)
        m.submodules.checksum = summer = Checksum()
        wiring.connect(m, buffer.o, wiring.flipped(self.o))
        pipe = Pipeline(m, buffer.i.ready)

        kind, muted = Signal(range(len(Kind)), reset_less=True), Signal(reset_less=True)
        length, checksum = Signal(frames.POSITION_BITS, reset_less=True), Signal(16, reset_less=True)
        position, last = Signal.like(length), Signal.like(length)
        building, rehearsing, ending = Signal(), Signal(), Signal()

        # Each byte is a template's, or a copy from the cache, or the next of a datagram's.
        field = position[: frames.HEADER_POSITION_BITS]
        templates = self._templates(length, checksum)
        merged = {
            each << len(field) | place: byte for each in Kind for place, byte in templates[each].items()
        }
        late_field, late_position = pipe.register("field", field), pipe.register("late_position", position)
        made = look_up(pipe, "made", merged, Cat(late_field, kind))
        echoing = pipe.register("echoing", (kind == Kind.ECHO) & (position >= frames.FLAGS))
        carrying = pipe.delay("carrying", (kind == Kind.DATAGRAM) & (position >= frames.KEY), 3)
        mirroring = field.matches(*_MIRRORED) | ((kind == Kind.DATAGRAM) & field.matches(*_MIRRORED_PORT))
        copying = pipe.delay("copying", pipe.register("mirroring", mirroring) | echoing, 2)
        sources = _MIRRORED | _MIRRORED_PORT
        source = pipe.register("source", lookup((sources.get(n, 0) for n in range(frames.KEY)), field))
        m.d.comb += [
            self.cache.offset.eq(Mux(echoing, late_position, source)),
            self.cache.enable.eq(pipe.advance),
        ]
        byte = Mux(carrying, self.bytes.payload, Mux(copying, pipe.register("copied", self.cache.byte), made))

        built, ended = pipe.valid("built", building, 3), pipe.valid("ended", ending, 3)
        m.d.comb += [
            self.bytes.ready.eq(pipe.advance & built & carrying),
            buffer.i.payload.byte.eq(byte),
            buffer.i.payload.end.eq(ended),
            buffer.i.valid.eq((built | ended) & ~rehearsing & ~muted),
        ]
        summed = pipe.delay("summed", frames.is_summed(late_position), 2)
        m.d.sync += [
            summer.byte.eq(byte),
            summer.low.eq(pipe.delay("low", frames.is_low(late_position), 2)),
            summer.valid.eq(pipe.advance & built & summed),
        ]

        pipe.load(ending, building & (position == last))
        with m.If(pipe.advance & building):
            m.d.sync += [position.eq(position + 1), building.eq(position != last)]

        settling = Signal(Checksum.latency)
        m.d.sync += settling.eq(Cat(pipe.advance & ended, settling))
        with m.FSM():
            with m.State("IDLE"):
                asked, question = self.question.valid, self.question.payload
                m.d.comb += [self.cache.open.eq(1), self.cache.of_question.eq(asked), summer.clear.eq(1)]
                m.d.comb += [self.question.ready.eq(1), self.datagrams.ready.eq(~asked)]
                answer_bytes = Mux(question.kind == Kind.ECHO, question.length, _ADVERTISEMENT_BYTES)
                m.d.sync += [
                    kind.eq(Mux(asked, question.kind, Kind.DATAGRAM)),
                    length.eq(Mux(asked, answer_bytes, self.datagrams.payload.length)),
                    checksum.eq(Mux(asked, 0, self.datagrams.payload.total)),
                    rehearsing.eq(1),
                    muted.eq(~self.paired),
                ]
                with m.If(asked | self.datagrams.valid):
                    m.next = "START"
            with m.State("START"):
                short = rehearsing & (kind == Kind.DATAGRAM)
                m.d.sync += [
                    last.eq(Mux(short, frames.KEY - 1, length + (frames.PAYLOAD - 1))),
                    position.eq(0),
                    building.eq(1),
                ]
                m.next = "BUILD"
            with m.State("BUILD"), m.If(settling[-1]):
                with m.If(rehearsing):
                    # UDP forbids a checksum of 0, and all ones is its equal.
                    m.d.sync += [checksum.eq(Mux(summer.total.all(), -1, ~summer.total)), rehearsing.eq(0)]
                    m.next = "START"
                with m.Else():
                    m.next = "IDLE"
        return m
