"""Flashing, with a script in openFPGALoader's place."""

import pytest

from earlyvision_firmware.boards import find_board
from earlyvision_firmware.flash import flash
from earlyvision_hdl.spec.errors import DeviceError, InputError, MissingToolError

ULX3S = find_board("ulx3s-85f")


@pytest.fixture
def bitstream(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "my image.bit").touch()
    return tmp_path / "my image.bit"


def install_loader(folder, script):
    (folder / "openFPGALoader").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "openFPGALoader").chmod(0o755)


@pytest.mark.parametrize(("persistent", "target"), [(False, "--write-sram"), (True, "--write-flash")])
def test_the_flash_is_written_only_on_request(tmp_path, bitstream, persistent, target):
    install_loader(tmp_path, 'printf "%s\\n" "$@" > arguments')
    flash(ULX3S, bitstream, persistent=persistent)
    assert (tmp_path / "arguments").read_text().splitlines() == ["--board", "ulx3s", target, str(bitstream)]


def test_a_board_that_cannot_load_to_ram_keeps_its_flash(bitstream):
    with pytest.raises(InputError, match="only from its flash"):
        flash(find_board("icebreaker"), bitstream)


def test_failures_name_their_cause(tmp_path, bitstream):
    with pytest.raises(MissingToolError, match="openFPGALoader"):
        flash(ULX3S, bitstream)
    install_loader(tmp_path, "echo unable to open ftdi device; exit 1")
    with pytest.raises(InputError, match="no bitstream"):
        flash(ULX3S, tmp_path / "absent.bit")
    with pytest.raises(DeviceError, match="unable to open ftdi device"):
        flash(ULX3S, bitstream)
