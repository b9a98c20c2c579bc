"""Where the fields lie in the frames that the stack takes and gives, and what it knows of their bytes."""

from collections.abc import Iterable
from enum import IntEnum

from amaranth import Value

from ...spec.ethernet import HEADERS_BYTES, IP_PREFIX, MAC_PREFIX, PREFIX, SUFFIX_BYTES

# Ethernet and IPv6.
DESTINATION_MAC, SOURCE_MAC, ETHERTYPE, VERSION = 0, 6, 12, 14
LENGTH, NEXT_HEADER, HOP_LIMIT, SOURCE_IP, DESTINATION_IP, PAYLOAD = 18, 20, 21, 22, 38, 54
# UDP.
SOURCE_PORT, DESTINATION_PORT, UDP_LENGTH, UDP_CHECKSUM = 54, 56, 58, 60
KEY, SEQUENCE, PACKET = HEADERS_BYTES, HEADERS_BYTES + PREFIX.size // 2, HEADERS_BYTES + PREFIX.size
# ICMPv6. An echo's identifier lies where an advertisement's flags do.
TYPE, ICMP_CHECKSUM, FLAGS, TARGET, OPTION = 54, 56, 58, 62, 78

MAC_BYTES, IP_BYTES = 6, 16
POSITION_BITS = 11
"""Enough for the longest frame."""
HEADER_POSITION_BITS = 7
"""Enough for every field above."""

IPV6 = (0x86, 0xDD)
UDP, ICMP = 17, 58
ECHO_REQUEST, ECHO_REPLY, SOLICITATION, ADVERTISEMENT = 128, 129, 135, 136
ON_LINK_HOP_LIMIT = 255
"""A router would have lowered it, so neighbour discovery insists on it."""


class Kind(IntEnum):
    """What a frame of the board's is."""

    DATAGRAM = 0
    ECHO = 1
    ADVERTISEMENT = 2


def big_endian(number: Value) -> list[Value]:
    return [number.word_select(index, 8) for index in reversed(range(len(number) // 8))]


def own_mac(suffix: Value) -> list[int | Value]:
    return [*MAC_PREFIX, *big_endian(suffix)]


def own_ip(suffix: Value) -> list[int | Value]:
    return [*IP_PREFIX, *big_endian(suffix)]


def solicited(suffix: Value) -> dict[int, int | Value]:
    """Return the addresses of the multicast group on which neighbours ask for the board (RFC 4291, 2.7.1)."""
    tail = [0xFF, *big_endian(suffix)[SUFFIX_BYTES - 3 :]]
    return at(DESTINATION_MAC, [0x33, 0x33, *tail]) | at(DESTINATION_IP, [0xFF, 0x02, *[0] * 9, 0x01, *tail])


def at(position: int, values: Iterable[int | Value]) -> dict[int, int | Value]:
    return dict(enumerate(values, position))


def is_summed(position: Value) -> Value:
    """Whether a byte counts in the checksum, as part of the pseudo-header or of the payload."""
    return (position >= LENGTH) & (position != HOP_LIMIT)


def is_low(position: Value) -> Value:
    """Whether a byte counts as the low half of a word in the checksum."""
    return position[0] | (position == NEXT_HEADER)
