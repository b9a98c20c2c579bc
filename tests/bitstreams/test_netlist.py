"""The iCEBreaker's netlist, as it was routed, under the real driver. `make bitstreams` runs these."""

import json

import numpy as np
import pytest

import earlyvision
from earlyvision_firmware.build import build
from earlyvision_firmware.images import find_image
from earlyvision_sim import model, scenes
from earlyvision_sim.model.surface.stimulus import random_job
from earlyvision_sim.virtual import serve_netlist

IMAGE = find_image("icebreaker", "surface")

BAUD = 1200
"""A pseudo-terminal has no rate, so this only sets the driver's time-outs, for a slow simulation."""


@pytest.fixture(scope="module")
def netlist(tmp_path_factory):
    return build(IMAGE, tmp_path_factory.mktemp("icebreaker")).netlist


@pytest.fixture(scope="module")
def board(netlist):
    with serve_netlist(IMAGE, netlist) as path, earlyvision.open_device(path, baud=BAUD) as device:
        yield device
        assert device.driver.exchange.requests_resent == 0


def test_the_pll_that_is_not_simulated_makes_the_clock(netlist):
    cells = json.loads(netlist.read_text())["modules"]["top"]["cells"].values()
    [pll] = (cell["parameters"] for cell in cells if cell["type"] == "SB_PLL40_PAD")
    reference, feedback, output = (int(pll[name], 2) for name in ("DIVR", "DIVF", "DIVQ"))
    assert pll["FEEDBACK_PATH"] == "SIMPLE"
    assert 12e6 / (reference + 1) * (feedback + 1) / 2**output == IMAGE.clock_hz


def test_the_netlist_names_its_image(board):
    assert board.identity == IMAGE.identity


@pytest.mark.parametrize(
    ("seed", "height", "width"),
    [(0, 1, 1), (1, 13, 22), (3, 16, 9), (5, 12, 17), (10, 7, 30), (7, 5, IMAGE.limits.line_width)],
)
def test_a_random_job_gives_the_bits_of_the_model(board, seed, height, width):
    job = random_job(seed, height, width)
    done, expected = board.run(job).result, model.run(job)
    np.testing.assert_array_equal(done.surface, expected.surface)
    np.testing.assert_array_equal(done.lines, expected.lines)


def test_a_real_frame_gives_the_bits_of_the_model(board):
    scene = scenes.motorcycle()
    patch = np.s_[160:184, 250:282]
    depth, guide = scene.measure(share=0.3, noise=0.2)[patch], scene.guide[patch]
    done, expected = (
        earlyvision.surface(depth, guide, device=device, effort="quick", lines=True)
        for device in (board, "model")
    )
    assert expected.lines.any()
    np.testing.assert_array_equal(done.unrounded, expected.unrounded)
    np.testing.assert_array_equal(done.line_processors, expected.line_processors)


def test_each_of_the_four_sprams_holds_its_own_words(board):
    rng = np.random.default_rng(0)
    addresses = range(0, IMAGE.limits.memory_words, IMAGE.limits.memory_words // 16)
    writes = [(address, rng.integers(1 << 16, size=40, dtype=np.uint16)) for address in addresses]
    np.testing.assert_array_equal(board.driver.read_back(writes), [words for _, words in writes])
