"""`earlyvision surface`, as a user types it."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import earlyvision
from earlyvision.cli import main
from earlyvision_sim import scenes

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


def test_surface_writes_what_the_function_returns(capfd):
    assert command("surface depth.png --guide guide.png -o o.png --lines l.png --json -q") == 0
    expected = earlyvision.surface(DEPTH, SCENE.guide, lines=True)
    np.testing.assert_array_equal(picture("o.png"), expected.depth, strict=True)
    np.testing.assert_array_equal(picture("l.png"), 255 * expected.lines)
    out, err = capfd.readouterr()
    assert json.loads(out).keys() == {"device", "seconds", "kind"}
    assert err == ""


def test_the_plot_shows_the_inputs_and_the_result_on_the_colour_bars_scale(plotted):
    assert command("surface depth.png --guide guide.png -o o.png --plot p.png") == 0
    expected, plot, sampled = earlyvision.surface(DEPTH, SCENE.guide, lines=True), plotted("p.png"), DEPTH > 0
    [bar] = plot.colour_bars
    np.testing.assert_allclose(bar.get_clim(), (SCENE.truth.min(), SCENE.truth.max()), rtol=0.02)
    np.testing.assert_array_equal(plot.pixels("Surface: 100.0%"), bar.to_rgba(expected.unrounded))
    np.testing.assert_array_equal(
        plot.pixels(f"Samples: {sampled.mean():.1%}"), bar.to_rgba(np.where(sampled, DEPTH, np.nan))
    )
    assert expected.lines.any()
    np.testing.assert_array_equal(plot.marks("Lines"), expected.lines)
    np.testing.assert_array_equal(plot.pixels("Guide"), SCENE.guide)


def test_integer_depth_keeps_its_fraction_in_pfm():
    assert command("surface depth.png -o out.pfm --effort quick --fill-distance 0") == 0
    expected = earlyvision.surface(DEPTH, effort="quick", fill_distance="all").unrounded * (DEPTH > 0)
    assert (expected % 1).any()
    np.testing.assert_array_equal(picture("out.pfm"), expected)


def test_a_profile_stays_a_profile(plotted):
    np.save("profile.npy", DEPTH[12] / 1000)
    assert command("surface profile.npy -o out.npy --lines lines.png --plot plot.png") == 0
    assert np.load("out.npy").shape == (32,)
    assert picture("lines.png").shape == (1, 32)

    [axes], breaks = plotted("plot.png").figure.axes, np.flatnonzero(picture("lines.png"))
    samples, surface = (line.get_ydata() for line in axes.lines)
    np.testing.assert_array_equal(samples, np.where(DEPTH[12], DEPTH[12] / 1000, np.nan))
    np.testing.assert_array_equal(surface, np.insert(np.load("out.npy"), breaks, np.nan))
    assert breaks.size and [ends[0, 0] + 0.5 for ends in axes.collections[0].get_segments()] == [*breaks]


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
def test_bad_input_is_refused_before_the_device_is_opened(refusal, words, cause):
    save_bad_files()
    assert cause in refusal(f"surface -o out.png --device ./absent-port {words}", 2)


def test_a_frame_beyond_the_board_is_refused(refusal):
    np.save("wide.npy", np.ones((480, 640)))
    assert "640" in refusal("surface wide.npy -o out.npy -q --device virtual --board icebreaker", 2)


def test_options_may_come_before_the_depth():
    assert command("surface --guide guide.png depth.png -o before.png") == 0
    assert command("surface depth.png -o after.png --guide guide.png") == 0
    assert Path("before.png").read_bytes() == Path("after.png").read_bytes()
