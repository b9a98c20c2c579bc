"""Lets the serial line and Ethernet share one queue of requests."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from .framing import Packet, Received


class LinkSwitch(wiring.Component):
    """Passes on the requests of both links, and sends each reply by the link of the latest intact request.

    A host uses one link at a time. Should two packets overlap, the one on the serial line is lost.
    An Ethernet packet's bytes must be at least two clocks apart.
    """

    from_serial: stream.Interface
    from_ethernet: stream.Interface
    requests: stream.Interface
    replies: stream.Interface
    to_serial: stream.Interface
    to_ethernet: stream.Interface

    def __init__(self) -> None:
        super().__init__(
            {
                "from_serial": In(Received),
                "from_ethernet": In(Received),
                "requests": Out(Received),
                "replies": In(Packet),
                "to_serial": Out(Packet),
                "to_ethernet": Out(Packet),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        serial, ethernet, requests = self.from_serial, self.from_ethernet, self.requests

        # Ethernet's bytes go a clock late, which leaves a clock to end whatever the serial line has begun.
        late, late_valid = Signal.like(ethernet.payload, reset_less=True), Signal()
        receiving, begun, spoiled, networked = (
            Signal(name=name) for name in ("receiving", "begun", "spoiled", "networked")
        )
        m.d.sync += [late.eq(ethernet.payload), late_valid.eq(ethernet.valid)]
        with m.If(receiving):
            m.d.sync += [requests.payload.eq(late), requests.valid.eq(late_valid)]
            with m.If(late_valid & late.end):
                m.d.sync += [receiving.eq(0), networked.eq(networked | late.intact)]
        with m.Elif(ethernet.valid):
            m.d.sync += [requests.payload.end.eq(1), requests.payload.intact.eq(0), requests.valid.eq(1)]
            m.d.sync += receiving.eq(1)
        with m.Else():
            intact = serial.payload.intact & ~spoiled
            m.d.sync += [requests.payload.eq(serial.payload), requests.valid.eq(serial.valid)]
            m.d.sync += requests.payload.intact.eq(intact)
            with m.If(serial.valid & serial.payload.end & intact):
                m.d.sync += networked.eq(0)

        with m.If(serial.valid):
            m.d.sync += begun.eq(~serial.payload.end)
        m.d.sync += spoiled.eq(
            Mux(begun, spoiled, 0) | ((receiving | ethernet.valid) & (begun | serial.valid))
        )

        passing, by_ethernet = Signal(), Signal(reset_less=True)
        for sink, chosen in ((self.to_serial, ~by_ethernet), (self.to_ethernet, by_ethernet)):
            m.d.comb += [
                sink.payload.eq(self.replies.payload),
                sink.valid.eq(self.replies.valid & passing & chosen),
            ]
        m.d.comb += self.replies.ready.eq(
            passing & Mux(by_ethernet, self.to_ethernet.ready, self.to_serial.ready)
        )
        with m.If(~passing):
            m.d.sync += [passing.eq(self.replies.valid), by_ethernet.eq(networked)]
        with m.Elif(self.replies.valid & self.replies.ready & self.replies.payload.end):
            m.d.sync += passing.eq(0)
        return m
