"""The smallest board, on a frame that takes much of its memory."""

import numpy as np
import pytest

import earlyvision
from earlyvision_sim import scenes

SCENE = scenes.steps(96, 128)


@pytest.mark.parametrize("share", [1, 0.05])
def test_a_guided_128x96_frame_and_its_lines_have_the_bits_of_the_model(share):
    depth = SCENE.measure(share=share, noise=5)
    done, expected = (
        earlyvision.surface(depth, SCENE.guide, device=device, board="icebreaker", effort="quick", lines=True)
        for device in ("virtual", "model")
    )
    assert expected.lines.any()
    np.testing.assert_array_equal(done.unrounded, expected.unrounded)
    np.testing.assert_array_equal(done.line_processors, expected.line_processors)
