"""Fixtures that tests in several folders share."""

from pathlib import Path

import pytest

from earlyvision.cli import main


@pytest.fixture
def refusal(capfd):
    """Runs a command that must fail with one line and change no file, and returns that line."""

    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def run(line, code):
        before = contents()
        assert main(line.split()) == code
        out, err = capfd.readouterr()
        assert out == ""
        assert err.startswith("earlyvision: ") and err.count("\n") == 1, err
        assert contents() == before
        return err

    return run
