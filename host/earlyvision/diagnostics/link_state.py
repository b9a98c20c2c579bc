"""Which link a board is on, how fast that is, and what has gone wrong on it."""

from dataclasses import dataclass
from ipaddress import IPv6Address
from typing import Self

from earlyvision_hdl.spec.ethernet import ip_address

from ..link.connection import Connection


@dataclass(frozen=True)
class LinkState:
    """The counts run from the start of the connection. Only Ethernet has those that may be `None`."""

    link: str
    bits_per_second: int
    why_serial: str | None
    requests_resent: int
    address: str | None = None
    frames_damaged: int | None = None
    datagrams_refused: int | None = None

    @classmethod
    def of(cls, connection: Connection) -> Self:
        status, exchange = connection.ethernet_status(), connection.exchange
        common = (
            exchange.link.name,
            exchange.link.bits_per_second,
            connection.why_serial,
            exchange.requests_resent,
        )
        if status is None or connection.suffix is None:
            return cls(*common)
        return cls(*common, str(IPv6Address(ip_address(connection.suffix))), status.damaged, status.refused)

    @property
    def summary(self) -> str:
        if self.address:
            return f"Ethernet at {self.bits_per_second / 1e6:g} Mbit/s, as {self.address}"
        return f"serial at {self.bits_per_second:,} baud, because {self.why_serial}"

    @property
    def errors(self) -> str:
        resent = f"{self.requests_resent} requests sent again"
        if self.address:
            return (
                f"{resent}, {self.frames_damaged} frames damaged, {self.datagrams_refused} datagrams refused"
            )
        return resent
