"""Boards from outside the package: by file, by module and by entry point."""

import gc
import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from amaranth import ClockDomain, Module
from amaranth.back import rtlil
from amaranth_boards.icebreaker import ICEBreakerPlatform

import earlyvision
from earlyvision.cli import main
from earlyvision_firmware.boards import BOARDS, Board, Size, find_board
from earlyvision_firmware.boards.checks import checked
from earlyvision_firmware.boards.icebreaker import Icebreaker
from earlyvision_firmware.images import engines_for, find_image, images_by_width
from earlyvision_firmware.top import Top
from earlyvision_sim import scenes
from earlyvision_sim.virtual import compiler

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "contributing" / "adding-a-board.md"

pytestmark = pytest.mark.usefixtures("home")


def install(distribution, **boards):
    """A distribution as pip would leave it, in a folder of its own on `sys.path`."""
    info = Path(f"site-{distribution}", f"{distribution}-1.0.dist-info").absolute()
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.0\n")
    points = "".join(f"{name} = {value}\n" for name, value in boards.items())
    (info / "entry_points.txt").write_text(f"[earlyvision.boards]\n{points}")
    sys.path.append(str(info.parent))
    return info.parent


def install_arty():
    site = install("arty", **{"arty-a7-35": "packaged_arty:ArtyA7"})
    (site / "packaged_arty.py").write_text(Path("arty_a7.py").read_text())


def variant(body, file="mine.py"):
    imports = "from arty_a7 import *\nfrom earlyvision_hdl.store.ram import PortParams, RamStore\n"
    Path(file).write_text(f"{imports}class Mine(ArtyA7):\n    {body}\n")
    return f"{file}:Mine"


@pytest.mark.parametrize("board", [f"{ROOT}/examples/arty_a7.py:ArtyA7", "arty_a7:ArtyA7", "arty-a7-35"])
def test_the_arty_gives_the_bits_of_the_model(board):
    install_arty()
    scene = scenes.steps(48, 64)
    depth = scene.measure(share=0.2, noise=5)
    with earlyvision.open_device("virtual", board=board) as device:
        done = earlyvision.surface(depth, scene.guide, device=device, effort="quick", lines=True)
        assert device.identity.board == "arty-a7-35"
        assert (device.identity.limits.stages, device.identity.limits.memory_words) == (4, 1 << 16)
    expected = earlyvision.surface(depth, scene.guide, effort="quick", lines=True)
    assert expected.lines.any()
    np.testing.assert_array_equal(done.unrounded, expected.unrounded)
    np.testing.assert_array_equal(done.line_processors, expected.line_processors)


def test_the_arty_passes_its_self_test(capfd):
    assert main(["selftest", "--board", "arty_a7.py:ArtyA7", "--json"]) == 0
    assert "surface on arty-a7-35" in capfd.readouterr().out


def test_the_mmcm_keeps_to_its_data_sheet():
    board = find_board("arty_a7:ArtyA7")
    assert board.safe_clock_hz == 50_000_000
    for clock_hz in board.clocks_hz:
        m = Module()
        m.domains.sync = ClockDomain()
        platform = board.platform(vendor_cells=True)
        board.clock(m, platform, clock_hz)
        text = rtlil.convert(m, platform=platform, ports=[])
        mmcm = {name: float(value) for name, value in re.findall(r'parameter real \\(\w+) "(.*)"', text)}
        detector, multiplier = 1e9 / mmcm["CLKIN1_PERIOD"], mmcm["CLKFBOUT_MULT_F"]
        divider = mmcm["CLKOUT0_DIVIDE_F"]
        assert detector == platform.default_clk_frequency and 10e6 <= detector <= 450e6
        assert 600e6 <= detector * multiplier <= 1200e6
        assert 2 <= multiplier <= 64 and 2 <= divider <= 128 and multiplier % 0.125 == divider % 0.125 == 0
        assert detector * multiplier / divider == clock_hz


