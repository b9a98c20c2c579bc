"""The examples of each page of the manual run, in order, in one folder."""

import re
import shlex
from pathlib import Path

import pytest

from earlyvision.cli import main, make_parser

DOCS = Path(__file__).parents[2] / "docs"
TESTED_ELSEWHERE = {"claims/README.md", "guides/cores.md", "reference/protocol.md"}


def blocks(page, languages):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(rf"^```({languages})\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def pages(languages):
    every = sorted(path.relative_to(DOCS).as_posix() for path in DOCS.rglob("*.md"))
    return [page for page in every if blocks(page, languages)]


@pytest.mark.parametrize("page", [page for page in pages("python|sh") if page not in TESTED_ELSEWHERE])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in blocks(page, "python|sh"):
        if language == "python":
            exec(block, names)
            continue
        for line in block.splitlines():
            words = shlex.split(line, comments=True)[1:]
            assert main(words) == 0, line
            outputs = [words[at + 1] for at, word in enumerate(words) if word in ("-o", "--plot")]
            assert all(Path(name).exists() for name in outputs), line


@pytest.mark.parametrize("page", ["getting-started.md", "guides/boards.md"])
def test_the_commands_that_need_a_board_are_understood(page):
    lines = [line for _, block in blocks(page, "console") for line in block.splitlines()]
    commands = [shlex.split(line)[2:] for line in lines if line.startswith("$ earlyvision")]
    assert commands and all(make_parser().parse_args(words).run for words in commands)
