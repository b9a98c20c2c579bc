"""The examples of each page of the manual run, in order, in one folder."""

import re
import shlex
from pathlib import Path

import pytest

from earlyvision.cli import main, make_parser
from earlyvision_hdl.spec.networks import NETWORKS

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["usage", "sequences", *[*NETWORKS][1:]])
def test_the_examples_run(page, tmp_path, monkeypatch):
    text = (DOCS / f"{page}.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(block, names)
            continue
        for line in block.splitlines():
            words = shlex.split(line, comments=True)[1:]
            if make_parser().parse_args(words).device in ("model", None):  # the others need a board
                assert main(words) == 0, line
    assert any(Path().glob("plot*"))
