"""From an image to its bitstream."""

import gzip
import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from amaranth.build.run import BuildPlan

from earlyvision_hdl.spec.errors import BuildError
from earlyvision_hdl.spec.networks import find_network

from .audit import audit
from .boards import ice40
from .cache import cached
from .images import Image
from .progress import step
from .toolchain import find_toolchain
from .top import Top

_LOGS = {"top.rpt": "synthesis.log", "top.tim": "routing.log"}
_NETLIST = "top.json"
_ROUTED_NETLIST = "routed.json"
_ROUTING_REPORT = "routing.json"
_STEPS = ("Synthesising", "Placing and routing", "Packing the bitstream")

# Amaranth cannot say that no address of a RAM is read while it is written, so the RAM carries an attribute.
_ALLOW_COLLISIONS = "proc; memory_collect; setparam -set RD_COLLISION_X_MASK 1'b1 a:no_rw_check"
# With wires named like `x[3]`, Yosys 0.71 can fail an assertion as it takes a design back from ABC.
_HIDE_INDEXED_NAMES = "rename -hide w:*]"


@dataclass(frozen=True)
class Usage:
    used: int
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
    """The fastest clock that the routed design meets, by nextpnr's timing analysis."""
    resources: dict[str, Usage]
    """By nextpnr's names for the FPGA's cells."""
    bitstream: Path

    @property
    def netlist(self) -> Path:
        """What nextpnr routed, as Yosys's JSON. Only an iCE40's is kept: no other can be simulated."""
        return self.bitstream.with_name("netlist.json")


def build(image: Image, folder: Path, progress: bool = False, *, seed: int = 1) -> BuildReport:
    """Leave the bitstream, `report.json`, the tools' logs and an iCE40's `netlist.json` in `folder`.

    `seed` is the placer's. Raises `BuildError`, and leaves no bitstream, if the design does not fit,
    fails the audit or misses its clock.
    """
    with step(f"Elaborating {image.name}", progress):
        plan = _plan(image, seed)
    commands = json.loads(plan.files["build_top.json"])["commands"]
    tools = find_toolchain([name for name, *_ in commands])

    product = f"top{image.board.bitstream_suffix}"
    is_ice40 = "nextpnr-ice40" in tools
    kept = (product, _ROUTING_REPORT, *_LOGS)
    bitstream = folder / f"{image.name}{image.board.bitstream_suffix}"
    folder.mkdir(parents=True, exist_ok=True)
    for stale in (bitstream.name, "netlist.json", "report.json", "audit.log", *_LOGS.values()):
        (folder / stale).unlink(missing_ok=True)

    def make(work: Path) -> None:
        plan.extract(work)
        try:
            for title, (name, *arguments) in zip(_STEPS, commands, strict=True):
                with step(title, progress):
                    tools[name].run(arguments, work)
                    if is_ice40 and name == "yosys":
                        ice40.ease_placement(work / _NETLIST)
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
        inputs.append(Path(ice40.__file__).read_bytes())
    built = cached(image.name, inputs, make)
    report = _read_report(image, built / _ROUTING_REPORT, bitstream)
    _copy_logs(built, folder)
    fields = asdict(report) | {"bitstream": bitstream.name}
    (folder / "report.json").write_text(json.dumps(fields, indent=2) + "\n")
    with step("Auditing the routed design", progress):
        _audit(image, commands[1][0], built, folder)
    if report.fmax_hz < report.clock_hz:
        raise BuildError(
            f"{image.name} reaches {report.fmax_hz / 1e6:.1f} MHz, short of {report.clock_hz / 1e6:g} MHz; "
            f"try another seed, fewer stages or a slower clock (the logs are in {folder})"
        )
    if is_ice40:
        report.netlist.write_bytes(_netlist(built, _NETLIST))
    shutil.copyfile(built / product, bitstream)
    return report


def _plan(image: Image, seed: int) -> BuildPlan:
    options = dict(image.board.toolchain_options)
    commands = [options.get("script_after_read", ""), _ALLOW_COLLISIONS, _HIDE_INDEXED_NAMES]
    options["script_after_read"] = "\n".join(commands)
    routing = f"--seed {seed} --timing-allow-fail --report {_ROUTING_REPORT} --write {_ROUTED_NETLIST}"
    placing = f"--placer-heap-timingweight {find_network(image.engine).timing_weight}"
    options["nextpnr_opts"] = " ".join(filter(None, [routing, placing, options.get("nextpnr_opts")]))
    platform = image.board.platform(vendor_cells=image.vendor_cells)
    return platform.prepare(Top(image), emit_src=False, **options)


def _netlist(built: Path, name: str) -> bytes:
    return gzip.decompress((built / name).with_suffix(".gz").read_bytes())


def _audit(image: Image, router: str, built: Path, folder: Path) -> None:
    asked, routed = (json.loads(_netlist(built, name)) for name in (_NETLIST, _ROUTED_NETLIST))
    logs = {clear_name: (built / name).read_text() for name, clear_name in _LOGS.items()}
    if findings := audit(router, asked, routed, logs, image.board.registered_pads):
        (folder / "audit.log").write_text("\n".join(findings) + "\n")
        raise BuildError(
            f"{image.name} would not work as it was simulated: {findings[0]} "
            f"({folder / 'audit.log'} lists all {len(findings)} findings)"
        )


def _copy_logs(source: Path, folder: Path) -> None:
    for name, clear_name in _LOGS.items():
        if (source / name).exists():
            shutil.copyfile(source / name, folder / clear_name)


def _read_report(image: Image, routing_report: Path, bitstream: Path) -> BuildReport:
    routed = json.loads(routing_report.read_text())
    return BuildReport(
        board=image.board.name,
        engine=image.engine,
        stages=image.limits.stages,
        line_width=image.limits.line_width,
        clock_hz=image.clock_hz,
        fmax_hz=int(min(clock["achieved"] for clock in routed["fmax"].values()) * 1e6),
        resources={cell: Usage(**usage) for cell, usage in routed["utilization"].items() if usage["used"]},
        bitstream=bitstream,
    )
