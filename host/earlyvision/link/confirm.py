"""Finds the serial port of a board that has just been flashed, and asks which image it holds."""

import time
from contextlib import closing

from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from earlyvision_firmware.flash import Target
from earlyvision_hdl.spec.errors import DeviceError
from earlyvision_hdl.spec.packets import Identity

from .connection import PATIENCE_SECONDS, Connection
from .serial_port import SerialPort

RETURN_SECONDS = 5.0
"""How long to wait for the serial port, which disappears while the loader has the USB adapter."""
_RETRY_SECONDS = 0.2


def confirm(target: Target, expected: Identity, path: str | None = None) -> str:
    """Check that the board reports the `expected` identity, and return its port, which is `path` if given."""
    deadline = time.monotonic() + RETURN_SECONDS
    while True:
        try:
            found = path or find_port(target)
            port = SerialPort(found, expected.baud, PATIENCE_SECONDS)
            break
        except DeviceError:
            if time.monotonic() > deadline:
                raise
            time.sleep(_RETRY_SECONDS)
    with closing(port):
        said = Connection(port, found, baud=expected.baud).identity
    if said != expected:
        raise DeviceError(
            f"{found} holds {_describe(said)}, not {_describe(expected)}: check that it is this board's port"
        )
    return found


def find_port(target: Target) -> str:
    """Return the serial port of the target's adapter. Among several adapters, it goes by serial number."""
    ports = [port for port in list_ports.comports() if (port.vid, port.pid) == target.board.usb_id]
    if target.others:
        ports = [port for port in ports if _belongs(port, target)]
    if not ports:
        raise DeviceError(
            f"no serial port is known to be that of adapter {target.adapter}: name it with --device, "
            "or skip this check with --no-check"
        )
    # Of an adapter's two channels, the second is the serial line. Only some systems give each a location.
    return str(max(ports, key=lambda port: (port.location or "", port.serial_number or "", port)).device)


def _belongs(port: ListPortInfo, target: Target) -> bool:
    number = port.serial_number or ""
    names = [number, number[:-1]] if number.endswith(("A", "B")) else [number]  # Windows adds the channel
    for name in names:
        if owners := [each for each in (target.adapter, *target.others) if each.is_named(name)]:
            return owners == [target.adapter]
    return False


def _describe(identity: Identity) -> str:
    limits = identity.limits
    return (
        f"{identity.engine} for {identity.board} ({limits.stages} stages of {limits.line_width} "
        f"at {identity.clock_hz / 1e6:g} MHz)"
    )
