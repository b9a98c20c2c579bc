"""The datagrams that carry packets over Ethernet. `docs/reference/protocol.md` explains the exchange."""

import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from .packets import CRC_BYTES

BITS_PER_SECOND = 100_000_000
MIN_CLOCK_HZ = 50_000_000
"""An image with a slower clock could not keep up with the wire, and has no Ethernet."""

PORT = 0xE571
MAC_PREFIX = bytes([0x02, 0x65])
"""A board's MAC address is this, which is locally administered, and then the four bytes of its *suffix*."""
IP_PREFIX = bytes.fromhex("fe80 0000 0000 0000 0000 6576")
"""A board's IPv6 address is this, which is link-local, and then the same suffix."""
SUFFIX_BYTES = 4

PREAMBLE = bytes([0x55] * 7 + [0xD5])
GAP_BYTES = 12
HEADERS_BYTES = 14 + 40 + 8
"""Those of Ethernet, IPv6 and UDP."""
MAX_DATAGRAM_BYTES = 1452
MAX_ECHO_FRAME_BYTES = 512
"""A board answers a ping whose frame, without its check sequence, is shorter than this."""

PREFIX = struct.Struct("<II")
"""A request has the key and its sequence number. A reply has the last such number and the board's clock."""
OVERHEAD_BYTES = len(PREAMBLE) + HEADERS_BYTES + PREFIX.size + 2 * CRC_BYTES + GAP_BYTES
"""What a packet takes on the wire beyond its own length."""


def wrap(first: int, second: int, packet: bytes) -> bytes:
    """Return the datagram that has these numbers as its prefix."""
    prefixed = PREFIX.pack(first, second) + packet
    return prefixed + zlib.crc32(prefixed).to_bytes(CRC_BYTES, "little")


def unwrap(datagram: bytes) -> tuple[int, int, bytes] | None:
    """Undo `wrap`, or return `None` if the datagram is damaged."""
    prefixed, crc = datagram[:-CRC_BYTES], datagram[-CRC_BYTES:]
    if len(prefixed) < PREFIX.size or zlib.crc32(prefixed) != int.from_bytes(crc, "little"):
        return None
    first, second = PREFIX.unpack_from(prefixed)
    return first, second, prefixed[PREFIX.size :]


def ip_address(suffix: int) -> bytes:
    return IP_PREFIX + suffix.to_bytes(SUFFIX_BYTES)


def mac_address(suffix: int) -> bytes:
    return MAC_PREFIX + suffix.to_bytes(SUFFIX_BYTES)


class PhyState(IntEnum):
    STARTING = 0
    """The PHY is being sought or set up, or has had under four seconds to negotiate."""
    ABSENT = 1
    NO_CLOCK = 2
    """The PHY answers, but its 50 MHz clock does not arrive."""
    NO_CABLE = 3
    WRONG_MODE = 4
    """The link is up, but not at 100 Mbit/s in full duplex."""
    UP = 5


@dataclass(frozen=True)
class EthernetStatus:
    """The counts start at each `Command.ADDRESS`, and stop at 65,535."""

    phy: PhyState
    damaged: int
    """Frames with a wrong check sequence, and datagrams for this board with a wrong checksum or CRC."""
    refused: int
    """Datagrams for this board's port with a wrong key, or with a sequence number that has been passed."""

    @classmethod
    def unpack(cls, payload: bytes) -> Self:
        phy, damaged, refused = struct.unpack("<HHH", payload)
        return cls(PhyState(phy), damaged, refused)
