"""The README only repeats figures that the tools have measured."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_each_headline_figure_is_in_a_measured_table():
    pages = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs/measurements").glob("*.md"))
    tables = re.findall(r"<!-- measured: .*?-->(.*?)<!-- end -->", pages, re.DOTALL)
    assert all("|" in table for table in tables), "a tool has yet to write its table"
    measured = set(re.findall(r"\| ([\d.]+) (?=\|)", "".join(tables)))

    section = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Figures")[2].partition("##")[0]
    cells = "".join(re.findall(r"^\|[^|]*(\|.*)", section, re.MULTILINE))
    headlines = set(re.findall(r"\d[\d.]*", cells))
    assert headlines and headlines <= measured
