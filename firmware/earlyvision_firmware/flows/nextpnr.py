"""The open flow for an ECP5 or an iCE40: Yosys, nextpnr, a packer, and the audit of the routed design."""

import gzip
import json
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from amaranth import Elaboratable
from amaranth.build import Platform
from amaranth.build.run import BuildPlan

from earlyvision_hdl.spec.errors import BuildError
from earlyvision_hdl.spec.networks import find_network
from earlyvision_hdl.verilog import collector_paused

from ..audit import audit
from ..boards import ice40
from ..boards.base import Board
from ..boards.checks import blame
from ..cache import cached
from ..disk import write_whole
from ..images import Image
from ..progress import step
from ..toolchain import find_toolchain
from ..top import Top
from .report import BuildReport, Usage, require_clock, write_report

TOOLCHAINS = ("Trellis", "IceStorm")
"""Amaranth's names for the toolchains that this flow runs."""

_LOGS = {"top.rpt": "synthesis.log", "top.tim": "routing.log"}
_ICE40 = "nextpnr-ice40"
_NETLIST = "top.json"
_ROUTED_NETLIST = "routed.json"
_ROUTING_REPORT = "routing.json"
_STEPS = ("Synthesising", "Placing and routing", "Packing the bitstream")

# Amaranth cannot say that no address of a RAM is read while it is written, so the RAM carries an attribute.
_ALLOW_COLLISIONS = "proc; memory_collect; setparam -set RD_COLLISION_X_MASK 1'b1 a:no_rw_check"
# With wires named like `x[3]`, Yosys 0.71 can fail an assertion as it takes a design back from ABC.
_HIDE_INDEXED_NAMES = "rename -hide w:*]"


@dataclass(frozen=True)
class Routed:
    """A design that has been routed. Its netlists, report and logs lie beside its bitstream, in the cache."""

    bitstream: Path
    router: str

    def figures(self) -> tuple[int, dict[str, Usage]]:
        """Return the fastest clock that it meets, and the cells that it uses."""
        routed = json.loads(self.bitstream.with_name(_ROUTING_REPORT).read_text())
        clocks = routed["fmax"].values()
        # The system's clock is the fastest. Any other counts by its own margin.
        margin = min(clock["achieved"] / clock["constraint"] for clock in clocks)
        fmax_hz = round(margin * max(clock["constraint"] for clock in clocks) * 1e6)
        return fmax_hz, {
            cell: Usage(**usage) for cell, usage in routed["utilization"].items() if usage["used"]
        }

    def netlist(self, name: str) -> bytes:
        return gzip.decompress(self.bitstream.with_name(name).with_suffix(".gz").read_bytes())

    def audit(self, name: str, registered_pads: Collection[str], folder: Path) -> None:
        """Raise `BuildError` if the audit finds a fault, and leave `audit.log` in `folder`."""
        asked, routed = (json.loads(self.netlist(each)) for each in (_NETLIST, _ROUTED_NETLIST))
        logs = {clear: self.bitstream.with_name(log).read_text() for log, clear in _LOGS.items()}
        if findings := audit(self.router, asked, routed, logs, registered_pads):
            (folder / "audit.log").write_text("\n".join(findings) + "\n")
            raise BuildError(
                f"{name} would not work as it was simulated: {findings[0]} "
                f"({folder / 'audit.log'} lists all {len(findings)} findings)"
            )


def build(image: Image, folder: Path, progress: bool, seed: int | None) -> BuildReport:
    """An iCE40's build also leaves `netlist.json`, and a failed audit leaves `audit.log`."""
    with step(f"Elaborating {image.name}", progress):
        usual = find_network(image.engine).seeds.get(image.board.name, 1)
        plan = _plan(image, usual if seed is None else seed)
    routed = route(image.name, image.board, plan, folder, progress)
    report = write_report(image, folder, *routed.figures(), audited=True)
    with step("Auditing the routed design", progress):
        routed.audit(image.name, image.registered_pads, folder)
    remedy = f"try another seed, fewer stages or a slower clock (the logs are in {folder})"
    require_clock(image, report.fmax_hz, remedy)
    if routed.router == _ICE40:
        write_whole(report.netlist, routed.netlist(_NETLIST))
    write_whole(report.bitstream, routed.bitstream.read_bytes())
    return report


def route(name: str, board: Board, plan: BuildPlan, folder: Path, progress: bool) -> Routed:
    """Run the tools on a plan, unless the cache has their results. Their logs are left in `folder`."""
    commands = json.loads(plan.files["build_top.json"])["commands"]
    tools = find_toolchain([tool for tool, *_ in commands])

    product = f"top{board.bitstream_suffix}"
    is_ice40 = _ICE40 in tools
    kept = (product, _ROUTING_REPORT, *_LOGS)
    for stale in ("netlist.json", "audit.log", *_LOGS.values()):
        (folder / stale).unlink(missing_ok=True)

    def make(work: Path) -> None:
        plan.extract(work)
        try:
            for title, (tool, *arguments) in zip(_STEPS, commands, strict=True):
                with step(title, progress):
                    tools[tool].run(arguments, work)
                    if is_ice40 and tool == "yosys":
                        ice40.fit(work / _NETLIST)
        except BuildError as error:
            _copy_logs(work, folder)
            raise BuildError(f"{error} (the logs are in {folder})") from None
        for file in list(work.iterdir()):
            if file.name in (_NETLIST, _ROUTED_NETLIST):
                file.with_suffix(".gz").write_bytes(gzip.compress(file.read_bytes(), compresslevel=1))
            if file.name not in kept:
                file.unlink()

    inputs = [plan.digest(), *(tool.version.encode() for tool in tools.values())]
    if is_ice40:
        inputs += ice40.sources()
    built = cached(name, inputs, make)
    _copy_logs(built, folder)
    return Routed(built / product, router=commands[1][0])


@collector_paused()
def prepare(
    board: Board, platform: Platform, top: Elaboratable, seed: int, *after_read: str, **more: str
) -> BuildPlan:
    """Return the plan that builds `top` with the board's options, any `more`, and any commands for Yosys."""
    options = dict(board.toolchain_options)
    options |= {name: f"{options.get(name, '')} {added}".strip() for name, added in more.items()}
    commands = [options.get("script_after_read", ""), *after_read, _HIDE_INDEXED_NAMES]
    options["script_after_read"] = "\n".join(commands)
    routing = f"--seed {seed} --timing-allow-fail --report {_ROUTING_REPORT} --write {_ROUTED_NETLIST}"
    options["nextpnr_opts"] = " ".join(filter(None, [routing, options.get("nextpnr_opts")]))
    return platform.prepare(top, emit_src=False, **options)


def _plan(image: Image, seed: int) -> BuildPlan:
    with blame(image.board.reference):
        platform = image.board.platform(vendor_cells=image.vendor_cells)
        return prepare(image.board, platform, Top(image), seed, _ALLOW_COLLISIONS)


def _copy_logs(source: Path, folder: Path) -> None:
    for name, clear_name in _LOGS.items():
        if (source / name).exists():
            shutil.copyfile(source / name, folder / clear_name)
