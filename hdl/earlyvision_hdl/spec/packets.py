"""The packets that pass between a host and a board. `docs/reference/protocol.md` explains the exchange."""

import re
import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from .job import Coding, Limits

PROTOCOL_VERSION = 4

DEFAULT_BAUD = 3_000_000
BITS_PER_BYTE = 10
"""On the line: a start bit, eight data bits and a stop bit."""

FLAG = 0x7E
"""Ends a packet, and appears nowhere else."""
ESCAPE = 0x7D
"""Precedes a flag or an escape within a packet, which then has its `ESCAPED_BIT` flipped."""
ESCAPED_BIT = 0x20

WORD_BYTES = 2
CRC_BYTES = 4
HEADER_BYTES = 8
MAX_WORDS = 255
"""The longest plain read or write."""
BURST_WORDS = 32
"""Of a plain read or write, aligned runs of this length move in bursts, and other words one at a time."""
COMMAND_BITS, CODING_BITS = 4, 3
"""The fields of a header's first byte, from its low end. Above them is the flag `QUIET`."""
QUIET = 0x80
"""A coded write with this flag has no reply."""

MAX_PACKET_BYTES = 1440
WRITE_UNIT_WORDS = 4
"""A coded write's `count` is the length of its payload in these units."""
READ_UNIT_WORDS = 128
"""A coded read's `count` is the number of words that it asks for in these units."""
LENGTH_BITS, SHIFT_BITS = 12, 2
"""The fields of a coded write's first word: how many words it stores, and how far each is shifted left."""
QUEUED_READS = 16
"""So many coded reads can wait their turn without holding up other requests."""
TAG_BITS = 16
TOKEN_BITS = 16
CYCLE_BITS = 32

_HEADER = struct.Struct("<BBHI")
_IDENTITY = struct.Struct("<HHHHIIIBB")
_STATUS = struct.Struct("<BBHHH")


def frame(packet: bytes) -> bytes:
    """`packet` as it goes on the line: with its CRC-32, escaped, and ended by a flag."""
    checked = packet + zlib.crc32(packet).to_bytes(CRC_BYTES, "little")
    for special in (ESCAPE, FLAG):
        checked = checked.replace(bytes([special]), bytes([ESCAPE, special ^ ESCAPED_BIT]))
    return checked + bytes([FLAG])


class Unframer:
    """Finds the packets in the bytes from a line, and drops those that are damaged."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[bytes]:
        """The packets that `data` completes."""
        *frames, self._unfinished = (self._unfinished + data).split(bytes([FLAG]))
        packets = []
        for checked in frames:
            for special in (FLAG, ESCAPE):
                checked = checked.replace(bytes([ESCAPE, special ^ ESCAPED_BIT]), bytes([special]))
            packet, crc = checked[:-CRC_BYTES], checked[-CRC_BYTES:]
            if packet and zlib.crc32(packet) == int.from_bytes(crc, "little"):
                packets.append(packet)
        return packets


class Command(IntEnum):
    """What a request asks. Asking twice does no more than asking once."""

    IDENTIFY = 0
    """Reply with the `Identity`."""
    STATUS = 1
    """Reply with the `Status`."""
    WRITE = 2
    """Store the words that the payload stands for, from the address in `argument`."""
    READ = 3
    """Reply with the words from the address in `argument`. Their code may take several replies."""
    ABORT = 4
    """Reset the sequencer and the engine, and open a job whose token is `argument`."""
    RUN = 5
    """Play the script at the address in `argument`, if the open job has not yet run."""
    REOPEN = 6
    """If the job is done, open it again under the same token, for another script."""
    CALIBRATION = 7
    """Reply with the memory's `Calibration`, or with nothing if the memory is on the chip and needs none."""
    ETHERNET = 8
    """Reply with the `EthernetStatus`, or with nothing if the image has no Ethernet."""
    ADDRESS = 9
    """Fall silent on the network, and take `argument` as the suffix of the board's addresses."""
    PAIR = 10
    """Answer on the network, and serve the datagrams whose key is `argument`."""

    def opcode_byte(self, coding: Coding) -> int:
        """A header's first byte."""
        return coding << COMMAND_BITS | self


