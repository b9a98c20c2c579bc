"""`earlyvision reproduce`, which tests the papers' claims."""

import re
from pathlib import Path

import pytest

from earlyvision.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_manual_has_the_verdicts_that_reproduce_computes():
    assert main(["reproduce", "-o", "claims", "-q"]) == 0
    table = Path("claims/claims.md").read_text(encoding="utf-8")
    page = (Path(__file__).parents[2] / "docs/claims/README.md").read_text(encoding="utf-8")
    ours, theirs = (re.findall(r"(holds|does not hold)\** \|$", text, re.MULTILINE) for text in (table, page))
    assert ours == theirs and len(set(ours)) == 2
    assert all(Path("claims", name).exists() for name in re.findall(r"\((\w+\.png)\)", table))
