"""The flow for Vivado and every other toolchain that Amaranth knows: write a project, and run it."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from amaranth.build import Platform

from earlyvision_hdl.spec.errors import BuildError, InputError, MissingToolError

from ..boards.checks import blame
from ..cache import cached
from ..disk import write_whole
from ..images import Image
from ..progress import step
from ..toolchain import Tool, native_tool
from . import vivado
from .project import plan_project, write_project
from .report import BuildReport, require_clock, write_report

_SCRIPT = ("cmd", "/c", "call build_top.bat") if sys.platform == "win32" else ("sh", "build_top.sh")


class ToolsAbsentError(MissingToolError):
    """The vendor's tools are not installed, so only the project for them has been written."""

    def __init__(self, toolchain: str, project: Path) -> None:
        self.toolchain, self.project = toolchain, project
        self.command = (
            f'cd /d "{project}" && build_top.bat'
            if sys.platform == "win32"
            else f"cd {shlex.quote(str(project))} && sh build_top.sh"
        )
        super().__init__(
            f"{toolchain} was not found, so there is no bitstream, only a project in {project}; put "
            f"{toolchain} on PATH, or run `{self.command}` where it is installed"
        )


def build(image: Image, folder: Path, progress: bool, seed: int | None) -> BuildReport:
    """The project, and then the tools' logs and reports, go in a subfolder with the toolchain's name."""
    board = image.board
    if seed is not None:
        raise InputError(f"--seed is for nextpnr, and the {board.name} uses {board.toolchain}; leave it out")
    platform = board.platform(vendor_cells=image.vendor_cells)
    project, product = folder / board.toolchain.lower(), f"top{board.bitstream_suffix}"
    with step(f"Elaborating {image.name}", progress):
        plan = plan_project(image, platform)
    write_project(plan, project)
    if not platform.has_required_tools():
        raise ToolsAbsentError(board.toolchain, project)

    def make(work: Path) -> None:
        write_project(plan, work)
        try:
            with step(f"Running {board.toolchain}", progress):
                Tool(board.toolchain, _SCRIPT, "").run([], work)
            if not (work / product).is_file():
                raise BuildError(f"{board.toolchain} left no {product}")
        except BuildError:
            _copy_reports(work, project, product)
            if (work / vivado.TIMING_REPORT).exists():  # a missed clock stops the script, so say by how much
                _checked_fmax_hz(image, work)
            raise

    try:
        built = cached(image.name, [plan.digest(), *_installation(platform)], make)
        _copy_reports(built, project, product)
        fmax_hz = _checked_fmax_hz(image, built)
        resources = vivado.resources(built) if board.toolchain == vivado.TOOLCHAIN else {}
    except BuildError as error:
        raise BuildError(f"{error} (the logs are in {project})") from None
    if fmax_hz is None:
        unchecked = project / f"unchecked{board.bitstream_suffix}"
        write_whole(unchecked, (built / product).read_bytes())
        raise BuildError(
            f"{board.toolchain} made {unchecked}, but earlyvision cannot read whether it meets its clock; "
            "check the reports beside it yourself, or give the board a `routed_fmax_hz` method"
        )
    report = write_report(image, folder, fmax_hz, resources, audited=False)
    write_whole(report.bitstream, (built / product).read_bytes())
    return report


def _checked_fmax_hz(image: Image, built: Path) -> int | None:
    """Raises `BuildError` if the clock is missed, and returns `None` if nothing here can tell."""
    with blame(image.board.reference):
        fmax_hz = image.board.routed_fmax_hz(built)
    if image.board.toolchain == vivado.TOOLCHAIN:
        fmax_hz = vivado.routed_fmax_hz(built, image.clock_hz)
    if fmax_hz is not None:
        require_clock(image, fmax_hz, "try fewer stages or a slower clock")
    return fmax_hz


def _installation(platform: Platform) -> Iterator[bytes]:
    """What tells one installation of the tools from another.

    Amaranth's script first sources the file that a variable such as `AMARANTH_ENV_VIVADO` names, and then
    takes each tool from a variable such as `VIVADO`, or else from PATH.
    """
    if setup := os.environ.get(f"AMARANTH_ENV_{_variable(platform.toolchain)}"):
        yield os.fsencode(setup)
        yield Path(setup).read_bytes() if Path(setup).is_file() else b""
    for name in platform.required_tools:
        if tool := native_tool(os.environ.get(_variable(name), name)):
            yield tool.version.encode()


def _variable(name: str) -> str:
    return name.upper().replace("-", "_")


def _copy_reports(work: Path, project: Path, product: str) -> None:
    """All that the tools left but their bitstreams, which have not yet passed."""
    bitstreams = shutil.ignore_patterns(product, "*.bit", "*.bin", "*.sof")
    shutil.copytree(work, project, ignore=bitstreams, copy_function=_copy, dirs_exist_ok=True)


def _copy(source: str, target: str) -> None:
    write_whole(Path(target), Path(source).read_bytes())
