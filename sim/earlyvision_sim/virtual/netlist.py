"""Compiles an iCE40's synthesised netlist, with Yosys's models of its cells, into a virtual board."""

import shutil
from pathlib import Path

from earlyvision_firmware.images import Image
from earlyvision_firmware.toolchain import find_toolchain
from earlyvision_hdl.spec.errors import InputError

from .verilator import compile_program

_TO_VERILOG = [
    "read_json netlist.json",
    "chtype -map SB_PLL40_PAD passing_pll",
    "splitnets",  # Verilator takes a path from one bit of a bus to another for a loop
    "opt_clean -purge",
    "rename -hide w:* c:*",
    "write_verilog -noattr netlist.v",
    "write_file cells.v +/ice40/cells_sim.v",
]

_FLOATING_ENABLE = " || CLOCK_ENABLE === 1'bz"
"""A test in the pad's model that Verilator refuses. The netlist ties that input high."""

# Whatever the models leave unknown, such as the SPRAM's first contents, is noise.
_VERILATOR_FLAGS = ["--x-assign", "unique", "--x-initial", "unique", "-CFLAGS", "-DNOISE"]


def compile_netlist(image: Image, netlist: Path, progress: bool = False) -> Path:
    """The program for a `netlist` built from `image`, from the cache if that and the tools are unchanged."""
    if image.board.name != "icebreaker":
        raise InputError(f"only the icebreaker's netlist can be simulated, not the {image.board.name}'s")
    yosys = find_toolchain(["yosys"])["yosys"]
    timing = f"-GCLOCKS_PER_BIT={round(image.clock_hz / image.identity.baud)}"

    def generate(work: Path) -> list[str]:
        shutil.copyfile(netlist, work / "netlist.json")
        yosys.run(["-p", "; ".join(_TO_VERILOG)], work)
        cells = work / "cells.v"
        cells.write_text(cells.read_text().replace(_FLOATING_ENABLE, ""))
        files = [cells.name, "netlist.v", "icebreaker.v"]
        return [*_VERILATOR_FLAGS, "-DNO_ICE40_DEFAULT_ASSIGNMENTS", timing, *files]

    inputs = [netlist.read_bytes(), timing.encode(), yosys.version.encode()]
    return compile_program(f"{image.board.name} netlist", inputs, generate, progress)
