"""Runs a bench on Icarus, and hands it the settings that its test chose.

Set `WAVES=1` to record waveforms in the build folder.
"""

import os
import pickle
from pathlib import Path
from typing import Any
from unittest.mock import patch
from xml.etree import ElementTree

from amaranth.lib import wiring
from cocotb_tools.runner import get_runner

from earlyvision_hdl.verilog import to_verilog

from ... import benches

_SETTINGS_FILE = "EARLYVISION_BENCH_SETTINGS"
_QUICK_START = {"COCOTB_REWRITE_ASSERTION_FILES": "benches/*.py", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
"""By default cocotb has pytest load its plugins and rewrite every module's assertions, even numpy's."""
_TOP = "top"
_RECORDER = """\
module recorder;
    initial begin
        $dumpfile("{top}.fst");
        $dumpvars(0, {top});
    end
endmodule
"""


class BenchError(AssertionError):
    """The design compiled and ran, and the bench found it wrong."""


def run_bench(
    design: wiring.Component, bench: str, folder: Path, *, only: str | None = None, **chosen: Any
) -> None:
    """Run the module `bench`, such as `link.uart`, on `design`, or `only` its tests that match a pattern."""
    # In SystemVerilog mode, the runner's default, Icarus leaves `always @*` outputs X until an input moves.
    run_verilog(to_verilog(design, _TOP), _TOP, bench, folder, only=only, standard=2005, **chosen)


def run_verilog(
    verilog: str, top: str, bench: str, folder: Path, *, only: str | None, standard: int, **chosen: Any
) -> None:
    source, settings_file, results = folder / "top.v", folder / "settings.pickle", folder / "results.xml"
    source.write_text(verilog)
    settings_file.write_bytes(pickle.dumps(chosen))

    sources, build_args = [source], [f"-g{standard}"]
    if os.environ.get("WAVES"):
        recorder = folder / "recorder.v"
        recorder.write_text(_RECORDER.format(top=top))
        sources.append(recorder)
        build_args += ["-s", "recorder"]

    icarus = get_runner("icarus")
    # The runner's own recorder is SystemVerilog, so it does not compile beside a design in Verilog-2005 mode.
    with patch.dict(os.environ, WAVES="0"):
        icarus.build(
            sources=sources,
            hdl_toplevel=top,
            build_dir=folder,
            build_args=build_args,
            timescale=("1ns", "1ps"),
        )
    try:
        icarus.test(
            test_module=f"{benches.__name__}.{bench}",
            hdl_toplevel=top,
            test_filter=only,
            results_xml=str(results),
            extra_env={_SETTINGS_FILE: str(settings_file), **_QUICK_START},
        )
    except SystemExit as stop:  # how the runner reports a failed test under pytest
        failures = [
            f"{case.get('name')}: {failure.get('message') or failure.get('type')}"
            for case in ElementTree.parse(results).iter("testcase")
            for failure in case.iter("failure")
        ]
        if not failures:
            raise
        raise BenchError("\n".join(failures)) from stop
    if ElementTree.parse(results).find(".//testcase") is None:
        raise LookupError(f"no test of the bench {bench} matches {only}")


def setting(name: str) -> Any:
    """Inside the simulator: a keyword that was given to `run_bench`."""
    return pickle.loads(Path(os.environ[_SETTINGS_FILE]).read_bytes())[name]
