"""The examples on the manual's page about the protocol."""

import re
from pathlib import Path

import numpy as np

from earlyvision_firmware.images import find_image
from earlyvision_hdl.spec import coding
from earlyvision_hdl.spec.job import Coding

TEXT = (Path(__file__).parents[2] / "docs/reference/protocol.md").read_text(encoding="utf-8")


def test_the_program_prints_the_boards_identity(capsys):
    [program] = re.findall(r"^```python\n(.*?)^```", TEXT, re.DOTALL | re.MULTILINE)
    exec(program, {})
    assert capsys.readouterr().out == f"{find_image('icebreaker', 'surface').identity}\n"


def test_the_coded_words_are_what_the_codec_gives():
    [(numbers, digits)] = re.findall(r"the block ([\d, ]+) is the bytes `([0-9A-F ]+)`", TEXT)
    words, code = np.array(numbers.split(","), np.uint16), bytes.fromhex(digits)
    assert coding.Blocks(coding.to_residuals(words, Coding.STEPS)).pack(np.array([0])) == [code]
    np.testing.assert_array_equal(coding.from_residuals(coding.unpack([code], [1]), Coding.STEPS), words)
