"""The command line, as a user types it."""

import dataclasses
import json
import os
import struct
import subprocess
import sys
import zlib
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from serial.tools.list_ports_common import ListPortInfo

import earlyvision
from earlyvision.cli import main
from earlyvision.devices import opening as devices
from earlyvision_sim import model, scenes

SCENE = scenes.steps(24, 32)
DEPTH = np.nan_to_num(SCENE.measure(share=0.5, noise=5)).round().astype(np.uint16)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(DEPTH).save("depth.png")
    Image.fromarray(SCENE.guide).save("guide.png")


def command(line):
    return main(line.split())


def picture(name):
    with Image.open(name) as image:
        return np.asarray(image)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refusal(capfd, line, code):
    """Run a command that must fail with one line and touch no file, and return that line."""
    before = contents()
    assert command(line) == code
    out, err = capfd.readouterr()
    assert out == ""
    assert err.startswith("earlyvision: ") and err.count("\n") == 1, err
    assert contents() == before
    return err


def test_surface_writes_what_the_function_returns(capfd):
    assert command("surface depth.png --guide guide.png -o o.png --lines l.png --plot p.png --json -q") == 0
    expected = earlyvision.surface(DEPTH, SCENE.guide, lines=True)
    np.testing.assert_array_equal(picture("o.png"), expected.depth, strict=True)
    np.testing.assert_array_equal(picture("l.png"), 255 * expected.lines)
    assert picture("p.png").std() > 10
    out, err = capfd.readouterr()
    assert json.loads(out).keys() == {"device", "seconds"}
    assert err == ""


def test_integer_depth_keeps_its_fraction_in_pfm():
    assert command("surface depth.png -o out.pfm --effort quick --fill-distance 0") == 0
    expected = earlyvision.surface(DEPTH, effort="quick").unrounded * (DEPTH > 0)
    assert (expected % 1).any()
    np.testing.assert_array_equal(picture("out.pfm"), expected)


def test_a_profile_stays_a_profile():
    np.save("profile.npy", DEPTH[12] / 1000)
    assert command("surface profile.npy -o out.npy --lines lines.png --plot plot.png") == 0
    assert np.load("out.npy").shape == (32,)
    assert picture("lines.png").shape == (1, 32)


def test_a_virtual_board_gives_the_files_of_the_model(capfd):
    line = "surface depth.png --guide guide.png -o {0}.png --lines {0}-lines.png --effort quick --device {0}"
    assert command(line.format("model")) == 0
    assert command(line.format("virtual") + " --board icebreaker --json") == 0
    for name in ("{}.png", "{}-lines.png"):
        assert Path(name.format("virtual")).read_bytes() == Path(name.format("model")).read_bytes()
    figures = json.loads(capfd.readouterr().out)
    assert figures["device"] == "virtual"
    assert all(
        figures[name] > 0 for name in ("seconds", "cycles", "clock_hz", "bytes_sent", "bytes_received")
    )


