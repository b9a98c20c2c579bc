"""The network stack's parts, joined."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...spec.ethernet import PhyState
from ..framing import Packet, Received
from .builder import Builder
from .datagram_queue import DatagramQueue
from .frame_cache import FrameCache
from .mac import Mac
from .parser import Parser
from .phy import Phy
from .ports import EthernetControl, PhyPins
from .rmii import Rmii


class Ethernet(wiring.Component):
    """Gives the host's requests on `o`, and sends the replies of `i` to whoever sent the latest.

    It sends nothing until it is paired. `i` never stalls for good, whatever becomes of the PHY.
    """

    control: wiring.PureInterface
    phy: wiring.PureInterface
    i: stream.Interface
    o: stream.Interface

    def __init__(self, clock_hz: int) -> None:
        self._clock_hz = clock_hz
        super().__init__(
            {"control": In(EthernetControl), "phy": Out(PhyPins), "i": In(Packet), "o": Out(Received)}
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        control = self.control
        m.submodules.phy = phy = Phy(self._clock_hz)
        m.submodules.rmii = rmii = Rmii()
        m.submodules.mac = mac = Mac()
        m.submodules.parser = parser = Parser()
        m.submodules.cache = cache = FrameCache()
        m.submodules.queue = queue = DatagramQueue()
        m.submodules.builder = builder = Builder()
        for source, sink in (
            (phy.pins, wiring.flipped(self.phy.mdio)),
            (rmii.pins, wiring.flipped(self.phy.rmii)),
            (rmii.o, mac.arriving),
            (mac.o, parser.i),
            (parser.o, wiring.flipped(self.o)),
            (wiring.flipped(self.i), queue.i),
            (queue.datagrams, builder.datagrams),
            (queue.bytes, builder.bytes),
            (cache.question, builder.question),
            (builder.cache, cache.port),
            (builder.o, mac.i),
            (mac.symbols, rmii.i),
        ):
            wiring.connect(m, source, sink)
        for part in (parser, builder):
            m.d.comb += [part.suffix.eq(control.suffix), part.paired.eq(control.paired)]
        m.d.comb += [
            parser.key.eq(control.key),
            queue.sequence.eq(parser.sequence),
            cache.write.eq(mac.o.valid & ~mac.o.payload.end),
            cache.byte.eq(mac.o.payload.byte),
            cache.position.eq(parser.position),
            cache.length.eq(parser.length),
            cache.served.eq(parser.served),
            cache.pinged.eq(parser.pinged),
            cache.solicited.eq(parser.solicited),
        ]

        state, *counts = control.status
        answering = ~phy.state.matches(PhyState.STARTING, PhyState.ABSENT)
        m.d.sync += state.eq(Mux(answering & ~rmii.clocked, PhyState.NO_CLOCK, phy.state))
        for count, event in zip(counts, (parser.damaged, parser.refused), strict=True):
            full = Signal(name=f"{event.name}_full", reset_less=True)
            m.d.sync += full.eq(count.all())
            with m.If(~control.paired):
                m.d.sync += count.eq(0)
            with m.Elif(event & ~full):
                m.d.sync += count.eq(count + 1)
        return m
