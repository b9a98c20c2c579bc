"""Sweeps the SDRAM's round trip, and measures the drift that the calibrated controller survives at each.

It takes thousands of start-ups, so it runs on Verilator, against the virtual board's model of the chip.
"""

import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from earlyvision_hdl.spec.calibration import Calibration
from earlyvision_hdl.store.base import CALIBRATION
from earlyvision_hdl.store.sdram.controller import SdramStore
from earlyvision_hdl.verilog import to_verilog

from ..harness.launch import BenchError

_HERE = Path(__file__)
_SOURCES = _HERE.with_suffix(".v"), _HERE.with_suffix(".cpp"), _HERE.parents[2] / "virtual" / "sdram_chip.h"


@dataclass(frozen=True)
class Trial:
    round_trip_ps: int
    ready: bool
    calibration: Calibration
    shorter_ps: int
    """How much shorter the round trip may become before a word changes, rounded down to 100 ps."""
    longer_ps: int

    @property
    def margin_ps(self) -> int:
        return min(self.shorter_ps, self.longer_ps)


class Sweep:
    """Compiles `store` in `folder`.

    Verilator's runtime library takes most of that time, so it is reused from an `earlier` sweep if given.
    """

    def __init__(self, store: SdramStore, folder: Path, earlier: "Sweep | None" = None) -> None:
        self._period_ps = 10**12 // store.timings.clock_hz
        self._program = folder / "Vsweep"
        (folder / "store.v").write_text(to_verilog(store, "store"))
        for source in _SOURCES:
            shutil.copy(source, folder)
        command = "verilator --cc --exe --build --top-module sweep --Mdir . -Wno-fatal -Wno-lint -Wno-style"
        options = "-MAKEFLAGS OPT_FAST=-O1 -MAKEFLAGS OPT_GLOBAL=-O0 sdram_sweep.v store.v sdram_sweep.cpp"
        for runtime in earlier._program.parent.glob("verilated*.o") if earlier else ():
            shutil.copy(runtime, folder)
            options += f" -MAKEFLAGS --assume-old={runtime.name}"
        subprocess.run(f"{command} {options}".split(), cwd=folder, check=True, stdout=subprocess.DEVNULL)

    def run(self, round_trips_ps: Sequence[int], *, tap_ps: int = 25, dead_mask: int = 0) -> list[Trial]:
        arguments = map(str, (self._period_ps, tap_ps, dead_mask, *round_trips_ps))
        done = subprocess.run([self._program, *arguments], capture_output=True, text=True)
        if done.returncode:
            raise BenchError(done.stderr)
        trials = []
        for round_trip, line in zip(round_trips_ps, done.stdout.splitlines(), strict=True):
            ready, bits, shorter, longer = map(int, line.split())
            fields = CALIBRATION.from_bits(bits)
            calibration = Calibration(**{name: fields[name] for name in CALIBRATION.members})
            trials.append(Trial(round_trip, bool(ready), calibration, shorter, longer))
        return trials
