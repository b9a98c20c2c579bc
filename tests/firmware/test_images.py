import pytest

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
    assert stages == [24, 24, 12]


@pytest.mark.parametrize(("safe", "multiple"), [(False, 4), (True, 2)])
def test_the_safe_image_is_slower_and_infers_its_multipliers(safe, multiple):
    image = find_image("ulx3s-12f", "surface", safe=safe, stages=1, line_width=16)
    text = netlist(image)
    assert image.clock_hz == multiple * 25_000_000
    assert f"\\CLKFB_DIV {multiple}\n" in text
    assert ("MULT18X18D" in text) != safe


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
    ],
)
def test_impossible_images_are_refused(board, engine, options, complaint):
    with pytest.raises(InputError, match=complaint):
        find_image(board, engine, **options)
