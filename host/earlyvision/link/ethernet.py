"""Ethernet as a link: UDP datagrams to a board's link-local IPv6 address."""

import math
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from select import select
from typing import Any

from earlyvision_hdl.spec import ethernet
from earlyvision_hdl.spec.ethernet import MAX_DATAGRAM_BYTES, OVERHEAD_BYTES
from earlyvision_hdl.spec.packets import MAX_PACKET_BYTES, TAG_BITS

Routes = Callable[[int], Iterable[tuple[socket.AddressFamily, Any]]]
"""From the suffix of a board's address, the socket addresses at which it may be."""

_LAP = 1 << 32
_STALE = 1 << TAG_BITS - 1
"""A reply that was sent so many requests ago is dropped, since its tag may be in use again."""
_BUFFER_BYTES = 1 << 20
_READ_WINDOW_BYTES = 1 << 17
_CLOCKS_A_WORD = 3
"""What a written word may take while the engine has every other burst of the memory."""
_GATHERED, _LONGEST_NAP = 6, 0.5
"""While long replies stream in, so many are left to gather. Waking for each would double the CPU's work."""


def link_local_routes(suffix: int) -> list[tuple[socket.AddressFamily, Any]]:
    """A link-local address does not say which interface it is on, so it may be on any."""
    address = socket.inet_ntop(socket.AF_INET6, ethernet.ip_address(suffix))
    return [(socket.AF_INET6, (address, ethernet.PORT, 0, index)) for index, _ in socket.if_nameindex()]


class EthernetLink:
    """Sends on all of `routes` that can be opened, until a reply shows which one leads to the board."""

    name = "ethernet"
    bits_per_second = ethernet.BITS_PER_SECOND
    write_window = 1 << 15
    """Every other request queues behind this, for up to 3 ms."""
    words_a_read = 1 << 14
    exclusive = True

    def __init__(self, routes: Iterable[tuple[socket.AddressFamily, Any]], key: int, clock_hz: int) -> None:
        self.sockets = [opened for route in routes if (opened := _connect(*route))]
        # A system may count a datagram at twice its length, and a code may be longer than was expected.
        granted = (each.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) // 4 for each in self.sockets)
        self.read_window = min([_READ_WINDOW_BYTES, *granted])
        self.bytes_a_word = _CLOCKS_A_WORD * self.bits_per_second / 8 / clock_hz
        self.received = 0
        self.board_clocks: int | None = None
        self._key = key
        self._sequence = self._served = self._stamp = 0
        self._nap, self._streamed = self.seconds(_GATHERED * MAX_DATAGRAM_BYTES), -math.inf

    def send(self, packet: bytes) -> int:
        self._sequence += 1
        datagram = ethernet.wrap(self._key, self._sequence % _LAP, packet)
        for each in self.sockets:
            try:  # noqa: SIM105  # `suppress` would cost a tenth of the send
                each.send(datagram)
            except OSError:  # a full queue or a lost carrier is a loss like any other
                pass
        return len(packet) + OVERHEAD_BYTES

    def receive(self, timeout: float) -> list[bytes]:
        if (nap := self._streamed + self._nap - time.monotonic()) > 0:
            time.sleep(nap)
        packets, before = [], self.received
        for ready in select(self.sockets, [], [], timeout)[0]:
            with suppress(OSError):
                while True:
                    if (packet := self._accept(ready.recv(MAX_DATAGRAM_BYTES))) is not None:
                        packets.append(packet)
            if packets and len(self.sockets) > 1:
                self.sockets.remove(ready)
                self.close()
                self.sockets = [ready]
                break
        if (long_replies := (self.received - before) / MAX_PACKET_BYTES) > 0.5:
            self._pace(long_replies)
        return packets

    def wire_bytes(self, packet: bytes) -> int:
        return len(packet) + OVERHEAD_BYTES

    def seconds(self, wire_bytes: int) -> float:
        return 8 * wire_bytes / self.bits_per_second

    def close(self) -> None:
        for each in self.sockets:
            each.close()

    def _accept(self, datagram: bytes) -> bytes | None:
        self.received += len(datagram)
        if (unwrapped := ethernet.unwrap(datagram)) is None:
            return None
        number, stamp, packet = unwrapped
        if (age := (self._sequence - number) % _LAP) >= _STALE:
            return None
        served, elapsed = self._sequence - age, (stamp - self._stamp) % _LAP
        if served > self._served or (served == self._served and elapsed < _LAP // 2):  # it was not overtaken
            self._served, self._stamp, self.board_clocks = served, stamp, (self.board_clocks or 0) + elapsed
        return packet

    def _pace(self, long_replies: float) -> None:
        """Move the nap towards the time in which `_GATHERED` long replies come. A pause only doubles it."""
        now = time.monotonic()
        self._nap = min(2 * self._nap, _LONGEST_NAP, (now - self._streamed) * _GATHERED / long_replies)
        self._streamed = now


def _connect(family: socket.AddressFamily, address: Any) -> socket.socket | None:
    """Return `None` if the system lacks the family, or has no such route."""
    opened = None
    try:
        opened = socket.socket(family, socket.SOCK_DGRAM)
        opened.connect(address)
    except OSError:
        if opened:
            opened.close()
        return None
    opened.setblocking(False)
    with suppress(OSError):  # macOS refuses a size past its limit, where others grant what they can
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
    return opened
