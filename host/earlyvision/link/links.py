"""What the exchange needs of a link, and the serial line as one."""

from typing import Protocol

from earlyvision_hdl.spec.packets import BITS_PER_BYTE, FLAG, Unframer, frame
from earlyvision_hdl.spec.transport import Transport

SERIAL_WINDOW_BYTES = 8192
"""This covers a USB adapter's 16 ms of latency, and fits the system's buffers."""


class Link(Protocol):
    """Carries whole packets, and may lose, repeat or reorder them, but never damages one."""

    name: str
    bits_per_second: int
    write_window: int
    read_window: int
    """The most bytes to have in flight, each way."""
    words_a_read: int
    """How many words a coded read should ask for."""
    bytes_a_word: float
    """A coded write is padded to this length for each word that it stores, so that the board keeps up."""
    exclusive: bool
    """Whether a reply on it proves that the board has been neither reset nor taken over."""
    received: int
    """The bytes that have arrived so far, whether or not they made a packet."""
    board_clocks: int | None
    """The board's own time at its latest reply, if the link carries that."""

    def send(self, packet: bytes) -> int:
        """Return the bytes that it took on the wire."""

    def receive(self, timeout: float) -> list[bytes]:
        """Return the packets that have arrived. If there are none, first wait about `timeout` for one."""

    def wire_bytes(self, packet: bytes) -> int: ...

    def seconds(self, wire_bytes: int) -> float: ...


class SerialLink:
    name = "serial"
    write_window = read_window = SERIAL_WINDOW_BYTES
    words_a_read = 2048
    bytes_a_word = 0.0
    exclusive = False
    board_clocks: int | None = None

    def __init__(self, transport: Transport, baud: int) -> None:
        self._transport, self._unframer = transport, Unframer()
        self.bits_per_second = baud
        self.received = 0

    def send(self, packet: bytes) -> int:
        data = bytes([FLAG]) + frame(packet)  # the first flag ends any garbage
        self._transport.write(data)
        return len(data)

    def receive(self, timeout: float) -> list[bytes]:
        data = self._transport.read()
        self.received += len(data)
        return self._unframer.feed(data)

    def wire_bytes(self, packet: bytes) -> int:
        return len(frame(packet))

    def seconds(self, wire_bytes: int) -> float:
        return wire_bytes * BITS_PER_BYTE / self.bits_per_second
