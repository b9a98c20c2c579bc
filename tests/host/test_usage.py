"""The examples of docs/usage.md run, in order, in one folder."""

import re
import shlex
from pathlib import Path

from earlyvision.cli import main, make_parser

PAGE = (Path(__file__).parents[2] / "docs" / "usage.md").read_text(encoding="utf-8")


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in re.findall(r"^```(python|sh)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(block, names)
            continue
        for line in block.splitlines():
            words = shlex.split(line, comments=True)[1:]
            if make_parser().parse_args(words).device in ("model", None):  # the others need a board
                assert main(words) == 0, line
    assert Path("filled.png").exists()
