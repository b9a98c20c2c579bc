"""The ports that every memory offers to the rest of the design."""

from amaranth import Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..spec.calibration import SETTINGS
from ..spec.job import WORD_BITS
from .port import BurstPort, PortParams

CALIBRATION = data.StructLayout(
    {"setting": range(SETTINGS), "window": range(SETTINGS), "dead_mask": WORD_BITS}
)
"""A `spec.calibration.Calibration`, which a memory off the chip gives on a port named `calibration`."""


class Store(wiring.Component):
    """A memory behind a burst port.

    A burst's first word moves on a later clock than its command, unless the port is direct. A direct store
    accepts a command on every clock.

    After a reset, either `ready` or `fault` rises and stays high. A faulty memory still serves its port,
    with wrong words. `idle` says that no command is on offer and that every burst has been carried out.
    """

    port: wiring.PureInterface
    ready: Signal
    fault: Signal
    idle: Signal

    def __init__(self, params: PortParams, **members: wiring.Member) -> None:
        self.params = params
        super().__init__(
            {"port": In(BurstPort(params)), "ready": Out(1), "fault": Out(1), "idle": Out(1), **members}
        )
