"""Joins a virtual board's Ethernet cable to a UDP socket on the loopback interface, with no privilege."""

import socket
import struct
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from select import select
from types import TracebackType
from typing import Any, Self

from earlyvision_hdl.spec.ethernet import HEADERS_BYTES, PORT, ip_address, mac_address

_HOST_MAC, _HOST_IP = bytes.fromhex("020000000001"), bytes.fromhex("fe80" + "00" * 13 + "01")
_HEADERS = struct.Struct(">6s6sHIHBB16s16sHHHH")
_IPV6, _VERSION, _UDP, _HOP_LIMIT, _UDP_HEADER_BYTES = 0x86DD, 6 << 28, 17, 64, 8
_BUFFER_BYTES = 1 << 20
_LOOPBACK = "127.0.0.1"
_LONG_BYTES, _GATHER_SECONDS = 512, 0.002
"""More follow a long datagram. Waking for each would take the interpreter from the host as it sends them."""

Tamper = Callable[[bytes], Iterable[bytes]]
"""Returns what arrives in the place of one datagram."""


def _checksum(source: bytes, destination: bytes, ports: tuple[int, int], datagram: bytes) -> int:
    summed = int.from_bytes(source + destination + datagram + bytes(len(datagram) % 2))
    return -(summed + sum(ports) + 2 * (_UDP_HEADER_BYTES + len(datagram)) + _UDP) % 0xFFFF or 0xFFFF


def udp_frame(suffix: int, port: int, datagram: bytes) -> bytes:
    """Return the frame that takes a datagram from the host's `port` to the board with this suffix."""
    board_ip, ports, length = ip_address(suffix), (port, PORT), _UDP_HEADER_BYTES + len(datagram)
    ethernet = (mac_address(suffix), _HOST_MAC, _IPV6)
    ip = (_VERSION, length, _UDP, _HOP_LIMIT, _HOST_IP, board_ip)
    udp = (*ports, length, _checksum(_HOST_IP, board_ip, ports, datagram))
    return _HEADERS.pack(*ethernet, *ip, *udp) + datagram


class Network:
    """Stands in for the host's network card and its IPv6 stack. Give its `cable` to `serve`.

    A driver finds the board through `routes`. Datagrams pass through `up` and `down`, which a test may set.
    """

    def __init__(self) -> None:
        self._board_end, self._wire = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind((_LOOPBACK, 0))
        self._stopping, self._stop = socket.socketpair()
        for each in (self._board_end, self._wire, self._socket):
            for option in (socket.SO_RCVBUF, socket.SO_SNDBUF):
                each.setsockopt(socket.SOL_SOCKET, option, _BUFFER_BYTES)
        self.cable = self._board_end.fileno()
        self.up: Tamper = lambda datagram: [datagram]
        self.down: Tamper = lambda datagram: [datagram]
        self._suffix = 0
        self._threads = [
            threading.Thread(target=self._serve, args=each, name="earlyvision-network", daemon=True)
            for each in ((self._socket, self._carry_up), (self._wire, self._carry_down))
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._stop.close()
        self._board_end.close()
        for thread in self._threads:
            thread.join()
        for each in (self._wire, self._socket, self._stopping):
            each.close()

    def routes(self, suffix: int) -> list[tuple[socket.AddressFamily, Any]]:
        """Return the socket address at which the board with this suffix is reached."""
        self._suffix = suffix
        return [(socket.AF_INET, self._socket.getsockname())]

    def send_frame(self, frame: bytes) -> None:
        """Put any frame on the cable, and wait while that is full. One for a board that has gone is lost."""
        with suppress(OSError):
            self._wire.send(frame)

    def _serve(self, source: socket.socket, carry: Callable[[], None]) -> None:
        while self._stopping not in select([source, self._stopping], [], [])[0]:
            with suppress(ConnectionError):
                carry()

    def _carry_up(self) -> None:
        sent, (_, port) = self._socket.recvfrom(_BUFFER_BYTES >> 4)
        if len(sent) > _LONG_BYTES and not select([self._socket], [], [], 0)[0]:
            time.sleep(_GATHER_SECONDS)
        for datagram in self.up(sent):
            self.send_frame(udp_frame(self._suffix, port, datagram))

    def _carry_down(self) -> None:
        frame = self._wire.recv(_BUFFER_BYTES >> 4)
        mac, *_, protocol, _, source, destination, own_port, port, _, checksum = _HEADERS.unpack_from(frame)
        sent = frame[HEADERS_BYTES:]
        expected = _checksum(source, destination, (own_port, port), sent)
        if (mac, protocol, destination, checksum) == (_HOST_MAC, _UDP, _HOST_IP, expected):
            for datagram in self.down(sent):
                self._socket.sendto(datagram, (_LOOPBACK, port))
