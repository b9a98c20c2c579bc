"""What every flow reports of a build, and the verdict on its clock."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from earlyvision_hdl.spec.errors import BuildError

from ..disk import write_whole
from ..images import Image


@dataclass(frozen=True)
class Usage:
    used: float
    """A whole number, except that Vivado counts half a block RAM."""
    available: int


@dataclass(frozen=True)
class BuildReport:
    """What was built. `report.json` has the same fields."""

    board: str
    engine: str
    stages: int
    line_width: int
    clock_hz: int
    fmax_hz: int
    """The fastest clock that the routed design meets, by the router's timing analysis."""
    resources: dict[str, Usage]
    """By the router's names for the FPGA's cells."""
    bitstream: Path
    audited: bool = True
    """Whether the audit of the routed design applies. It reads only nextpnr's netlists."""

    @property
    def netlist(self) -> Path:
        """What nextpnr routed, as Yosys's JSON. Only an iCE40's is kept: no other can be simulated."""
        return self.bitstream.with_name("netlist.json")


def bitstream_in(folder: Path, image: Image) -> Path:
    return folder / f"{image.name}{image.board.bitstream_suffix}"


def write_report(
    image: Image, folder: Path, fmax_hz: int, resources: dict[str, Usage], *, audited: bool
) -> BuildReport:
    """Leave `report.json` in `folder`."""
    report = BuildReport(
        board=image.board.name,
        engine=image.engine,
        stages=image.limits.stages,
        line_width=image.limits.line_width,
        clock_hz=image.clock_hz,
        fmax_hz=fmax_hz,
        resources=resources,
        bitstream=bitstream_in(folder, image),
        audited=audited,
    )
    fields = asdict(report) | {"bitstream": report.bitstream.name}
    write_whole(folder / "report.json", f"{json.dumps(fields, indent=2)}\n".encode())
    return report


def require_clock(image: Image, fmax_hz: int, remedy: str) -> None:
    if fmax_hz < image.clock_hz:
        raise BuildError(
            f"{image.name} reaches {fmax_hz / 1e6:.1f} MHz, short of {image.clock_hz / 1e6:g} MHz; {remedy}"
        )
