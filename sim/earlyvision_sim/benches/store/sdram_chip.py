"""The virtual board's model of the SDRAM chip, loaded into Python, so that benches use that same one."""

import ctypes
import subprocess
import weakref
from pathlib import Path


class BrokenRuleError(AssertionError):
    """The chip was misused."""


def compile_chip(folder: Path) -> Path:
    """Build the library that `Chip` loads."""
    library = folder / "sdram_chip.so"
    source = Path(__file__).with_suffix(".cpp")
    subprocess.run(["c++", "-std=c++17", "-O1", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


class Chip:
    def __init__(self, library: Path, clock_hz: int, read_delay_ps: int = 0) -> None:
        self._library = ctypes.CDLL(str(library))
        self._library.chip_new.restype = ctypes.c_void_p
        self._library.chip_clock.restype = ctypes.c_char_p
        times = map(ctypes.c_int64, (10**12 // clock_hz, read_delay_ps))
        self._chip = ctypes.c_void_p(self._library.chip_new(*times))
        weakref.finalize(self, self._library.chip_delete, self._chip)

    def clock(
        self,
        command: int = 0,
        bank: int = 0,
        address: int = 0,
        mask: int = 0,
        data: int = 0,
        drive: int = 0,
        delay_reset: int = 0,
        delay_step: int = 0,
        *,
        clocks: int = 1,
    ) -> list[int]:
        """Hold the pins for `clocks`, and return the last two samples of the data bus."""
        pins = (ctypes.c_uint16 * 8)(command, bank, address, mask, data, drive, delay_reset, delay_step)
        samples = (ctypes.c_uint16 * 2)()
        if broken := self._library.chip_clock(self._chip, pins, clocks, samples):
            raise BrokenRuleError(broken.decode())
        return list(samples)
