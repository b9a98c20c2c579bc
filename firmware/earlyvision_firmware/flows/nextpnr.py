"""The open flow for an ECP5 or an iCE40: Yosys, nextpnr, a packer, and the audit of the routed design."""

import gzip
import json
import shutil
from pathlib import Path

from amaranth.build.run import BuildPlan

from earlyvision_hdl.spec.errors import BuildError

from ..audit import audit
from ..boards import ice40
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
_NETLIST = "top.json"
_ROUTED_NETLIST = "routed.json"
_ROUTING_REPORT = "routing.json"
_STEPS = ("Synthesising", "Placing and routing", "Packing the bitstream")

# Amaranth cannot say that no address of a RAM is read while it is written, so the RAM carries an attribute.
_ALLOW_COLLISIONS = "proc; memory_collect; setparam -set RD_COLLISION_X_MASK 1'b1 a:no_rw_check"
# With wires named like `x[3]`, Yosys 0.71 can fail an assertion as it takes a design back from ABC.
_HIDE_INDEXED_NAMES = "rename -hide w:*]"


def build(image: Image, folder: Path, progress: bool, seed: int | None) -> BuildReport:
    """An iCE40's build also leaves `netlist.json`, and a failed audit leaves `audit.log`."""
    with step(f"Elaborating {image.name}", progress):
        plan = _plan(image, 1 if seed is None else seed)
    commands = json.loads(plan.files["build_top.json"])["commands"]
    tools = find_toolchain([name for name, *_ in commands])

    product = f"top{image.board.bitstream_suffix}"
    is_ice40 = "nextpnr-ice40" in tools
    kept = (product, _ROUTING_REPORT, *_LOGS)
    for stale in ("netlist.json", "audit.log", *_LOGS.values()):
        (folder / stale).unlink(missing_ok=True)

    def make(work: Path) -> None:
        plan.extract(work)
        try:
            for title, (name, *arguments) in zip(_STEPS, commands, strict=True):
                with step(title, progress):
                    tools[name].run(arguments, work)
                    if is_ice40 and name == "yosys":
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
    built = cached(image.name, inputs, make)
    _copy_logs(built, folder)
    report = write_report(image, folder, *_read_report(built / _ROUTING_REPORT), audited=True)
    with step("Auditing the routed design", progress):
        _audit(image, commands[1][0], built, folder)
    remedy = f"try another seed, fewer stages or a slower clock (the logs are in {folder})"
    require_clock(image, report.fmax_hz, remedy)
    if is_ice40:
        write_whole(report.netlist, _netlist(built, _NETLIST))
    write_whole(report.bitstream, (built / product).read_bytes())
    return report


def _plan(image: Image, seed: int) -> BuildPlan:
    options = dict(image.board.toolchain_options)
    commands = [options.get("script_after_read", ""), _ALLOW_COLLISIONS, _HIDE_INDEXED_NAMES]
    options["script_after_read"] = "\n".join(commands)
    routing = f"--seed {seed} --timing-allow-fail --report {_ROUTING_REPORT} --write {_ROUTED_NETLIST}"
    options["nextpnr_opts"] = " ".join(filter(None, [routing, options.get("nextpnr_opts")]))
    with blame(image.board.reference):
        platform = image.board.platform(vendor_cells=image.vendor_cells)
        return platform.prepare(Top(image), emit_src=False, **options)


def _netlist(built: Path, name: str) -> bytes:
    return gzip.decompress((built / name).with_suffix(".gz").read_bytes())


def _audit(image: Image, router: str, built: Path, folder: Path) -> None:
    asked, routed = (json.loads(_netlist(built, name)) for name in (_NETLIST, _ROUTED_NETLIST))
    logs = {clear_name: (built / name).read_text() for name, clear_name in _LOGS.items()}
    if findings := audit(router, asked, routed, logs, image.registered_pads):
        (folder / "audit.log").write_text("\n".join(findings) + "\n")
        raise BuildError(
            f"{image.name} would not work as it was simulated: {findings[0]} "
            f"({folder / 'audit.log'} lists all {len(findings)} findings)"
        )


def _copy_logs(source: Path, folder: Path) -> None:
    for name, clear_name in _LOGS.items():
        if (source / name).exists():
            shutil.copyfile(source / name, folder / clear_name)


def _read_report(routing_report: Path) -> tuple[int, dict[str, Usage]]:
    routed = json.loads(routing_report.read_text())
    clocks = routed["fmax"].values()
    # The system's clock is the fastest. Any other counts by its own margin.
    margin = min(clock["achieved"] / clock["constraint"] for clock in clocks)
    fmax_hz = round(margin * max(clock["constraint"] for clock in clocks) * 1e6)
    return fmax_hz, {cell: Usage(**usage) for cell, usage in routed["utilization"].items() if usage["used"]}
