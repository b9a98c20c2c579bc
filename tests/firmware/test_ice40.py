import json
from itertools import product

import pytest

from earlyvision_firmware.boards.ice40 import ease_placement

NETS = {"C": 2, "D": 3, "Q": 4, "E": 5, "R": 6, "S": 6}

# Each kind of flip-flop, with its control pins and its next state.
FLIP_FLOPS = {
    "SB_DFF": ("", lambda d, q, e, r: d),
    "SB_DFFE": ("E", lambda d, q, e, r: d if e else q),
    "SB_DFFSR": ("R", lambda d, q, e, r: d & ~r),
    "SB_DFFSS": ("S", lambda d, q, e, r: d | r),
    "SB_DFFESR": ("ER", lambda d, q, e, r: d & ~r if e else q),
    "SB_DFFESS": ("ES", lambda d, q, e, r: d | r if e else q),
}


@pytest.mark.parametrize("kind", FLIP_FLOPS)
def test_a_flip_flop_made_plain_behaves_as_before(tmp_path, kind):
    controls, following = FLIP_FLOPS[kind]
    cell = {"type": kind, "connections": {pin: [NETS[pin]] for pin in "CDQ" + controls}}
    netlist = tmp_path / "top.json"
    netlist.write_text(json.dumps({"modules": {"top": {"cells": {"bit": cell}, "netnames": {}}}}))
    ease_placement(netlist)

    cells = {
        cell["type"]: cell for cell in json.loads(netlist.read_text())["modules"]["top"]["cells"].values()
    }
    lut = cells["SB_LUT4"]
    assert cells["SB_DFF"]["connections"] == {
        "C": [NETS["C"]],
        "D": lut["connections"]["O"],
        "Q": [NETS["Q"]],
    }
    for values in product((0, 1), repeat=4):
        levels = {NETS[pin]: value for pin, value in zip("DQER", values, strict=True)} | {"0": 0}
        row = sum(levels[lut["connections"][f"I{n}"][0]] << n for n in range(4))
        assert int(lut["parameters"]["LUT_INIT"], 2) >> row & 1 == following(*values)