def test_the_virtual_boards_cache_follows_the_boards_source(monkeypatch):
    monkeypatch.setattr(compiler, "compile_program", lambda name, inputs, *_: tuple(inputs))
    store = "memory_words = 256\n    def store(self, words, hz): return RamStore(PortParams(8, {}), words)"
    bodies = [
        store.format(3),
        store.format(4),
        "pass",
        "fifo_bytes = 2048",
        "coded, fifo_bytes = True, 2048",
        "memory_words = 256",
    ]
    keys = []
    for body in [*bodies, f"{bodies[0]}  # a comment"]:
        reference = variant(body)
        image = find_image(reference, "surface")
        keys.append(compiler.compile_board(image))
        del sys.modules[type(image.board).__module__]  # as in a new process
    assert len(set(keys)) == len(bodies)
    assert keys[-1] == keys[0]


def test_three_attributes_make_a_board():
    class Least(Board):
        platform_class = ICEBreakerPlatform
        memory_words = 1 << 12
        sizes = {"surface": Size(1, 32), "plate": [Size(2, 16), Size(1, 64)]}  # noqa: RUF012

    image = find_image(Least, "surface", safe=True)
    assert (image.name, image.clock_hz, image.board.bitstream_suffix) == ("least-surface", 12_000_000, ".bin")
    assert engines_for(Least) == ["surface", "plate"]
    assert [each.limits.stages for each in images_by_width(Least, "plate")] == [2, 1]
    pins = image.board.platform(vendor_cells=True).prepare(Top(image)).files["top.pcf"]
    assert all(name in pins for name in ("set_frequency clk12_0", "uart_0__rx", "led_0", "led_1"))


def test_a_family_of_instances_is_a_plug_in_too():
    Path("family.py").write_text(
        "from earlyvision_firmware.boards import Size\n"
        "from earlyvision_firmware.boards.icebreaker import Icebreaker, ICEBreakerPlatform\n"
        "class Family(Icebreaker):\n"
        "    sizes = {'surface': Size(1, 64)}\n"
        "SMALL = Family('small', ICEBreakerPlatform)\n"
    )
    assert find_image("family:SMALL", "surface").name == "small-surface"
    assert isinstance(find_board("family:SMALL"), Icebreaker)


@pytest.mark.parametrize("name", BOARDS)
def test_our_own_boards_pass_the_checks_of_a_plug_in(name):
    assert checked(BOARDS[name], name).name == name


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("name = 'icebreaker'", "has the built-in name 'icebreaker'"),
        ("name = 'My board'", "is named 'My board'"),
        ("memory_words = 6.5e4", "65000.0 for `memory_words`"),
        ("sizes = {}", "has no `sizes`"),
        ("sizes = {'surfce': Size(1, 8)}", "'surfce', which is no engine"),
        ("sizes = {'surface': (1, 8)}", "give Size(stages, line_width)"),
        ("sizes = {'plate': Size(1, 8)}", "add it to the board's `sizes`"),
        ("clock_hz = 100e6", "give hertz as an integer"),
        ("clock_hz = 90_000_000", "90000000 Hz that is not among its `clocks_hz`"),
        ("usb_id = '0403:6010'", "for `usb_id`"),
        ("coded = True", "a codec needs a packet FIFO of 2048 bytes"),
        ("coded, memory_words = True, 4096", "needs over 32,640 `memory_words`"),
        ("ethernet = True", "Ethernet needs the codec"),
        ("fifo_bytes = 1000", "1000 bytes is not a power of two"),
        ("from amaranth_boards.tinyfpga_bx import TinyFPGABXPlatform as platform_class", "no `uart`"),
        ("import absent_module", "ModuleNotFoundError: No module named 'absent_module'"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit('two\\nlines')", "SystemExit: two lines"),
        ("def store(self, words, clock_hz): pass", "returns None, which is not a Store"),
        ("def attach(self, m, platform, system): platform.request('lamp')", "lamp#0 does not exist"),
        ("clock, clock_hz = Board.clock, 50_000_000", "it needs a `clock` method"),
    ],
)
def test_a_broken_board_is_one_line(refusal, recwarn, body, cause):
    assert cause in refusal(f"build {variant(body)} surface -q", 2)
    gc.collect()  # Amaranth warns of an unfinished design as it is freed
    assert not recwarn.list


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        ("arty", "there is no board 'arty'; choose from ulx3s-85f"),
        ("arty_a7.py", "names no class"),
        ("arty_a7:", "names no class"),
        ("absent.py:Arty", "there is no file absent.py"),
        ("absent:Arty", "No module named 'absent'"),
        ("arty_a7:Arty", "arty_a7 has no Arty"),
        ("arty_a7:VCO_HZ", "is not a subclass of"),
        ("arty_a7:Board", "has no `platform_class` or `memory_words`"),
    ],
)
def test_a_wrong_reference_is_one_line(refusal, board, cause):
    assert cause in refusal(f"info --device virtual --board {board}", 2)


