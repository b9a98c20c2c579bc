"""Finds the lines of Yosys's and nextpnr's logs which say that the design has changed its meaning."""

import re
from collections.abc import Iterator

_FAULT = re.compile(
    "|".join(
        [
            r"^(\S+:\d+\S*: )?Warning:",
            # The tools give these as mere information.
            r"^Latch inferred for signal",
            r"Connection to \w+ remapped to",
            r"is out of legal range",
            r"general routing will be used",
            r"Overriding derived constraint",
            r"will be automatically placed",
            r"Found \d+ combinational loops",
            r"will be calculated as though",
        ]
    )
)
_HARMLESS = re.compile(
    "|".join(
        [
            r"Max frequency for clock",  # the build compares the final figure with the clock itself
            r"Replacing memory \S+ with list of registers",
            r"Yosys has only limited support for tri-state logic",  # of its own library of cells
        ]
    )
)


def audit_log(name: str, log: str) -> Iterator[str]:
    """A warning is a finding unless it is known to be harmless."""
    for line in dict.fromkeys(log.splitlines()):
        if _FAULT.search(line) and not _HARMLESS.search(line):
            yield f"{name} says: {line.strip()}"