WRITE_CODINGS = (Coding.STEPS, Coding.BYTES, Coding.SPARSE, Coding.NIBBLES)
READ_CODINGS = (Coding.STEPS, Coding.BYTES, Coding.SLOPES, Coding.PAIRS)
CODED_WRITES = [Command.WRITE.opcode_byte(each) | flag for each in WRITE_CODINGS for flag in (0, QUIET)]
CODED_READS = [Command.READ.opcode_byte(each) for each in READ_CODINGS]
"""The first bytes that a board with a codec knows, besides the plain commands."""


@dataclass(frozen=True)
class Request:
    command: Command
    argument: int = 0
    count: int = 0
    payload: bytes = b""
    coding: Coding = Coding.PLAIN

    def pack(self, tag: int, *, quiet: bool = False) -> bytes:
        """The packet. Its reply begins with the same `HEADER_BYTES`, and so with the same tag."""
        first = self.command.opcode_byte(self.coding) | QUIET * quiet
        return _HEADER.pack(first, self.count, tag, self.argument) + self.payload


@dataclass(frozen=True)
class Identity:
    """What an image is, and how much it takes."""

    board: str
    engine: str
    limits: Limits
    clock_hz: int
    baud: int = DEFAULT_BAUD
    fifo_bytes: int = 1024
    """The room for requests that wait their turn, counted without escapes, CRCs and flags."""
    coded: bool = False
    """Whether it has a codec. If not, words cross the link only as `Coding.PLAIN`."""
    ethernet: bool = False
    """Whether it has a network stack, which needs the codec. A module may or may not be plugged in."""

    def __post_init__(self) -> None:
        if self.fifo_bytes not in [1 << bits for bits in range(10, 16)]:
            raise ValueError(
                f"a packet FIFO of {self.fifo_bytes} bytes is not a power of two from 1024 to 32768"
            )
        if self.coded and self.fifo_bytes < MAX_PACKET_BYTES:
            raise ValueError(f"a codec needs a packet FIFO of 2048 bytes or more, not {self.fifo_bytes}")
        if self.ethernet and not self.coded:
            raise ValueError("Ethernet needs the codec")

    def pack(self) -> bytes:
        numbers = _IDENTITY.pack(
            PROTOCOL_VERSION,
            self.fifo_bytes,
            self.limits.stages,
            self.limits.line_width,
            self.limits.memory_words,
            self.clock_hz,
            self.baud,
            self.coded,
            self.ethernet,
        )
        names = f"{self.board}\0{self.engine}".encode("ascii")
        return numbers + names + bytes(len(names) % WORD_BYTES)

    @staticmethod
    def version(payload: bytes) -> int:
        """The protocol version, which is the first word of the identity in every version."""
        return int.from_bytes(payload[:WORD_BYTES], "little")

    @staticmethod
    def names(payload: bytes) -> str:
        """The board's and the engine's, as `earlyvision flash` takes them. They end it in every version."""
        found = re.search(rb"([a-z][-\w]+)\0(\w+)\0?\Z", payload)
        return b" ".join(found.groups()).decode() if found else "BOARD IMAGE"

    @classmethod
    def unpack(cls, payload: bytes) -> Self:
        _, fifo_bytes, stages, line_width, memory_words, clock_hz, baud, *has = _IDENTITY.unpack_from(payload)
        board, engine = payload[_IDENTITY.size :].rstrip(b"\0").decode("ascii").split("\0")
        limits = Limits(stages, line_width, memory_words)
        return cls(board, engine, limits, clock_hz, baud, fifo_bytes, *map(bool, has))


class JobState(IntEnum):
    """Only `Command.ABORT` leads out of `NONE`, so a job cannot outlive a reset unnoticed."""

    NONE = 0
    """No job has been opened since the board was reset."""
    STOPPING = 1
    """The engine is held in reset until the memory has finished its bursts."""
    OPEN = 2
    RUNNING = 3
    DONE = 4


class MemoryState(IntEnum):
    STARTING = 0
    READY = 1
    FAULT = 2


@dataclass(frozen=True)
class Status:
    job: JobState
    memory: MemoryState
    token: int
    cycles: int
    """Clocks from run to halt. The high word is sent first, so a running count is never overstated."""

    def pack(self) -> bytes:
        return _STATUS.pack(self.job, self.memory, self.token, *divmod(self.cycles, 1 << 16))

    @classmethod
    def unpack(cls, payload: bytes) -> Self:
        job, memory, token, high, low = _STATUS.unpack(payload)
        return cls(JobState(job), MemoryState(memory), token, high << 16 | low)
