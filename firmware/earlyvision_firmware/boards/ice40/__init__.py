"""Fits a synthesised netlist into an iCE40 that it nearly fills.

A logic cell holds a LUT, a carry and a flip-flop. The flip-flop takes its data from that LUT, and hides the
LUT's output. The carry takes its operands from two of that LUT's inputs. Yosys counts only LUTs, so it leaves
cells that these passes can save.
"""

import json
from pathlib import Path

from .arithmetic import absorb_inverters, fill_comparators, merge_counter_loads
from .control_sets import in_turns, merge_control_sets
from .netlist import Netlist


def fit(netlist: Path) -> None:
    """Rewrite the module `top` in a file of Yosys's JSON."""
    design = json.loads(netlist.read_text())
    top = Netlist(design["modules"]["top"])
    absorb_inverters(top)  # first, so that no flip-flop moves to a new net, which the audit could not name
    merge_counter_loads(top)
    fill_comparators(top)
    merge_control_sets(top)
    design["modules"]["top"]["cells"] = in_turns(top)
    netlist.write_text(json.dumps(design))


def sources() -> list[bytes]:
    """The code of the passes, for a cache's key."""
    return [file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))]
