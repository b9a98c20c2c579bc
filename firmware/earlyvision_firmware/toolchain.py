"""Finds Yosys, nextpnr and the bitstream packers: native ones on PATH, or else YoWASP's."""

import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

from earlyvision_hdl.spec.errors import BuildError, MissingToolError

from .disk import MEGABYTE, disk_full, require_space

OLDEST_YOSYS = (0, 40)
"""The first that reads Amaranth's netlists."""


@dataclass(frozen=True)
class Tool:
    name: str
    command: tuple[str, ...]
    version: str
    """Changes whenever the tool does."""

    def run(self, arguments: Sequence[str], folder: Path) -> None:
        """Run in `folder`, silently, or raise `BuildError` with the tool's first complaint."""
        result = subprocess.run(
            [*self.command, *arguments],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if "No space left on device" in result.stdout or "quota exceeded" in result.stdout:
            raise disk_full(folder)
        require_space(folder, MEGABYTE)
        if result.returncode:
            lines = result.stdout.splitlines()
            # A vendor's tools also count their errors, and echo their scripts, before anything has failed.
            mentions = [line for line in lines if "error" in line.lower()]
            complaints = (
                [line for line in mentions if line.lower().startswith("error")] or mentions or lines[-1:]
            )
            reason = complaints[0].strip() if complaints else f"exit status {result.returncode}"
            raise BuildError(f"{self.name} failed: {reason}")


def native_tool(name: str) -> Tool | None:
    """The program `name` on PATH, if there is one."""
    if (path := shutil.which(name)) is None:
        return None
    file = Path(path).resolve()  # not every tool can print a version
    return Tool(
        name, (str(Path(path).absolute()),), f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}"
    )


def find_toolchain(names: Sequence[str]) -> dict[str, Tool]:
    """The tools `names`, of which one is Yosys. They are all native or all YoWASP's, so that they match."""
    native = {name: tool for name in names if (tool := native_tool(name))}
    if len(native) == len(names) and _yosys_release(native["yosys"]) >= OLDEST_YOSYS:
        return native
    return {name: _yowasp_tool(name) for name in names}


def _yosys_release(yosys: Tool) -> tuple[int, ...]:
    banner = subprocess.run([*yosys.command, "-V"], capture_output=True, text=True).stdout
    return tuple(map(int, re.findall(r"\d+", banner)[:2]))


def _yowasp_tool(name: str) -> Tool:
    # By its entry point, since the scripts of a venv that has not been activated are not on PATH.
    for script in entry_points(group="console_scripts", name=f"yowasp-{name}"):
        assert script.dist is not None
        call = f"from {script.module} import {script.attr} as main; main()"
        return Tool(name, (sys.executable, "-c", call), f"yowasp-{name} {script.dist.version}")
    raise MissingToolError(f"building needs {name}; install it with: pip install 'earlyvision[build]'")
