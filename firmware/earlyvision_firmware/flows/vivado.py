"""What is particular to Vivado: two changes to Amaranth's project, and the reading of its reports."""

import math
import re
from pathlib import Path

from amaranth.build.run import BuildPlan

from earlyvision_hdl.spec.errors import BuildError

from .report import Usage

TOOLCHAIN = "Vivado"
TIMING_REPORT, _UTILISATION_REPORT = "top_timing.rpt", "top_utilization_place.rpt"

_MET = "All user specified timing constraints are met."

_REQUIRE_TIMING = f"""\
# Vivado would otherwise write a bitstream that misses its clock.
set report [open {TIMING_REPORT}]
if {{[string first "{_MET}" [read $report]] < 0}} {{
    error "The design misses its timing: see {TIMING_REPORT}"
}}
close $report
"""

_WORST_SLACK = re.compile(r"^\| Design Timing Summary$.*?WNS\(ns\)[^\n]*\n[- ]+\n *(\S+)", re.M | re.S)
_CLOCK_MHZ = re.compile(r"^ *\S+ +\{[\d. ]+\} +[\d.]+ +([\d.]+) *$", re.MULTILINE)
"""A row of the clock summary: a name, a waveform, a period and a frequency."""
_UNCLOCKED = re.compile(r"There (?:are|is) [1-9]\d* register/latch pins? with no clock")
_RESOURCE = re.compile(
    r"^\| ((?:Slice|CLB) (?:LUTs|Registers)|Block RAM Tile|DSPs)\*? +\| +([\d.]+) \|.*\| +(\d+) \| +\S+ \|$",
    re.MULTILINE,
)
"""The columns are the name, the number used, one or two others, the number available and a percentage."""


def adapt(plan: BuildPlan) -> None:
    """Put the frame store in block RAM, and make a missed clock stop the script, wherever it is run.

    Amaranth has a hook before the bitstream, but platforms take that for themselves.
    """
    plan.files["top.v"] = re.sub(r"\(\* frame_store = .*", '(* ram_style = "block" *)', plan.files["top.v"])
    before, command, after = plan.files["top.tcl"].partition("\nwrite_bitstream ")
    plan.files["top.tcl"] = f"{before}\n{_REQUIRE_TIMING.rstrip()}{command}{after}"


def routed_fmax_hz(project: Path, clock_hz: int) -> int:
    """From the worst setup slack, since an image has one clock. Any other fault in its timing is an error."""
    text = _read(project / TIMING_REPORT)
    timed = any(math.isclose(float(mhz) * 1e6, clock_hz, rel_tol=1e-3) for mhz in _CLOCK_MHZ.findall(text))
    if not timed or _UNCLOCKED.search(text):
        raise BuildError(
            f"Vivado did not time the whole design at {clock_hz / 1e6:g} MHz; "
            "check the board's `clock` method, and that its oscillator has a constraint"
        )
    found = _WORST_SLACK.search(text)
    if not found or not re.fullmatch(r"-?\d+\.\d+", found[1]):
        raise BuildError(f"Vivado's {TIMING_REPORT} gives no worst slack")
    slack_ns = float(found[1])
    if slack_ns >= 0 and _MET not in text:
        raise BuildError(f"Vivado reports a hold or pulse-width violation in {TIMING_REPORT}")
    return int(clock_hz / (1 - slack_ns * clock_hz / 1e9))


def resources(project: Path) -> dict[str, Usage]:
    return {
        name: Usage(float(used) if "." in used else int(used), int(available))
        for name, used, available in _RESOURCE.findall(_read(project / _UTILISATION_REPORT))
    }


def _read(report: Path) -> str:
    if not report.is_file():
        raise BuildError(f"Vivado left no {report.name}")
    return report.read_text(errors="replace")
