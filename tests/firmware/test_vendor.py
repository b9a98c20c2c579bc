"""`build` for boards that need a vendor's tools: with none installed, and with scripts in their place."""

import errno
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from earlyvision.cli import main
from earlyvision_firmware import cache
from earlyvision_firmware.build import ToolsAbsentError, build
from earlyvision_firmware.flows import vendor
from earlyvision_firmware.images import find_image

ARTY = "arty_a7.py:ArtyA7"
BUILD = f"build {ARTY} surface -q -o out"
BITSTREAM, PROJECT = Path("out/arty-a7-35-surface.bit"), Path("out/vivado")

PRIMITIVES = """
module MMCME2_BASE #(parameter real CLKIN1_PERIOD = 0, CLKFBOUT_MULT_F = 0, CLKOUT0_DIVIDE_F = 0)
    (input CLKIN1, CLKFBIN, RST, PWRDWN, output CLKFBOUT, CLKOUT0, LOCKED); endmodule
module BUFG(input I, output O); endmodule
module IBUF(input I, output O); endmodule
module OBUFT(input I, T, output O); endmodule
"""

# These two keep the layout of Vivado 2021.1's reports, without the columns that nothing reads.
TIMING = """
1. checking no_clock ({unclocked})
------------------------
 There are {unclocked} register/latch pins with no clock.

------------------------------------------------------------------------------------------------
| Design Timing Summary
| ---------------------
------------------------------------------------------------------------------------------------

    WNS(ns)      TNS(ns)  TNS Failing Endpoints  TNS Total Endpoints      WHS(ns)
    -------      -------  ---------------------  -------------------      -------
    {slack:>7}        0.000                      0                  668        0.133


{verdict}


------------------------------------------------------------------------------------------------
| Clock Summary
| -------------
------------------------------------------------------------------------------------------------

Clock         Waveform(ns)       Period(ns)      Frequency(MHz)
-----         ------------       ----------      --------------
clk100_0__io  {{0.000 5.000}}      10.000          100.000
"""
UTILISATION = """
|          Site Type         | Used | Fixed | Prohibited | Available | Util% |
| Slice LUTs                 | 4288 |     0 |          0 |     20800 | 20.62 |
|   LUT as Logic             | 4244 |     0 |          0 |     20800 | 20.40 |
| Block RAM Tile | 42.5 |     0 |          0 |        50 | 85.00 |
| DSPs      |   16 |     0 |        90 | 17.78 |
"""
MET, NOT_MET = "All user specified timing constraints are met.", "Timing constraints are not met."

TOOL = """
import json, pathlib, sys
home = pathlib.Path({home!r})
with (home / "calls").open("a") as calls:
    print(*sys.argv[1:], file=calls)
files, text, status = json.loads((home / "replies").read_text())
for name, content in files.items():
    pathlib.Path(name).write_text(content)
print("Synthesis finished with 0 errors, 0 critical warnings and 0 warnings.", text, sep="\\n")
sys.exit(status)
"""

_plans = {}


