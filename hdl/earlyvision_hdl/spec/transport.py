"""The byte stream that carries packets between a host and a board."""

from typing import Protocol


class Transport(Protocol):
    """A connection to a board, real or simulated. Either method raises `DeviceError` if it has been lost."""

    def write(self, data: bytes) -> None:
        """Send the bytes to the board."""

    def read(self) -> bytes:
        """Return the bytes that have arrived. If there are none, first wait a few milliseconds for one."""
