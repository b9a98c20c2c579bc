"""Reaches a board over its serial line, and moves to Ethernet if it can."""

import logging
import time
from contextlib import suppress

from earlyvision_hdl.spec.errors import DeviceError
from earlyvision_hdl.spec.ethernet import EthernetStatus
from earlyvision_hdl.spec.packets import PROTOCOL_VERSION, Command, Identity, Request
from earlyvision_hdl.spec.transport import Transport

from .ethernet import EthernetLink, Routes, link_local_routes
from .exchange import Clock, Exchange, LinkError
from .links import Link, SerialLink
from .pairing import NoEthernetError, pair, unpair

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 2.5
"""How long a board may be silent, beyond the time that the bytes take on the line."""


class Connection:
    """Asks the board on `transport` for its identity. Its `exchange` then uses the best link that it has.

    Every failure is a `DeviceError` that calls the board `name`, and comes in bounded time.
    """

    def __init__(
        self,
        transport: Transport,
        name: str,
        *,
        baud: int,
        patience: float = PATIENCE_SECONDS,
        clock: Clock = time,
    ) -> None:
        line = SerialLink(transport, baud)
        self.name = name
        self.exchange = Exchange(line, name, patience, clock)
        self.why_serial: str | None = "it was asked for"
        """A clause, or `None` while Ethernet is in use."""
        self.suffix: int | None = None
        """The end of the board's addresses, while Ethernet is in use."""
        self._serial = Exchange(line, name, patience, clock)
        self._ethernet: EthernetLink | None = None

        identity = self.exchange.ask(Request(Command.IDENTIFY))
        if (version := Identity.version(identity)) != PROTOCOL_VERSION:
            raise DeviceError(
                f"{name} speaks protocol version {version}, not {PROTOCOL_VERSION}: "
                f"load this version's image with `earlyvision flash {Identity.names(identity)}`"
            )
        self.identity = Identity.unpack(identity)
        self.exchange.plain.fifo_bytes = self.identity.fifo_bytes
        if self.identity.ethernet:
            unpair(self.exchange)

    def use_ethernet(self, routes: Routes = link_local_routes, *, required: bool = False) -> None:
        """If it cannot be used and is not `required`, or if it fails later, the serial line takes over."""
        try:
            self._ethernet, self.suffix = pair(self._serial, self.identity, routes)
        except NoEthernetError as error:
            if required:
                raise DeviceError(f"{self.name} cannot use Ethernet, because {error}") from None
            self._stay_serial(str(error), logging.INFO if error.expected else logging.WARNING)
        else:
            self.exchange.link, self.exchange.fall_back, self.why_serial = (
                self._ethernet,
                self._fall_back,
                None,
            )

    def ethernet_status(self) -> EthernetStatus | None:
        """Return `None` if the image has no Ethernet."""
        payload = self.exchange.ask(Request(Command.ETHERNET))
        return EthernetStatus.unpack(payload) if payload else None

    def close(self) -> None:
        """End any sequence, and leave the board silent on the network, if it can still be told."""
        self.exchange.close()
        if self._ethernet:
            self._ethernet.close()
            self._ethernet = None
            with suppress(DeviceError):
                unpair(self._serial)

    def _fall_back(self, error: LinkError) -> Link:
        assert self._ethernet is not None
        try:
            unpair(self._serial)
        except LinkError:  # the serial line is not safe to use while a late datagram could still be served
            raise error from None
        self._ethernet.close()
        self._ethernet = self.suffix = None
        self._stay_serial("Ethernet stopped answering, or lost too much", logging.WARNING)
        return self._serial.link

    def _stay_serial(self, reason: str, level: int) -> None:
        self.why_serial = reason
        log.log(level, "Using the serial line to %s, because %s", self.name, reason)