def test_flash_says_what_a_board_lacks(refusal):
    assert "`loader_name` and `usb_id`" in refusal(f"flash {variant('loader_name = None')} surface", 2)


def test_info_lists_plug_ins_and_a_broken_one_stops_no_other(capfd, refusal):
    install_arty()
    arty = "packaged_arty:ArtyA7"
    install("faulty", broken="absent_module:Board", icebreaker=arty, twice=arty, renamed=arty)
    install("rival", twice=arty)

    assert main(["info", "--json"]) == 0
    said = json.loads(capfd.readouterr().out)
    assert said["boards"] == [*BOARDS, "arty-a7-35", "renamed"]
    errors = {plugin["name"]: plugin["error"] for plugin in said["plugins"] if plugin["error"]}
    assert errors.keys() == {"broken", "icebreaker", "twice"}
    assert "icebreaker is a built-in board" in errors["icebreaker"]
    assert main(["info"]) == 0
    assert re.search(rf"plug-in arty-a7-35 +{arty} from arty\n", capfd.readouterr().out)

    assert "from faulty): ModuleNotFoundError" in refusal("build broken surface", 2)
    assert "from faulty and packaged_arty:ArtyA7 from rival" in refusal("build twice surface", 2)
    assert "icebreaker, arty-a7-35, broken" in refusal("build other surface", 2)
    assert find_image("renamed", "surface").identity.board == "renamed"
    assert find_image("ulx3s-85f", "surface").board is BOARDS["ulx3s-85f"]


def test_a_built_in_board_wins_a_clash_and_says_so(caplog):
    install("clashing", icebreaker="arty_a7:ArtyA7")
    assert find_board("icebreaker") is find_board("icebreaker") is BOARDS["icebreaker"]
    [warning] = caplog.messages
    assert "from clashing is ignored, since icebreaker is a built-in board" in warning


def test_the_manual_quotes_the_example_and_names_what_exists():
    page, example = PAGE.read_text(encoding="utf-8"), Path("arty_a7.py").read_text(encoding="utf-8")
    blocks = re.findall(r"^```py\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert blocks and all(block in example for block in blocks)

    rows = "".join(re.findall(r"^\| (`.*?) \|", page.partition("## Commands")[0], re.MULTILINE))
    public = {name for name in [*vars(Board), *Board.__annotations__] if not name.startswith("_")}
    assert set(re.findall(r"`(\w+)", rows)) == public - {"part", "toolchain", "sizes_of"}

    group, name, value = re.search(r'entry-points."(.*)"\]\n(\S+) = "(.*)"', page).groups()
    site = install("quoted", **{name: value})
    Path("arty_a7.py").rename(site / "arty_a7.py")
    assert group == "earlyvision.boards" and find_board(name).part == "xc7a35ti"
