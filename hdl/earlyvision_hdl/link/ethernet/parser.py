"""Picks out the frames that are meant for the board."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...lib.pipeline import Pipeline
from ...spec.ethernet import IP_PREFIX, PORT, SUFFIX_BYTES
from ..framing import Received
from . import frames
from .checks import Checksum, add_crc_check
from .frames import at
from .ports import NUMBER_BITS
from .templates import Template, look_up

_EVENTS = ("served", "pinged", "solicited", "damaged", "refused")


class Parser(wiring.Component):
    """Takes frames whose bytes are `BYTE_CLOCKS` apart. It keeps nothing from one to the next but `sequence`.

    It gives on `o` the packet of each datagram that has the key and is newer than the last one served, which
    `sequence` numbers. That is what keeps a late duplicate from touching a later job. A clock after a frame's
    end, a pulse says what the frame was. `length` is that of its IPv6 payload, and `position` is the place of
    the byte that is due on `i`. Fragments and extension headers match nothing. Unless `paired`, nor does any
    other frame.
    """

    suffix: Signal
    key: Signal
    paired: Signal
    i: stream.Interface
    o: stream.Interface
    position: Signal
    length: Signal
    sequence: Signal
    served: Signal
    pinged: Signal
    solicited: Signal
    damaged: Signal
    refused: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "suffix": In(8 * SUFFIX_BYTES),
                "key": In(NUMBER_BITS),
                "paired": In(1),
                "i": In(Received),
                "o": Out(Received),
                "position": Out(frames.POSITION_BITS),
                "length": Out(frames.POSITION_BITS),
                "sequence": Out(NUMBER_BITS),
                **dict.fromkeys(_EVENTS, Out(1)),
            }
        )

    def _patterns(self) -> dict[str, Template]:
        mac, ip, icmp = (
            frames.own_mac(self.suffix),
            frames.own_ip(self.suffix),
            {frames.NEXT_HEADER: frames.ICMP},
        )
        return {
            "link_local": at(frames.ETHERTYPE, frames.IPV6) | at(frames.SOURCE_IP, IP_PREFIX[:2]),
            "unicast": at(frames.DESTINATION_MAC, mac) | at(frames.DESTINATION_IP, ip),
            "multicast": frames.solicited(self.suffix),
            "udp": {frames.NEXT_HEADER: frames.UDP} | at(frames.DESTINATION_PORT, PORT.to_bytes(2)),
            "keyed": at(frames.KEY, reversed(frames.big_endian(self.key))),
            "echo": icmp | at(frames.TYPE, [frames.ECHO_REQUEST, 0]),
            "solicitation": icmp
            | {frames.HOP_LIMIT: frames.ON_LINK_HOP_LIMIT}
            | at(frames.TYPE, [frames.SOLICITATION, 0])
            | at(frames.TARGET, ip),
        }

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, position = Pipeline(m, Const(1)), self.position
        byte = self.i.payload.byte
        arrived, ended = self.i.valid & ~self.i.payload.end, self.i.valid & self.i.payload.end

        # What follows from the position alone has two clocks to settle before the next byte.
        field = position[: frames.HEADER_POSITION_BITS]
        among_fields = pipe.register("among_fields", position[frames.HEADER_POSITION_BITS :] == 0)

        def is_at(name: str, *places: int) -> Value:
            return pipe.register(f"at_{name}", among_fields & pipe.register(name, field.matches(*places)))

        at_limit = pipe.register("at_limit", position.all())
        with m.If(ended):
            m.d.sync += position.eq(0)
        with m.Elif(arrived & ~at_limit):
            m.d.sync += position.eq(position + 1)

        def flag(name: str, raised: Value) -> Signal:
            """Return whether `raised` has held for any byte of this frame."""
            seen = Signal(name=name)
            m.d.sync += seen.eq(~ended & (seen | (arrived & raised)))
            return seen

        matches = {}
        for name, pattern in self._patterns().items():
            differs = is_at(name, *pattern) & (byte != look_up(pipe, f"{name}_byte", pattern, field))
            matches[name] = ~flag(f"not_{name}", differs)

        # The payload ends where its length says, before any padding and the check sequence.
        taken, in_headers = Signal.like(self.length), is_at("headers", *range(frames.PAYLOAD))
        complete = pipe.register("complete", taken == self.length)
        inside = in_headers | ~complete
        with m.If(arrived & is_at("length", frames.LENGTH, frames.LENGTH + 1)):
            m.d.sync += self.length.eq(Cat(byte, self.length))
        with m.If(arrived & inside):
            m.d.sync += taken.eq(Mux(in_headers, 0, taken + 1))
        malformed = flag(
            "malformed",
            (is_at("version", frames.VERSION) & (byte[4:] != 6))
            | (is_at("high_length", frames.LENGTH) & byte[frames.POSITION_BITS - 8 :].any()),
        )
        # A pattern holds only once all of its bytes have come.
        past_ports, past_target = (
            flag(f"past_{name}", inside & is_at(name, end - 1))
            for name, end in (("ports", frames.KEY), ("target", frames.OPTION))
        )

        m.submodules.checksum = checksum = Checksum()
        m.d.comb += [
            checksum.byte.eq(byte),
            checksum.low.eq(pipe.register("low", frames.is_low(position))),
            checksum.valid.eq(arrived & inside & pipe.register("summed", frames.is_summed(position))),
            checksum.clear.eq(pipe.register("cleared", ended)),
        ]
        sound = pipe.register("sound", checksum.total.all() & complete)

        def holds(name: str, *conditions: Value) -> Value:
            return pipe.register(name, Cat(self.paired, matches["link_local"], ~malformed, *conditions).all())

        for_port = holds("for_port", matches["unicast"], matches["udp"], past_ports)
        ping = holds("ping", matches["unicast"], matches["echo"], past_ports)
        addressed = matches["unicast"] | matches["multicast"]
        solicitation = holds("solicitation", addressed, matches["solicitation"], past_target)

        # A datagram. Its sequence number is new if it lies in the half of the circle after the last one.
        number = Signal(NUMBER_BITS, reset_less=True)
        with m.If(arrived & is_at("sequence", *range(frames.SEQUENCE, frames.PACKET))):
            m.d.sync += number.eq(Cat(number[8:], byte))
        newer = pipe.register("newer", (self.sequence - number)[NUMBER_BITS - 1])
        welcome = for_port & matches["keyed"] & newer
        opening = inside & is_at("packet", frames.PACKET) & welcome
        passing = flag("passing", opening)
        checked = add_crc_check(m, "check", byte, arrived & inside & past_ports, ended)

        intact = self.i.payload.intact & sound
        served = ended & passing & intact & checked
        m.d.sync += [
            self.o.payload.byte.eq(byte),
            self.o.payload.end.eq(self.i.payload.end),
            self.o.valid.eq((arrived & (opening | (passing & inside))) | (ended & passing)),
            self.served.eq(served),
            self.pinged.eq(ended & intact & ping),
            self.solicited.eq(ended & intact & solicitation),
            self.refused.eq(ended & intact & for_port & checked & ~passing),
            self.damaged.eq(
                ended
                & pipe.register("begun", position.any())
                & (~self.i.payload.intact | (for_port & ~(sound & checked)))
            ),
        ]
        m.d.comb += self.o.payload.intact.eq(self.served)
        with m.If(~self.paired):
            m.d.sync += self.sequence.eq(0)
        with m.Elif(self.served):
            m.d.sync += self.sequence.eq(number)
        return m
