"""The board's end of the link: from the host's bytes to the job's controls and the frame store."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..engine.sequencer import JobControl
from ..spec.packets import Identity
from ..store.base import CALIBRATION
from ..store.port import BurstPort, PortParams
from .codec.downloader import Downloader
from .codec.uploader import Uploader
from .ethernet.ports import PhyPins
from .ethernet.stack import Ethernet
from .framing import Deframer, Framer
from .link_switch import LinkSwitch
from .packet_fifo import PacketFifo
from .routing import Router, add_merger
from .server import Server

_WAITING_REPLY_WORDS = 32
"""Room for the short replies that come while a long one is sent, so that those hold no request up."""


class Endpoint(wiring.Component):
    """Carries out each intact request that arrives on `i` or `phy`, and sends its reply the same way.

    `i` never stalls, and `o` may be stalled for any time. The frame store says whether it is `memory_ready`
    for bursts or has a `memory_fault`. If it is `calibrated`, it also gives its `calibration` for the host.
    With a codec there are three `memory` ports. The first must keep up with the wire, which cannot wait.
    """

    i: stream.Interface
    o: stream.Interface
    job: wiring.PureInterface
    memory: list[wiring.PureInterface]
    memory_ready: Signal
    memory_fault: Signal
    backlog: Signal
    calibration: data.View
    phy: wiring.PureInterface

    def __init__(self, identity: Identity, port: PortParams, *, calibrated: bool = False) -> None:
        if identity.coded and port.direct:
            raise ValueError("the link's codec needs a frame store with bursts, not one with a direct port")
        self._identity, self._port, self._calibrated = identity, port, calibrated
        super().__init__(
            {
                "i": In(stream.Signature(8)),
                "o": Out(stream.Signature(8)),
                "job": Out(JobControl(port)),
                "memory": Out(BurstPort(port)).array(3 if identity.coded else 1),
                "memory_ready": In(1),
                "memory_fault": In(1),
                "backlog": Out(1),
                **({"calibration": In(CALIBRATION)} if calibrated else {}),
                **({"phy": Out(PhyPins)} if identity.ethernet else {}),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        identity = self._identity
        m.submodules.deframer = deframer = Deframer()
        m.submodules.fifo = fifo = PacketFifo(identity.fifo_bytes, coded=identity.coded)
        m.submodules.server = server = Server(identity, self._port, calibrated=self._calibrated)
        m.submodules.framer = framer = Framer()

        wiring.connect(m, wiring.flipped(self.i), deframer.i)
        wiring.connect(m, framer.o, wiring.flipped(self.o))
        wiring.connect(m, server.job, wiring.flipped(self.job))
        wiring.connect(m, server.memory, wiring.flipped(self.memory[-1]))
        m.d.comb += [
            server.memory_ready.eq(self.memory_ready),
            server.memory_fault.eq(self.memory_fault),
            self.backlog.eq(fifo.o.valid),
        ]
        if self._calibrated:
            m.d.comb += server.calibration.eq(self.calibration)

        if identity.coded:
            replies = self._add_codec(m, fifo.o, server)
        else:
            wiring.connect(m, fifo.o, server.i)
            replies = server.o

        if not identity.ethernet:
            wiring.connect(m, deframer.o, fifo.i)
            wiring.connect(m, replies, framer.i)
            return m

        m.submodules.ethernet = ethernet = Ethernet(identity.clock_hz)
        m.submodules.switch = switch = LinkSwitch()
        wiring.connect(m, server.ethernet, ethernet.control)
        wiring.connect(m, ethernet.phy, wiring.flipped(self.phy))
        wiring.connect(m, deframer.o, switch.from_serial)
        wiring.connect(m, ethernet.o, switch.from_ethernet)
        wiring.connect(m, switch.requests, fifo.i)
        wiring.connect(m, replies, switch.replies)
        wiring.connect(m, switch.to_serial, framer.i)
        wiring.connect(m, switch.to_ethernet, ethernet.i)
        return m

    def _add_codec(self, m: Module, requests: stream.Interface, server: Server) -> stream.Interface:
        """Share the `requests` among the server and the codec's two halves, and return all their replies."""
        m.submodules.router = router = Router()
        m.submodules.uploader = uploader = Uploader(self._port)
        m.submodules.downloader = downloader = Downloader(self._port)
        wiring.connect(m, requests, router.i)
        wiring.connect(m, router.writes, uploader.i)
        wiring.connect(m, router.reads, downloader.i)
        wiring.connect(m, router.others, server.i)

        usable = Signal()
        m.d.sync += usable.eq(self.memory_ready & ~self.memory_fault)
        halves: list[Uploader | Downloader] = [uploader, downloader]
        for half, port in zip(halves, self.memory, strict=False):
            wiring.connect(m, half.memory, wiring.flipped(port))
            m.d.comb += half.memory_ready.eq(usable)

        short = add_merger(m, "short_replies", server.o, uploader.o, depth=_WAITING_REPLY_WORDS)
        return add_merger(m, "replies", short, downloader.o)
