"""One-dimensional depth profiles in CSV files."""

from pathlib import Path

import numpy as np
import pytest

from earlyvision.cli import main
from earlyvision.files.profiles import read_profile

CLEAN = [0, 0, np.nan, 4.5]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "0\n0\nnan\n4.5\n",
        "\ufeffDepth\r\n0\r\n0\r\nNaN\r\n4.5\r\n\r\n",
        "x,depth\n0,0\n1,0\n2,\n3,4.5\n",
        "X;Y\n0,1;0\n0,2;0\n\n0,4;4,5\n",
        "30,4.5\n0,0\n10,0\n",
    ],
)
def test_a_profile_is_read_as_people_save_it(text):
    Path("in.csv").write_text(text, encoding="utf-8")
    np.testing.assert_allclose(read_profile(Path("in.csv"))[1], CLEAN, atol=1e-300)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1\n\n2\n", "row 2 of in.csv is blank"),
        ("0,1\n1,two\n", "row 2"),
        ("0,1\n0,2\n", "same x"),
        ("0,1\n0.3,2\n0.75,3\n", "not evenly spaced"),
        ("0,1\n1,1\n1e12,2\n", "100,000"),
    ],
)
def test_a_profile_that_cannot_be_used_is_refused(text, cause, capsys):
    Path("in.csv").write_text(text)
    assert main(["membrane", "in.csv", "-o", "out.csv"]) == 2
    assert cause in capsys.readouterr().err and not Path("out.csv").exists()
