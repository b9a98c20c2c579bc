"""Gives a board an address and a key over its serial line, and finds it on the network."""

import secrets
import time
from collections.abc import Callable

from earlyvision_hdl.spec.errors import DeviceError
from earlyvision_hdl.spec.ethernet import SUFFIX_BYTES, EthernetStatus, PhyState
from earlyvision_hdl.spec.packets import Command, Identity, Request

from .ethernet import EthernetLink, Routes
from .exchange import Exchange, LinkError

_NEGOTIATION_SECONDS, _POLL_SECONDS = 4.0, 0.05

_FAULTS = {
    PhyState.STARTING: "the module has not finished negotiating with the other end",
    PhyState.ABSENT: "no Ethernet module answers",
    PhyState.NO_CLOCK: "the module's 50 MHz clock does not reach the board",
    PhyState.NO_CABLE: "the module has no cable, or nothing at its other end",
    PhyState.WRONG_MODE: "the other end of the cable does not negotiate 100 Mbit/s in full duplex",
}


class NoEthernetError(DeviceError):
    """Says why, in a clause. It is `expected` if there is no module, and so nothing to mend."""

    def __init__(self, reason: str, *, expected: bool = False) -> None:
        super().__init__(reason)
        self.expected = expected


def pair(serial: Exchange, identity: Identity, routes: Routes) -> tuple[EthernetLink, int]:
    """Return the link to the board behind `serial`, and the suffix of its addresses."""
    if not identity.ethernet:
        raise NoEthernetError(f"this image for the {identity.board} has no Ethernet", expected=True)
    if (state := _settled_state(lambda: serial.ask(Request(Command.ETHERNET)))) != PhyState.UP:
        raise NoEthernetError(_FAULTS[state], expected=state == PhyState.ABSENT)

    suffix, key = (secrets.randbits(8 * SUFFIX_BYTES) for _ in range(2))
    link = EthernetLink(routes(suffix), key, identity.clock_hz)
    if not link.sockets:
        raise NoEthernetError("none of this computer's network interfaces has IPv6 on")
    try:
        serial.ask(Request(Command.ADDRESS, suffix))
        serial.ask(Request(Command.PAIR, key))
        try:
            Exchange(link, serial.name, serial.patience).ask(Request(Command.IDENTIFY))
        except LinkError:
            unpair(serial)
            raise NoEthernetError(
                "the board's cable is live, but no reply reaches this computer: "
                "both must be on one switch or cable, with IPv6 on and no firewall between them"
            ) from None
    except BaseException:
        link.close()
        raise
    return link, suffix


def unpair(serial: Exchange) -> None:
    """Silence the board, so that no datagram which is still on its way can reach a later job."""
    serial.ask(Request(Command.ADDRESS))


def _settled_state(ask: Callable[[], bytes]) -> PhyState:
    deadline = time.monotonic() + _NEGOTIATION_SECONDS
    while (state := EthernetStatus.unpack(ask()).phy) == PhyState.STARTING and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return state
