"""Compiles an image into the program that is its virtual board."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import earlyvision_firmware
import earlyvision_hdl
from earlyvision_firmware.cache import cached
from earlyvision_firmware.images import Image
from earlyvision_firmware.progress import step
from earlyvision_firmware.toolchain import Tool, native_tool
from earlyvision_hdl.spec.errors import MissingToolError
from earlyvision_hdl.verilog import to_verilog

from .hints import for_verilator

_HERE = Path(__file__).parent
_HARNESS = ("board.v", "harness.cpp", "sdram_chip.h")
_PROGRAM = "Vboard"

_VERILATOR_FLAGS = [
    *("--cc", "--exe", "--top-module", "board", "--Mdir", "."),
    *("-O3", "--inline-mult", "0", "--x-assign", "fast", "--x-initial", "fast"),
    *("-Wno-fatal", "-Wno-lint", "-Wno-style"),
]
_MAKE_FLAGS = ["OPT_FAST=-O2", "OPT_SLOW=-O0", "OPT_GLOBAL=-O0"]


def compile_board(image: Image, progress: bool = False) -> Path:
    """The program, from the cache if neither the image, the sources nor the tools have changed."""
    verilator, make, compiler = map(_require, ("verilator", "make", "c++"))

    def compile_into(entry: Path) -> None:
        # Not in the cache itself, whose path may have a space that make cannot take.
        with tempfile.TemporaryDirectory() as temporary:
            work = Path(temporary)
            with step(f"Generating the virtual {image.board.name} (1 of 3; first use only)", progress):
                system = image.system()
                (work / "system.v").write_text(for_verilator(to_verilog(system, "system")))
                for name in _HARNESS:
                    shutil.copyfile(_HERE / name, work / name)
            with step("Translating it with Verilator (2 of 3)", progress):
                defines = ["-DSDRAM", "-CFLAGS", "-DSDRAM"] if system.has_pins else []
                verilator.run([*_VERILATOR_FLAGS, *defines, "board.v", "system.v", "harness.cpp"], work)
            with step("Compiling it (3 of 3)", progress):
                jobs = f"-j{os.cpu_count() or 1}"
                make.run(["-f", f"{_PROGRAM}.mk", jobs, "CXX=c++", "LINK=c++", *_MAKE_FLAGS], work)
            shutil.copy(work / _PROGRAM, entry)

    versions = [repr(image), version("amaranth"), _version(verilator), _version(compiler)]
    inputs = [*(text.encode() for text in versions), *_sources()]
    return cached(f"virtual-{image.name}", inputs, compile_into) / _PROGRAM


def _require(name: str) -> Tool:
    if (tool := native_tool(name)) is None:
        raise MissingToolError(
            f"the virtual board needs {name}; install Verilator, make and a C++ compiler, or use the model"
        )
    return tool


def _version(tool: Tool) -> str:
    return subprocess.run([*tool.command, "--version"], capture_output=True, text=True).stdout


def _sources() -> Iterator[bytes]:
    for folder in (*earlyvision_hdl.__path__, *earlyvision_firmware.__path__, str(_HERE)):
        yield from (file.read_bytes() for file in sorted(Path(folder).rglob("*.py")))
    yield from ((_HERE / name).read_bytes() for name in _HARNESS)
