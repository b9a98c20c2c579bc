"""An image from its byte streams down to its memory's pins. A board and the virtual board share it."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from .engine.base import Engine
from .engine.sequencer import add_sequenced_engine
from .link.endpoint import Endpoint
from .link.ethernet.ports import PhyPins
from .spec.packets import Identity, JobState
from .store.arbiter import add_arbiter
from .store.base import Store


class System(wiring.Component):
    """The link's endpoint, a sequencer and an engine, which share one frame store.

    `i` takes the host's bytes and never stalls. `o` gives the replies and may be stalled for any time.
    `running` is high from a job's run to its halt. The three `memory_` flags are the store's own, and so are
    the `pins`, which exist only if the store lies off the chip. `phy` exists if the identity has Ethernet.
    `backlog` is high while a request waits its turn.
    """

    i: stream.Interface
    o: stream.Interface
    running: Signal
    memory_ready: Signal
    memory_fault: Signal
    memory_idle: Signal
    backlog: Signal
    pins: wiring.PureInterface
    phy: wiring.PureInterface

    def __init__(self, engine: Engine, identity: Identity, store: Store) -> None:
        limits, port = identity.limits, store.params
        if limits.address_bits > port.address_bits:
            raise ValueError(
                f"{limits.memory_words} words exceed the reach of {port.address_bits} address bits"
            )
        self._engine, self._identity, self._store = engine, identity, store
        self.has_pins = "pins" in store.signature.members
        self.has_phy = identity.ethernet
        super().__init__(
            {
                "i": In(stream.Signature(8)),
                "o": Out(stream.Signature(8)),
                "running": Out(1),
                "memory_ready": Out(1),
                "memory_fault": Out(1),
                "memory_idle": Out(1),
                "backlog": Out(1),
                **({"phy": Out(PhyPins)} if self.has_phy else {}),
                **({"pins": store.signature.members["pins"]} if self.has_pins else {}),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.store = store = self._store
        calibrated = "calibration" in store.signature.members
        m.submodules.endpoint = endpoint = Endpoint(self._identity, store.params, calibrated=calibrated)
        sequencer = add_sequenced_engine(m, self._engine, store.params)
        clients = [*endpoint.memory, sequencer.memory, *self._engine.memory]
        arbiter = add_arbiter(m, store.port, clients, urgent=self._identity.coded)

        wiring.connect(m, wiring.flipped(self.i), endpoint.i)
        wiring.connect(m, endpoint.o, wiring.flipped(self.o))
        wiring.connect(m, endpoint.job, sequencer.job)
        if self.has_pins:
            wiring.connect(m, store.pins, wiring.flipped(self.pins))
        if self.has_phy:
            wiring.connect(m, endpoint.phy, wiring.flipped(self.phy))
        if calibrated:
            m.d.comb += endpoint.calibration.eq(store.calibration)
        m.d.comb += [
            endpoint.memory_ready.eq(store.ready),
            endpoint.memory_fault.eq(store.fault),
            sequencer.memory_idle.eq(store.idle & arbiter.idle),
            self.backlog.eq(endpoint.backlog),
            self.memory_ready.eq(store.ready),
            self.memory_fault.eq(store.fault),
            self.memory_idle.eq(store.idle),
            self.running.eq(sequencer.job.state == JobState.RUNNING),
        ]
        return m
