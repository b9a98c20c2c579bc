"""Compiles a Verilog module named `board`, with the harness that clocks it, into a program."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from earlyvision_firmware.cache import cached
from earlyvision_firmware.disk import require_space
from earlyvision_firmware.progress import step
from earlyvision_firmware.toolchain import Tool, native_tool
from earlyvision_hdl.spec.errors import MissingToolError

_HERE = Path(__file__).parent
_PROGRAM = "Vboard"
_GENERATORS = ("compiler.py", "hints.py", "netlist.py", "verilator.py")
"""The modules that decide what a program is. The others only run it."""

_VERILATOR_FLAGS = [
    *("--cc", "--exe", "--top-module", "board", "--Mdir", "."),
    *("-O3", "--inline-mult", "0", "-Wno-fatal", "-Wno-lint", "-Wno-style"),
    *("--output-split-cfuncs", "1000"),  # GCC takes twice as long over whole functions, for no gain
]
_MAKE_FLAGS = ["OPT_FAST=-O2", "OPT_SLOW=-O0", "OPT_GLOBAL=-O0"]


def compile_program(
    name: str, inputs: Iterable[bytes], generate: Callable[[Path], list[str]], progress: bool
) -> Path:
    """The program, from the cache if neither `inputs`, its sources nor the tools have changed.

    `generate` writes Verilog to a folder that already holds this package's, and returns Verilator's
    arguments for it.
    """
    verilator, make, compiler = require_tools()
    sources = sorted(
        file for file in _HERE.iterdir() if file.suffix in (".v", ".cpp", ".h") or file.name in _GENERATORS
    )

    def compile_into(entry: Path) -> None:
        # Not in the cache itself, whose path may have a space that make cannot take.
        with tempfile.TemporaryDirectory() as temporary:
            work = Path(temporary)
            require_space(work)
            for source in sources:
                shutil.copy(source, work)
            with step(f"Generating {name} (1 of 3; first use only)", progress):
                arguments = generate(work)
            with step("Translating it with Verilator (2 of 3)", progress):
                verilator.run([*_VERILATOR_FLAGS, *arguments, "harness.cpp"], work)
            with step("Compiling it (3 of 3)", progress):
                jobs = f"-j{os.cpu_count() or 1}"
                make.run(["-f", f"{_PROGRAM}.mk", jobs, "CXX=c++", "LINK=c++", *_MAKE_FLAGS], work)
            shutil.copy(work / _PROGRAM, entry)

    key = [*inputs, _version(verilator), _version(compiler), *(source.read_bytes() for source in sources)]
    return cached(name.replace(" ", "-"), key, compile_into) / _PROGRAM


def require_tools() -> list[Tool]:
    """Verilator, make and the C++ compiler, on a system that can run a virtual board."""
    if sys.platform == "win32" or not hasattr(os, "openpty"):
        raise MissingToolError(
            "the virtual board needs a pseudo-terminal, which Windows lacks; "
            "use the model or a board's COM port, or run it under WSL"
        )
    return [_require(name) for name in ("verilator", "make", "c++")]


def _require(name: str) -> Tool:
    if (tool := native_tool(name)) is None:
        raise MissingToolError(
            f"the virtual board needs {name}; install Verilator, make and a C++ compiler, or use the model"
        )
    return tool


def _version(tool: Tool) -> bytes:
    return subprocess.run([*tool.command, "--version"], capture_output=True).stdout
