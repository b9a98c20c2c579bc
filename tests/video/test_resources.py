"""An exported core in Yosys, for two families."""

import re

import pytest

from earlyvision_firmware.export.synthesis import FAMILIES, synthesise

RESOURCES = {"ecp5": ("LUT4", "TRELLIS_FF", "DP16KD", "MULT18"), "xc7": ("LUT", "FD", "RAMB", "DSP48")}
EXPECTED_USE = {  # LUTs, flip-flops, block RAMs and multipliers; the tolerance allows for Yosys's versions
    ("surface", "ecp5"): [12030, 15860, 12, 8],
    ("surface", "xc7"): [9570, 13340, 10, 8],
    ("flow", "ecp5"): [14890, 27090, 31, 37],
    ("flow", "xc7"): [13390, 24580, 14, 36],
    ("stereo", "ecp5"): [11240, 22980, 12, 11],
    ("stereo", "xc7"): [13400, 19850, 11, 11],
}


@pytest.mark.parametrize(
    "family", [pytest.param(name, marks=[] if name == "ecp5" else pytest.mark.slow) for name in FAMILIES]
)
def test_it_synthesises_to_the_expected_resources(verilog, family):
    cells = synthesise(verilog, family)
    used = [sum(count for name, count in cells.items() if re.match(kind, name)) for kind in RESOURCES[family]]
    assert used == pytest.approx(EXPECTED_USE[verilog.stem.removeprefix("earlyvision_"), family], rel=0.15)
    assert not [name for name in cells if name.startswith("$") and name != "$scopeinfo"]
