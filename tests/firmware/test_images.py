import re
from fractions import Fraction

import pytest
from amaranth import ClockDomain, Module
from amaranth.back import rtlil

from earlyvision_firmware.boards import BOARDS
from earlyvision_firmware.images import find_image
from earlyvision_firmware.top import Top
from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.job import Limits


def netlist(image):
    platform = image.board.platform(vendor_cells=image.vendor_cells)
    return platform.prepare(Top(image)).files["top.il"]


@pytest.mark.parametrize("board", BOARDS)
def test_every_board_holds_the_surface_engine(board):
    assert find_image(board, "surface").identity.board == board


def test_options_replace_the_usual_size():
    image = find_image("ulx3s-85f", "surface", stages=7, line_width=1920)
    assert image.limits == Limits(stages=7, line_width=1920, memory_words=1 << 24)


def test_lines_that_outgrow_the_buffers_cost_stages():
    stages = [
        find_image("ulx3s-85f", "surface", line_width=width).limits.stages for width in (64, 1920, 3840)
    ]
    assert stages == [24, 24, 11]


@pytest.mark.parametrize(("safe", "multiple"), [(False, 4), (True, 2)])
def test_the_safe_image_is_slower_and_infers_its_multipliers(safe, multiple):
    image = find_image("ulx3s-12f", "surface", safe=safe, stages=1, line_width=16)
    text = netlist(image)
    assert image.clock_hz == multiple * 25_000_000
    assert f"\\CLKFB_DIV {multiple}\n" in text
    assert ("MULT18X18D" in text) != safe


def pll_parameters(board, clock_hz):
    m = Module()
    m.domains.sync = ClockDomain()
    platform = board.platform(vendor_cells=True)
    board.clock(m, platform, clock_hz)
    text = rtlil.convert(m, platform=platform, ports=[])
    return {name: int(value) for name, value in re.findall(r"parameter (?:signed )?\\(\w+) (\d+)\n", text)}


@pytest.mark.parametrize("clock_hz", BOARDS["ulx3s-85f"].clocks_hz)
def test_the_ecp5_pll_keeps_to_its_data_sheet(clock_hz):
    pll = pll_parameters(BOARDS["ulx3s-85f"], clock_hz)
    detector = Fraction(25_000_000, pll["CLKI_DIV"])
    assert detector * pll["CLKFB_DIV"] == clock_hz
    assert 10e6 <= detector <= 400e6
    assert 400e6 <= clock_hz * pll["CLKOP_DIV"] <= 800e6


@pytest.mark.parametrize("clock_hz", BOARDS["icebreaker"].clocks_hz)
def test_the_ice40_pll_keeps_to_its_data_sheet(clock_hz):
    pll = pll_parameters(BOARDS["icebreaker"], clock_hz)
    detector = Fraction(12_000_000, pll["DIVR"] + 1)
    oscillator = detector * (pll["DIVF"] + 1)
    assert oscillator / 2 ** pll["DIVQ"] == clock_hz
    assert 10e6 <= detector < 17e6 and pll["FILTER_RANGE"] == 1
    assert 533e6 <= oscillator <= 1066e6
    assert 16e6 <= clock_hz <= 275e6


@pytest.mark.parametrize("board", [name for name in BOARDS if name.startswith("ulx3s")])
def test_the_esp32_boot_pin_of_every_revision_is_an_input_pulled_up(board):
    image = find_image(board, "surface", stages=1, line_width=16)
    files = image.board.platform(vendor_cells=True).prepare(Top(image)).files
    for site in ("L2", "F1"):
        [port] = re.findall(rf'LOCATE COMP "(\S+)" SITE "{site}"', files["top.lpf"])
        assert re.search(rf'IOBUF PORT "{re.escape(port)}"[^;]* PULLMODE=UP', files["top.lpf"])
        assert re.search(rf"wire width 2 input \d+ +\\{port.split('[')[0]}\n", files["top.il"])


@pytest.mark.parametrize(
    ("board", "engine", "options", "complaint"),
    [
        ("ulx3s", "surface", {}, "choose from ulx3s-85f"),
        ("icebreaker", "os.path", {}, "no engine 'os.path'; choose from"),
        ("icebreaker", "surface", {"stages": 0}, "at least 1"),
        ("icebreaker", "surface", {"stages": 1000}, "1000"),
        ("icebreaker", "surface", {"line_width": 10**9}, "1000000000"),
        ("icebreaker", "surface", {"clock_hz": 30_000_000}, "24 MHz"),
        ("ulx3s-12f", "surface", {"clock_hz": 101_000_000}, "101 MHz"),
        ("ulx3s-12f", "surface", {"clock_hz": 5_000_000}, "5 MHz"),
        ("ulx3s-12f", "surface", {"clock_hz": 80_000_000}, "80 MHz; choose from .* 75, 87.5, 100"),
    ],
)
def test_impossible_images_are_refused(board, engine, options, complaint):
    with pytest.raises(InputError, match=complaint):
        find_image(board, engine, **options)
