"""All of an image that does not depend on its board."""

from amaranth import Module, ResetInserter, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from .engine.base import Engine
from .engine.sequencer import Sequencer
from .link.framing import Deframer, Framer
from .link.packet_fifo import PacketFifo
from .link.server import Server
from .spec.packets import Identity, JobState
from .store.arbiter import Arbiter
from .store.base import CALIBRATION
from .store.port import BurstPort, PortParams


class Core(wiring.Component):
    """The link, the sequencer and an engine, sharing one frame store.

    `i` takes the host's bytes and never stalls; `o` gives the replies and may be stalled for any time.
    The memory says whether it is `memory_ready` for bursts, has a `memory_fault`, and is `memory_idle`, with
    no burst under way. `running` is high from a job's run to its halt. A `calibrated` memory also gives
    its `calibration`, for the host to read.
    """

    i: stream.Interface
    o: stream.Interface
    memory: wiring.PureInterface
    memory_ready: Signal
    memory_fault: Signal
    memory_idle: Signal
    calibration: data.View
    running: Signal

    def __init__(
        self, engine: Engine, identity: Identity, port: PortParams, *, calibrated: bool = False
    ) -> None:
        if identity.limits.address_bits > port.address_bits:
            raise ValueError(
                f"{identity.limits.memory_words} words exceed the reach of {port.address_bits} address bits"
            )
        self._engine = engine
        self._identity = identity
        self._port = port
        self._calibrated = calibrated
        super().__init__(
            {
                "i": In(stream.Signature(8)),
                "o": Out(stream.Signature(8)),
                "memory": Out(BurstPort(port)),
                "memory_ready": In(1),
                "memory_fault": In(1),
                "memory_idle": In(1),
                "running": Out(1),
                **({"calibration": In(CALIBRATION)} if calibrated else {}),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.deframer = deframer = Deframer()
        m.submodules.fifo = fifo = PacketFifo(self._identity.fifo_bytes, coded=self._identity.coded)
        m.submodules.server = server = Server(self._identity, self._port, calibrated=self._calibrated)
        m.submodules.framer = framer = Framer()
        m.submodules.sequencer = sequencer = Sequencer(self._port)
        m.submodules.engine = engine = ResetInserter(sequencer.stopping)(self._engine)

        wiring.connect(m, wiring.flipped(self.i), deframer.i)
        wiring.connect(m, deframer.o, fifo.i)
        wiring.connect(m, fifo.o, server.i)
        wiring.connect(m, server.o, framer.i)
        wiring.connect(m, framer.o, wiring.flipped(self.o))
        wiring.connect(m, server.job, sequencer.job)
        wiring.connect(m, sequencer.control, engine.control)

        clients = [server.memory, sequencer.memory, *engine.memory]
        m.submodules.arbiter = arbiter = Arbiter(self._port, len(clients))
        for client, seat in zip(clients, arbiter.clients, strict=True):
            wiring.connect(m, client, seat)
        wiring.connect(m, arbiter.memory, wiring.flipped(self.memory))

        m.d.comb += [
            server.memory_ready.eq(self.memory_ready),
            server.memory_fault.eq(self.memory_fault),
            sequencer.memory_idle.eq(self.memory_idle & arbiter.idle),
            self.running.eq(sequencer.job.state == JobState.RUNNING),
        ]
        if self._calibrated:
            m.d.comb += server.calibration.eq(self.calibration)
        return m
