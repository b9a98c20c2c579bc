"""An image from its byte streams down to its memory's pins. A board and the virtual board share it."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from earlyvision_hdl.core import Core
from earlyvision_hdl.engine.base import Engine
from earlyvision_hdl.spec.packets import Identity
from earlyvision_hdl.store.base import Store


class System(wiring.Component):
    """A core on its frame store. `pins` are the store's, where that lies off the chip."""

    i: stream.Interface
    o: stream.Interface
    running: Signal
    memory_ready: Signal
    memory_fault: Signal
    memory_idle: Signal
    pins: wiring.PureInterface

    def __init__(self, engine: Engine, identity: Identity, store: Store) -> None:
        self._calibrated = "calibration" in store.signature.members
        self._core = Core(engine, identity, store.params, calibrated=self._calibrated)
        self._store = store
        self.has_pins = "pins" in store.signature.members
        super().__init__(
            {
                "i": In(stream.Signature(8)),
                "o": Out(stream.Signature(8)),
                "running": Out(1),
                "memory_ready": Out(1),
                "memory_fault": Out(1),
                "memory_idle": Out(1),
                **({"pins": store.signature.members["pins"]} if self.has_pins else {}),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        m.submodules.store = store = self._store
        wiring.connect(m, wiring.flipped(self.i), core.i)
        wiring.connect(m, core.o, wiring.flipped(self.o))
        wiring.connect(m, core.memory, store.port)
        if self.has_pins:
            wiring.connect(m, store.pins, wiring.flipped(self.pins))
        if self._calibrated:
            m.d.comb += core.calibration.eq(store.calibration)
        m.d.comb += [
            core.memory_ready.eq(store.ready),
            core.memory_fault.eq(store.fault),
            core.memory_idle.eq(store.idle),
            self.memory_ready.eq(store.ready),
            self.memory_fault.eq(store.fault),
            self.memory_idle.eq(store.idle),
            self.running.eq(core.running),
        ]
        return m
