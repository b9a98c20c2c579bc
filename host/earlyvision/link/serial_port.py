"""A serial port as the driver's transport."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

import serial

from earlyvision_hdl.spec.errors import DeviceError

_READ_SECONDS = 0.02
_WINDOWS_BUFFER_BYTES = 1 << 16
"""pyserial asks Windows for 4,096, which is less than the replies that the driver keeps in flight."""

_PSEUDO_TERMINAL = re.compile(r"/dev/(pts/|ttys)\d+")
_STANDARD_BAUD = 38_400

_BUSY = "is in use by another program: close that program"
_REFUSALS = {
    errno.ENOENT: "does not exist: plug the board in and name its port, or use the device model or virtual",
    errno.EACCES: "is closed to this user: join the group that owns it, which is often dialout",
    errno.EAGAIN: _BUSY,
    errno.EBUSY: _BUSY,
}
_WINDOWS_REFUSALS = {"FileNotFoundError(": _REFUSALS[errno.ENOENT], "PermissionError(": _BUSY}
"""There, pyserial's errors have no number, but quote the system's."""


class SerialPort:
    """The port at `path`, locked against other programs until it is closed.

    A write that the port has not taken after `patience` seconds fails.
    """

    def __init__(self, path: str, baud: int, patience: float) -> None:
        self._path = path
        try:
            self._port = _open(path, baud, patience)
        except OSError as error:
            raise DeviceError(f"{path} {_refusal(error)}") from error
        except (ValueError, OverflowError) as error:
            raise DeviceError(
                f"{path} cannot run at {baud} baud: give the rate of the board's image"
            ) from error
        if hasattr(self._port, "set_buffer_size"):  # only on Windows
            self._port.set_buffer_size(_WINDOWS_BUFFER_BYTES)

    def write(self, data: bytes) -> None:
        with self._still_there():
            self._port.write(data)

    def read(self) -> bytes:
        with self._still_there():
            return bytes(self._port.read(self._port.in_waiting or 1))

    def close(self) -> None:
        self._port.close()

    @contextmanager
    def _still_there(self) -> Iterator[None]:
        if not self._port.is_open:
            raise DeviceError(f"{self._path} has been closed: use its device within the block that opened it")
        try:
            yield
        except OSError as error:
            raise DeviceError(f"{self._path} stopped working ({error}): plug the board in again") from error


def _open(path: str, baud: int, patience: float) -> serial.Serial:
    options = {"timeout": _READ_SECONDS, "write_timeout": patience, "exclusive": True}
    try:
        return serial.Serial(path, baud, **options)
    except (OSError, ValueError):
        if not _PSEUDO_TERMINAL.fullmatch(path):
            raise
    # A pseudo-terminal ignores its rate, but on macOS it refuses any that is not a standard one.
    return serial.Serial(path, _STANDARD_BAUD, **options)


def _refusal(error: OSError) -> str:
    quoted = (refusal for name, refusal in _WINDOWS_REFUSALS.items() if name in str(error))
    other = f"cannot be opened as a serial port ({error}): name the board's port"
    return _REFUSALS.get(error.errno or 0) or next(quoted, other)
