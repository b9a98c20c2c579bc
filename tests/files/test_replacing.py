"""Neither an interrupt nor a mistyped folder loses a user's files."""

import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from earlyvision import InputError
from earlyvision.cli import main
from earlyvision.files.write import write_all


@pytest.mark.parametrize("when", ["a", "b"])
def test_an_interrupt_waits_for_the_last_rename(tmp_path, monkeypatch, when):
    paths, replace = [tmp_path / "a", tmp_path / "b"], Path.replace
    write_all(dict.fromkeys(paths, b"old"))

    def interrupted(draft, target):
        replace(draft, target)
        if target.name == when:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Path, "replace", interrupted)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write_all(dict.fromkeys(paths, b"new"))
    finally:
        signal.signal(signal.SIGINT, usual)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"] * 2


def test_a_failed_rename_puts_the_old_files_back(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(InputError, match="cannot write"):
        write_all({tmp_path / "a": b"new", tmp_path / "folder": b"new"})
    assert (tmp_path / "a").read_bytes() == b"old" and len([*tmp_path.iterdir()]) == 2


@pytest.mark.parametrize("suffix", ["png", "pgm", "tif"])
def test_a_sequence_replaces_only_its_own_pictures_unasked(tmp_path, monkeypatch, capfd, suffix):
    monkeypatch.chdir(tmp_path)
    frame = Image.fromarray(np.random.default_rng(0).integers(90, 99, (8, 12), np.uint8))
    for folder in ("depth", "other"):
        Path(folder).mkdir()
        frame.save(f"{folder}/0.{suffix}")
    other = Path(f"other/0.{suffix}")
    command, before = ["surface", "depth", "-o", "other", "--lines", "lines", "-q"], other.read_bytes()
    assert main(command) == 2 and "--overwrite" in capfd.readouterr().err
    assert other.read_bytes() == before
    assert main([*command, "--overwrite"]) == main(command) == 0
    with Image.open(other) as result:
        assert np.shape(result) == (8, 12)
