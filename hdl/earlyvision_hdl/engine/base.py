"""The ports that every engine offers to the sequencer and to the frame store."""

from typing import ClassVar

from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..spec.job import WORD_BITS, Limits
from ..spec.registers import REGISTER_ADDRESS_BITS, RegisterMap
from ..store.port import BurstPort, PortParams

RegisterBus = stream.Signature(
    data.StructLayout({"address": REGISTER_ADDRESS_BITS, "value": WORD_BITS}), always_ready=True
)
"""The bus that carries writes to an engine's registers and tables, one word a transfer."""


class EngineControl(wiring.Signature):
    """An engine's controls, as the sequencer sees them.

    `launch` is a pulse, no earlier than the clock after the last register write. `busy` is high from the
    next clock until the frame store has taken the last word of the result. Registers hold still meanwhile.
    """

    def __init__(self) -> None:
        super().__init__({"registers": Out(RegisterBus), "launch": Out(1), "busy": In(1)})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EngineControl)


class Engine(wiring.Component):
    """One network in gateware: it reads frames from the frame store, and writes frames back."""

    register_map: ClassVar[RegisterMap]
    """The engine's registers, tables and channels. Each channel has a port in `memory`, or if the port is
    direct they all share one."""

    control: wiring.PureInterface
    memory: list[wiring.PureInterface]

    def __init__(self, limits: Limits, port: PortParams) -> None:
        self.limits, self.port = limits, port
        channels = len(self.register_map.channels)
        super().__init__(
            {
                "control": In(EngineControl()),
                "memory": Out(BurstPort(port)).array(min(channels, 1) if port.direct else channels),
            }
        )