@pytest.fixture(autouse=True)
def machine(home, monkeypatch):
    """One with an empty cache and no vendor's tools. Each image is elaborated once for all the tests."""
    (home / "bin").mkdir()
    for name in ("sh", "iverilog"):
        (home / "bin" / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(home / "bin"))
    for name in list(os.environ):
        if name == "VIVADO" or name.startswith(("AMARANTH_ENV_", "QUARTUS_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr(cache, "user_cache_path", lambda *_: home / "cache")

    def plan_once(image, platform, plan=vendor.plan_project):
        if image.identity not in _plans:
            _plans[image.identity] = plan(image, platform)
        return _plans[image.identity]

    monkeypatch.setattr(vendor, "plan_project", plan_once)


def install(path, files, text="", status=0):
    Path(path).write_text(f"#!{sys.executable} -S\n{TOOL.format(home=str(Path.cwd()))}")
    Path(path).chmod(0o755)
    Path("replies").write_text(json.dumps([files, text, status]))


def products(slack="2.000", verdict=MET, unclocked=0):
    timing = TIMING.format(slack=slack, verdict=verdict, unclocked=unclocked)
    reports = {"top.log": "log", "top_timing.rpt": timing, "top_utilization_place.rpt": UTILISATION}
    return reports | {"top.bit": "bits", "top.bin": "bits"}


def failure(capfd, line, code):
    assert main(line.split()) == code
    error = capfd.readouterr().err
    assert error.count("\n") == 1
    assert not [path for path in Path("out").rglob("*") if path.suffix in (".bit", ".bin", ".partial")]
    return error


def test_without_vivado_the_whole_project_is_written(capfd):
    assert main(BUILD.split()) == 0
    said = capfd.readouterr().out
    assert "Vivado was not found, so no bitstream was built" in said
    assert [path.name for path in Path("out").iterdir()] == ["vivado"]

    script, constraints = (PROJECT / "top.tcl").read_text(), (PROJECT / "top.xdc").read_text()
    sources = [PROJECT / name for name in re.findall(r'^add_files "?([^"\n]+)', script, re.MULTILINE)]
    assert len(sources) > 1 and set(sources) == {*PROJECT.glob("*.v"), *PROJECT.glob("*.il")}
    Path("primitives.v").write_text(PRIMITIVES)
    subprocess.run(["iverilog", "-g2005", "-s", "top", "-o", "top.vvp", "primitives.v", *sources], check=True)

    verilog = "".join(source.read_text() for source in sources)
    known = {"ASYNC_REG", "\\amaranth.vivado.false_path", "full_case", "init", "ram_style"}
    assert set(re.findall(r"\(\* (\S+)", verilog)) <= known
    assert re.search(r'ram_style = "block" \*\)\s+reg \[15:0\] \w+ \[65535:0\]', verilog)
    ports = (
        re.search(r"^module top\((.*?)\);", verilog, re.MULTILINE | re.DOTALL)[1].replace(",", " ").split()
    )
    assert set(ports) == set(re.findall(r'set_property LOC \w+ \[get_ports "(\w+)"', constraints))
    assert re.search(r"create_clock .* -period 10.0 .*clk100_0__io", constraints)
    assert "setparam" not in script and "rename" not in script
    assert script.index("-file top_timing.rpt") < script.index(MET) < script.index("write_bitstream")

    install("bin/vivado", products())
    subprocess.run(said.splitlines()[2], shell=True, check=True, capture_output=True)
    assert (PROJECT / "top.bit").exists()


def test_python_is_told_that_there_is_only_a_project():
    with pytest.raises(ToolsAbsentError, match=r"sh build_top\.sh") as caught:
        build(find_image(ARTY, "surface"), Path("out"))
    assert (caught.value.project, caught.value.exit_code) == (PROJECT, 5)


@pytest.mark.parametrize("found_by", ["PATH", "VIVADO", "AMARANTH_ENV_VIVADO"])
def test_vivado_is_run_once_wherever_amaranth_finds_it(capfd, monkeypatch, home, found_by):
    install("bin/vivado" if found_by == "PATH" else "elsewhere", products())
    Path("settings.sh").write_text(f"VIVADO={home / 'elsewhere'}\n")
    if found_by != "PATH":
        monkeypatch.setenv(found_by, str(home / ("elsewhere" if found_by == "VIVADO" else "settings.sh")))
    for _ in range(2):
        assert main(BUILD.split()) == 0
        said = capfd.readouterr().out
        assert "the audit of the routed design did not apply" in said and "meets 125.0 MHz" in said
    assert Path("calls").read_text() == "-mode batch -log top.log -source top.tcl\n"
    assert BITSTREAM.read_text() == "bits" and (PROJECT / "top.log").exists()
    report = json.loads(Path("out/report.json").read_text())
    assert (report["fmax_hz"], report["audited"]) == (125_000_000, False)
    assert report["resources"] == {
        "Slice LUTs": {"used": 4288, "available": 20800},
        "Block RAM Tile": {"used": 42.5, "available": 50},
        "DSPs": {"used": 16, "available": 90},
    }


@pytest.mark.parametrize(
    ("files", "text", "status", "cause"),
    [
        (products("-2.500", NOT_MET), "", 0, "reaches 80.0 MHz, short of 100 MHz"),
        (products("-2.500", NOT_MET), "The design misses its timing", 1, "reaches 80.0 MHz, short of"),
        (products("-0.001", NOT_MET), "", 0, "short of 100 MHz"),
        (products("1.000", NOT_MET), "", 0, "hold or pulse-width violation"),
        (products("NA"), "", 0, "gives no worst slack"),
        (products(unclocked=12), "", 0, "did not time the whole design"),
        (products() | {"top_timing.rpt": MET}, "", 0, "did not time the whole design at 100 MHz"),
        ({"top.log": "log", "top.bit": "bits"}, "", 0, "left no top_timing.rpt"),
        ({"top.log": "log"}, "", 0, "left no top.bit"),
        ({"top.log": "log"}, "ERROR: [Place 30-640] too many RAMB36", 1, "failed: ERROR: [Place 30-640]"),
    ],
)
def test_a_build_that_fails_or_misses_its_clock_leaves_no_bitstream(capfd, files, text, status, cause):
    install("bin/vivado", files, text, status)
    BITSTREAM.parent.mkdir()
    BITSTREAM.write_text("from an earlier build")
    error = failure(capfd, BUILD, 4)
    assert cause in error and f"the logs are in {PROJECT}" in error
    assert (PROJECT / "top.log").exists()


def test_a_full_disk_leaves_no_part_of_a_bitstream(capfd, monkeypatch):
    def write_bytes(path, content, write=Path.write_bytes):
        if BITSTREAM.name not in path.name:
            return write(path, content)
        write(path, content[:2])
        raise OSError(errno.ENOSPC, "No space left on device")

    install("bin/vivado", products())
    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    assert "the disk that holds out is full" in failure(capfd, BUILD, 2)


def test_a_seed_is_refused(capfd):
    assert "--seed is for nextpnr" in failure(capfd, f"{BUILD} --seed 2", 2)


def test_another_vendors_clock_is_never_taken_on_trust(capfd):
    Path("de0.py").write_text(
        "from amaranth_boards.de0 import DE0Platform\n"
        "from earlyvision_firmware.boards import Board, Size\n"
        "class De0(Board):\n"
        "    name, platform_class, memory_words = 'de0', DE0Platform, 1024\n"
        "    sizes = {'surface': Size(2, 16)}\n"
        "class Timed(De0):\n"
        "    def routed_fmax_hz(self, project): return int((project / 'fmax').read_text())\n"
    )
    line = "build de0:{} surface -q -o out"
    assert main(line.format("De0").split()) == 0
    assert "Quartus was not found" in capfd.readouterr().out
    assert 'VERILOG_FILE "stage.v"' in Path("out/quartus/top.qsf").read_text()

    def install_quartus(fmax):
        for step in ("map", "fit", "asm", "sta"):
            install(f"bin/quartus_{step}", {"top.rbf": "bits", "fmax": fmax})

    install_quartus("49000000")
    assert "cannot read whether it meets its clock" in failure(capfd, line.format("De0"), 4)
    assert "short of 50 MHz" in failure(capfd, line.format("Timed"), 4)
    assert not Path("out/de0-surface.rbf").exists()
    install_quartus("60000000")
    assert main(line.format("Timed").split()) == 0
    assert Path("out/de0-surface.rbf").read_text() == "bits"