def save_bad_files():
    png = Path("depth.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 10**5, 10**5) + png[24:29]
    Path("huge.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    Path("huge.pgm").write_bytes(b"P5 100000 100000 65535\n\0\1")
    Path("huge.pfm").write_bytes(b"Pf\n100000 100000\n-1\n\0\0\0\1")
    with Path("huge.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 2}
        )
    Path("cut.png").write_bytes(png[: len(png) // 2])
    Path("cut.pgm").write_bytes(b"P5 32 24 65535\n\0\1")
    for suffix in ("png", "pgm", "pfm", "tif", "npy", "jpg"):
        Path(f"text.{suffix}").write_text("not a picture\nat all")
    Path("empty.png").touch()
    Path("folder.png").mkdir()
    Path("link.png").symlink_to("depth.png")
    Image.fromarray(0 * DEPTH).save("zeros.png")
    Image.fromarray(SCENE.guide[:20]).save("short.png")
    Image.fromarray(SCENE.guide).quantize().save("paletted.png")
    np.save("nan.npy", np.full((4, 4), np.nan))
    np.save("metres.npy", DEPTH / 1000)
    np.save("deep.npy", DEPTH * np.int32(100))
    np.save("radius.npy", 6378137 + SCENE.truth / 1000)
    np.save("stack.npy", np.stack([DEPTH] * 3))
    np.save("pickle.npy", np.array([{}]))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent.png", "no such file"),
        ("folder.png", "holds no .png"),
        *((f"text.{suffix}", f"not a .{suffix} file") for suffix in ("png", "pgm", "pfm", "tif", "npy")),
        *((name, "damaged") for name in ("empty.png", "cut.png", "cut.pgm", "huge.npy", "pickle.npy")),
        *((f"huge.{suffix}", "100000x100000, over the limit") for suffix in ("png", "pgm", "pfm")),
        ("text.jpg", "as depth"),
        ("stack.npy", "one frame a file"),
        ("zeros.png", "no samples"),
        ("nan.npy", "no samples"),
        ("guide.png", "colour picture"),
        ("paletted.png", "colour picture"),
        ("depth.png --guide short.png", "the guide is 32x20 and the depth is 32x24"),
        ("depth.png --guide text.jpg", "not a .jpg file"),
        ("metres.npy", "only whole numbers"),
        ("deep.npy", "only whole numbers"),
        ("radius.npy -o out.pfm", "too coarse"),
        ("depth.png -o out.jpg", "end the name with"),
        ("depth.png -o depth.png", "also an input"),
        ("depth.png -o link.png", "also an input"),
        ("depth.png --guide guide.png --plot guide.png", "also an input"),
        ("depth.png --lines out.png", "two outputs"),
        ("depth.png --plot absent/plot.png", "no folder"),
        ("depth.png -o folder.png", "is a folder"),
        ("depth.png --lines lines.jpg", "end its name with .png"),
        ("depth.png --fill-distance far", "neither a number"),
        ("depth.png --fill-distance -2", "0 or more"),
        ("depth.png --baud 0", "no baud rate"),
        ("depth.png --effort most", "invalid choice"),
    ],
)
def test_bad_input_is_refused_before_the_device_is_opened(capfd, words, cause):
    save_bad_files()
    assert cause in refusal(capfd, f"surface -o out.png --device ./absent-port {words}", 2)


def test_a_frame_beyond_the_board_is_refused(capfd):
    np.save("wide.npy", np.ones((480, 640)))
    assert "640" in refusal(capfd, "surface wide.npy -o out.npy -q --device virtual --board icebreaker", 2)


def test_an_unknown_board_is_refused(capfd):
    assert "icebreaker" in refusal(capfd, "surface depth.png -o out.png --device virtual --board other", 2)


@pytest.mark.parametrize("verb", ["surface depth.png -o out.png", "info"])
def test_an_absent_port_is_named(capfd, verb):
    assert "./absent-port" in refusal(capfd, f"{verb} --device ./absent-port", 3)


def test_a_silent_port_is_named(capfd):
    ends = os.openpty()
    try:
        port = os.ttyname(ends[1])
        assert port in refusal(capfd, f"surface depth.png -o out.png --device {port}", 3)
    finally:
        for end in ends:
            os.close(end)


def test_ctrl_c_leaves_no_file(capfd, monkeypatch):
    def interrupt(job):
        raise KeyboardInterrupt

    monkeypatch.setattr(model, "run", interrupt)
    assert "interrupted" in refusal(capfd, "surface depth.png -o out.png", 130)


def test_info_names_tools_and_boards(capfd):
    assert command("info") == 0
    out = capfd.readouterr().out
    assert all(word in out for word in ("verilator", "ulx3s-85f", "icebreaker"))
    assert command("info --device virtual --board icebreaker --json") == 0
    assert json.loads(capfd.readouterr().out)["identity"]["board"] == "icebreaker"


def test_info_lists_likely_boards_and_opens_no_port(capfd, monkeypatch):
    ports = [ListPortInfo(name, skip_link_detection=True) for name in ("./ulx3s", "./modem", "./built-in")]
    (ports[0].vid, ports[0].pid), (ports[1].vid, ports[1].pid) = (0x0403, 0x6015), (0x1234, 0x6015)
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: ports)
    monkeypatch.setattr("serial.Serial", None)
    assert command("info") == 0
    assert "may be ulx3s (USB 0403:6015" in capfd.readouterr().out
    assert command("info --json") == 0
    assert [port["port"] for port in json.loads(capfd.readouterr().out)["ports"]] == ["./ulx3s"]


def test_options_may_come_before_the_depth():
    assert command("surface --guide guide.png depth.png -o before.png") == 0
    assert command("surface depth.png -o after.png --guide guide.png") == 0
    assert Path("before.png").read_bytes() == Path("after.png").read_bytes()


def test_the_demo_beats_interpolation_on_the_motorcycle(capfd):
    assert command("demo --all --device model --effort quick -o pictures --json") == 0
    errors = json.loads(capfd.readouterr().out)["surface"]["errors"]
    assert errors["earlyvision"] < min(errors["griddata nearest"], errors["griddata linear"])
    assert picture("pictures/surface.png").shape[1] > 2 * 700


@pytest.mark.parametrize("flipped", [None, "surface", "lines"])
def test_the_demo_notices_one_wrong_bit(capfd, monkeypatch, flipped):
    open_device = devices.open_device

    @contextmanager
    def open_faulty_device(*words, **options):
        with open_device(*words, **options) as device:
            run = device.run

            def faulty_run(job):
                ran = run(job)
                values = getattr(ran.result, flipped).copy()
                values.flat[100] ^= 1
                return dataclasses.replace(ran, result=dataclasses.replace(ran.result, **{flipped: values}))

            monkeypatch.setattr(device, "run", faulty_run if flipped else run)
            yield device

    monkeypatch.setattr(scenes, "motorcycle", lambda: SCENE)
    monkeypatch.setattr(devices, "open_device", open_faulty_device)
    line = "demo -q --board icebreaker --effort quick"
    if flipped:
        assert "1 of the 2,304 values" in refusal(capfd, line, 3)
    else:
        assert command(line) == 0
        assert "all 2,304 values equal" in capfd.readouterr().out


def test_the_model_needs_no_tool_and_no_heavy_import():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "earlyvision", "surface", "depth.png", "-o", "out.png"],
        env=os.environ | {"PATH": ""},
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"amaranth", "matplotlib", "cocotb", "skimage"}
    assert picture("out.png").all()
