"""A host on the board's network. scapy builds its frames, and those that it expects back."""

from dataclasses import dataclass
from ipaddress import IPv6Address
from typing import Any

from scapy.layers import inet6
from scapy.layers.inet import UDP
from scapy.layers.l2 import Ether
from scapy.utils6 import in6_getnsma, in6_getnsmac

from earlyvision_hdl.spec.ethernet import MAX_DATAGRAM_BYTES, PORT, ip_address, mac_address, unwrap, wrap

from .requester import Host
from .wire import Wire

SUFFIX, KEY = 0x9A3C_51E7, 0xC0DE_7E42


@dataclass(frozen=True)
class Station:
    mac: str
    ip: str
    port: int

    def to(self, other: "Station", **fields: Any) -> Any:
        """Return the Ethernet and IPv6 headers. With both addresses given, scapy asks no real network."""
        return Ether(src=self.mac, dst=other.mac) / inet6.IPv6(src=self.ip, dst=other.ip, **fields)


BOARD = Station(mac_address(SUFFIX).hex(":"), str(IPv6Address(ip_address(SUFFIX))), PORT)
HOST = Station("02:11:22:33:44:55", "fe80::1c2d:3e4f:5a6b:7c8d", 50123)
_GROUP = in6_getnsma(ip_address(SUFFIX))
SOLICITED_GROUP = Station(in6_getnsmac(_GROUP), str(IPv6Address(_GROUP)), 0)


def solicitation(destination: Station = SOLICITED_GROUP, target: str = BOARD.ip, hop_limit: int = 255) -> Any:
    question = inet6.ICMPv6ND_NS(tgt=target) / inet6.ICMPv6NDOptSrcLLAddr(lladdr=HOST.mac)
    return HOST.to(destination, hlim=hop_limit) / question


def advertisement(asker: Station = HOST) -> Any:
    answer = inet6.ICMPv6ND_NA(R=0, S=1, O=1, tgt=BOARD.ip) / inet6.ICMPv6NDOptDstLLAddr(lladdr=BOARD.mac)
    return BOARD.to(asker, hlim=255) / answer


def ping(data: bytes = b"", asker: Station = HOST) -> Any:
    return asker.to(BOARD, tc=0x2E, fl=0xABCDE) / inet6.ICMPv6EchoRequest(id=0x1234, seq=7, data=data)


def echo(data: bytes = b"", asker: Station = HOST, identifier: int = 0x1234, number: int = 7) -> Any:
    return BOARD.to(asker, hlim=255) / inet6.ICMPv6EchoReply(id=identifier, seq=number, data=data)


def from_board(datagram: bytes, station: Station = HOST) -> Any:
    return BOARD.to(station, hlim=255) / UDP(sport=PORT, dport=station.port) / datagram


def assert_frame(got: bytes, expected: Any) -> None:
    assert got == bytes(expected), f"expected {Ether(bytes(expected))!r}, got {Ether(got)!r}"


class Peer(Host):
    """Makes requests in datagrams, from `station`, and checks every byte of the frames that answer them."""

    def __init__(self, wire: Wire) -> None:
        super().__init__()
        self.wire, self.station, self.sequence = wire, HOST, 0
        self.prefix = (0, 0)
        """That of the latest reply."""

    def carry(self, datagram: bytes) -> Any:
        return self.station.to(BOARD) / UDP(sport=self.station.port, dport=PORT) / datagram

    def next_frame(self, packet: bytes) -> Any:
        self.sequence = (self.sequence + 1) % (1 << 32)
        return self.carry(wrap(KEY, self.sequence, packet))

    async def post(self, packet: bytes) -> None:
        await self.wire.send(bytes(self.next_frame(packet)))

    async def reply(self) -> bytes:
        got = await self.wire.receive()
        parsed = Ether(got)
        assert UDP in parsed, f"expected a datagram, got {parsed!r}"
        datagram = parsed[UDP].original[8:]
        assert_frame(got, from_board(datagram, self.station))
        assert len(datagram) <= MAX_DATAGRAM_BYTES
        unwrapped = unwrap(datagram)
        assert unwrapped, f"expected a right CRC in {datagram.hex()}"
        self.prefix = unwrapped[:2]
        return unwrapped[2]

    async def expect(self, question: Any, answer: Any) -> None:
        await self.wire.send(bytes(question))
        assert_frame(await self.wire.receive(), answer)
