"""Checks that the routed design is the one that was asked for.

Simulation ends at the Verilog, so it cannot see what the tools then do to a primitive. The audit compares the
netlist that went into nextpnr with the one that came out, and reads both tools' logs.
"""

from collections.abc import Collection, Mapping
from typing import Any

from . import ecp5, ice40
from .logs import audit_log
from .netlist import Netlist

FAMILIES = {"nextpnr-ecp5": ecp5, "nextpnr-ice40": ice40}
"""By router, the module that knows how it packs a family's primitives.

Each has the `CLOCK_BUFFERS` that the router may insert into a net; `controls`, which gives every clock,
enable and reset of a cell; and `unregistered`, which names the paths through a pad with no register in it.
"""


def audit(
    router: str,
    synthesised: Mapping[str, Any],
    placed: Mapping[str, Any],
    logs: Mapping[str, str],
    registered_pads: Collection[str],
) -> list[str]:
    """A sentence for each fault, from the router's input and output as JSON, and from the logs by name.

    `registered_pads` names the board's resources whose pads need registers.
    """
    family, asked = FAMILIES[router], Netlist.of(synthesised)
    routed = Netlist.of(placed).named_as(asked, family.CLOCK_BUFFERS)
    findings = [
        f"{cell.type} {cell.name} takes its {control.name} from {asked.describe(control.routed)}, "
        f"not {asked.describe(control.asked)}"
        for cell in asked.cells.values()
        for control in family.controls(cell, asked, routed)
        if control.routed != control.asked
    ]
    for resource in registered_pads:
        if not (pads := routed.pads(resource)):
            findings.append(f"no pad belongs to {resource}")
        findings += [
            f"the {path} of {port} has no register in its pad"
            for port, pad in pads.items()
            for path in family.unregistered(pad, routed)
        ]
    return findings + [finding for name, log in logs.items() for finding in audit_log(name, log)]
