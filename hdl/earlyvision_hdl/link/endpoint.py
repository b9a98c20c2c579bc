"""The board's end of the link: from the host's bytes to the job's controls and the frame store."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..engine.sequencer import JobControl
from ..spec.packets import Identity
from ..store.base import CALIBRATION
from ..store.port import BurstPort, PortParams
from .framing import Deframer, Framer
from .packet_fifo import PacketFifo
from .server import Server


class Endpoint(wiring.Component):
    """Carries out each intact request that arrives on `i`, and sends its reply on `o`.

        i → Deframer → PacketFifo → Server → Framer → o

    `i` never stalls, and `o` may be stalled for any time. The frame store says whether it is `memory_ready`
    for bursts or has a `memory_fault`. If it is `calibrated`, it also gives its `calibration` for the host.
    """

    i: stream.Interface
    o: stream.Interface
    job: wiring.PureInterface
    memory: wiring.PureInterface
    memory_ready: Signal
    memory_fault: Signal
    calibration: data.View

    def __init__(self, identity: Identity, port: PortParams, *, calibrated: bool = False) -> None:
        self._identity, self._port, self._calibrated = identity, port, calibrated
        super().__init__(
            {
                "i": In(stream.Signature(8)),
                "o": Out(stream.Signature(8)),
                "job": Out(JobControl(port)),
                "memory": Out(BurstPort(port)),
                "memory_ready": In(1),
                "memory_fault": In(1),
                **({"calibration": In(CALIBRATION)} if calibrated else {}),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.deframer = deframer = Deframer()
        m.submodules.fifo = fifo = PacketFifo(self._identity.fifo_bytes, coded=self._identity.coded)
        m.submodules.server = server = Server(self._identity, self._port, calibrated=self._calibrated)
        m.submodules.framer = framer = Framer()

        wiring.connect(m, wiring.flipped(self.i), deframer.i)
        wiring.connect(m, deframer.o, fifo.i)
        wiring.connect(m, fifo.o, server.i)
        wiring.connect(m, server.o, framer.i)
        wiring.connect(m, framer.o, wiring.flipped(self.o))
        wiring.connect(m, server.job, wiring.flipped(self.job))
        wiring.connect(m, server.memory, wiring.flipped(self.memory))
        m.d.comb += [server.memory_ready.eq(self.memory_ready), server.memory_fault.eq(self.memory_fault)]
        if self._calibrated:
            m.d.comb += server.calibration.eq(self.calibration)
        return m
