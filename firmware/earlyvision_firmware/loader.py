"""Runs openFPGALoader, and reads what it prints, since its exit status hides some failures."""

import logging
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from earlyvision_hdl.spec.errors import DeviceError, MissingToolError

from .toolchain import native_tool

log = logging.getLogger(__name__)

QUERY_SECONDS = 10.0
"""For a command that only asks. The loader itself waits for ever on an adapter that has hung."""

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SCANNED = re.compile(r"(\d+) +(\d+) +0x(\w{4}):0x(\w{4}) +\S+ *(.*)")
_UNOPENED = re.compile(r"Error: can't open device with vid:.id = 0x(\w{4}):0x(\w{4})")
_FAILURE = re.compile(r"\b(FAIL|Fail|Failed|failed|Error|mismatch|overflow|unable to|done 0)\b")

_ACCESS = "install openFPGALoader's udev rules, or on Windows its USB driver, and plug the board in again"
_REMEDIES = {
    "unable to open ftdi device: -3": "plug the board in",
    "unable to open ftdi device: -4": _ACCESS,
    "unable to open ftdi device: -5": "close the program that is using the board",
    "block protection is set": "the flash is write-protected, so load the image through its bootloader",
    "Wait for CDONE FAIL": "the FPGA did not start from its flash, so check its jumpers and try again",
    " done 0": "the FPGA did not start, so check that it is the part that the board's platform names",
}


@dataclass(frozen=True)
class Adapter:
    """A USB adapter, as the loader lists it."""

    index: int
    """Its place among the adapters that have its USB id and can be opened.

    Later releases list the others first, wherever they are. The loader stops with an error when it comes to
    one of those, so leaving them out of the count never selects another board.
    """
    address: str | None
    """BUS:DEVICE. An adapter that the loader may not open has none."""
    description: str
    """Its manufacturer, serial number and product. The loader's columns do not keep those apart."""

    def is_named(self, name: str) -> bool:
        if address := re.fullmatch(r"(\d+):(\d+)", name):
            return self.address == f"{int(address[1])}:{int(address[2])}"
        return name in self.description.split()

    def __str__(self) -> str:
        return f"{self.address} ({self.description})" if self.address else "one that this user may not open"


class Loader:
    """The openFPGALoader on PATH."""

    def __init__(self) -> None:
        if (tool := native_tool("openFPGALoader")) is None:
            raise MissingToolError("flashing needs openFPGALoader; install it with your package manager")
        self._command = tool.command

    def adapters(self, usb_id: tuple[int, int]) -> list[Adapter]:
        """Those that are plugged in and have `usb_id`. Raises `DeviceError` if none of them can be opened."""
        status, lines = self.run(["--scan-usb"], QUERY_SECONDS)
        if any("Error parsing options" in line for line in lines):
            raise MissingToolError("flashing needs openFPGALoader 0.10 or later; upgrade it")
        if status:
            raise failure(status, lines)
        wanted, found = tuple(f"{part:04x}" for part in usb_id), list[Adapter]()
        for line in lines:
            index = sum(1 for adapter in found if adapter.address)
            if (row := _SCANNED.match(line)) and row.group(3, 4) == wanted:
                found.append(Adapter(index, f"{int(row[1])}:{int(row[2])}", row[5]))
            elif (row := _UNOPENED.match(line)) and row.groups() == wanted:
                found.append(Adapter(index, None, ""))
        if found and not any(adapter.address for adapter in found):
            raise DeviceError(f"openFPGALoader may not open the board's USB adapter; {_ACCESS}")
        return found

    def run(self, arguments: Sequence[str], seconds: float) -> tuple[int, list[str]]:
        """Its exit status and its lines, without their colours and padding."""
        log.debug("openFPGALoader %s", " ".join(arguments))
        try:
            done = subprocess.run(
                [*self._command, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            raise DeviceError(
                f"openFPGALoader has not finished after {seconds:g} s; plug the board in again"
            ) from None
        except OSError as error:
            raise MissingToolError(
                f"openFPGALoader cannot run: {error.strerror}; install it again"
            ) from error
        lines = [" ".join(line.split()) for line in _COLOUR.sub("", done.stdout).splitlines() if line.strip()]
        log.debug("%s", "\n".join(lines))
        return done.returncode, lines


def complaints(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if _FAILURE.search(line)]


def failure(status: int, lines: Sequence[str]) -> DeviceError:
    """The error for a run that went wrong, with the loader's first complaint."""
    found = [line for line in complaints(lines) if line != "Fail"]  # that is only a progress bar's last word
    reason = found[0] if found else f"it stopped with status {status} after {lines[-1] if lines else ''!r}"
    remedy = next(
        (text for sign, text in _REMEDIES.items() if sign in reason), "check the cable, and try again"
    )
    return DeviceError(f"openFPGALoader failed: {reason}; {remedy}")
