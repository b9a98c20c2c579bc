"""macOS and Windows, as far as their differences can be imitated on Linux."""

import errno
import os
import subprocess
import sys
import termios

import numpy as np
import pytest
import serial

from earlyvision.cli import main
from earlyvision.link.links import SERIAL_WINDOW_BYTES
from earlyvision.link.serial_port import SerialPort
from earlyvision_hdl.spec.errors import DeviceError
from earlyvision_hdl.spec.packets import DEFAULT_BAUD
from earlyvision_sim.virtual import serve

# filelock and pyserial come first, since they have a backend for each system. Nothing else gets POSIX's.
AS_WINDOWS = """
import os, signal, sys
import filelock, serial.tools.list_ports
for name in ("fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"):
    sys.modules[name] = None
for name in ("fork", "getuid", "killpg", "openpty", "setsid", "ttyname"):
    delattr(os, name)
for name in ("SIGALRM", "SIGKILL", "SIGPIPE", "SIGSTOP"):
    delattr(signal, name)
from earlyvision.cli import main
sys.exit(main(sys.argv[1:]))
"""
SURFACE = "surface depth.npy -q --effort quick"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("depth.npy", np.random.default_rng(0).uniform(1, 2, (8, 8)))


def as_windows(words):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-c", AS_WINDOWS, *words.split()]
    return subprocess.run(command, env=environment, capture_output=True, encoding="cp1252")


def test_on_windows_the_model_and_a_board_need_nothing_of_posix():
    with serve("icebreaker", "surface") as path:
        for words in (f"{SURFACE} -o model.npy", f"{SURFACE} -o board.npy --device {path}", "info"):
            done = as_windows(words)
            assert (done.returncode, done.stderr) == (0, "")
    np.testing.assert_array_equal(np.load("board.npy"), np.load("model.npy"))


def test_on_windows_the_virtual_board_names_what_works_instead():
    done = as_windows(f"{SURFACE} -o out.npy --device virtual")
    assert (done.returncode, done.stderr.count("\n")) == (5, 1)
    assert "Windows lacks; use the model" in done.stderr


def test_on_windows_output_survives_a_narrow_code_page():
    done = as_windows("stereo --help")
    assert (done.returncode, done.stderr) == (0, "")
    assert "\\u2212" in done.stdout


@pytest.mark.parametrize(
    ("cause", "message"),
    [
        ("FileNotFoundError(2, 'The system cannot find the file specified.', None, 2)", "does not exist"),
        ("PermissionError(13, 'Access is denied.', None, 5)", "in use by another program"),
    ],
)
def test_on_windows_a_refused_port_is_explained(monkeypatch, cause, message):
    def refuse(path, *_, **__):
        raise serial.SerialException(f"could not open port {path!r}: {cause}")

    monkeypatch.setattr(serial, "Serial", refuse)
    with pytest.raises(DeviceError, match=message):
        SerialPort("COM7", DEFAULT_BAUD, 1)


def test_on_windows_the_port_has_room_for_all_replies_in_flight(monkeypatch):
    asked = []
    monkeypatch.setattr(serial.Serial, "open", lambda _: None)
    monkeypatch.setattr(serial.Serial, "set_buffer_size", lambda _, size: asked.append(size), raising=False)
    SerialPort("COM7", DEFAULT_BAUD, 1)
    assert asked[0] > 2 * SERIAL_WINDOW_BYTES  # every byte may be escaped


@pytest.fixture
def macos_rates(monkeypatch):
    """Rates above 230,400 have no constant there, and the call that sets them fails on a pseudo-terminal."""

    def refuse(*_):
        raise OSError(errno.ENOTTY, "Inappropriate ioctl for device")

    monkeypatch.delattr(termios, f"B{DEFAULT_BAUD}", raising=False)
    monkeypatch.setattr(serial.Serial, "BAUDRATE_CONSTANTS", {})
    monkeypatch.setattr(serial.Serial, "_set_special_baudrate", refuse)


def test_on_macos_the_virtual_board_opens(macos_rates):
    assert main(f"{SURFACE} -o model.npy".split()) == 0
    assert main(f"{SURFACE} -o board.npy --device virtual --board icebreaker".split()) == 0
    np.testing.assert_array_equal(np.load("board.npy"), np.load("model.npy"))


def test_on_macos_an_adapter_is_never_opened_at_another_rate(macos_rates, tmp_path):
    ends = os.openpty()
    (tmp_path / "cu.usbserial").symlink_to(os.ttyname(ends[1]))
    with pytest.raises(DeviceError, match="Inappropriate ioctl"):
        SerialPort("cu.usbserial", DEFAULT_BAUD, 1)
    for end in ends:
        os.close(end)
