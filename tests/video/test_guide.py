"""The guide's pyramid in a surface core gives the bond codes that the host would."""

from itertools import islice

import numpy as np

from earlyvision.networks.surface.guide import contrasts
from earlyvision_hdl.spec.raster import BOND
from earlyvision_hdl.spec.surface.video import GUIDE_LEVELS
from earlyvision_hdl.spec.video.registers import CONTRASTS, GUIDE_TABLES
from earlyvision_hdl.surface.guide import GuidePyramid
from earlyvision_sim.benches.harness.launch import run_bench

LINE_WIDTH = 130
FRAMES = [(5, 130), (1, 1), (131, 1), (1, 129), (67, 3), (2, 2), (9, 7)]
"""Every level has bonds each way, and odd sizes bring its pixels as close together as they can come."""


def test_gateware_equals_the_hosts_codes(tmp_path):
    rng = np.random.default_rng(1)
    # Neighbouring contrasts have different codes, so that a wrong rounding shows.
    tables = np.uint8([(np.arange(CONTRASTS) + 5 * n) % BOND.highest for n in range(len(GUIDE_TABLES))])
    pictures = [rng.integers(256, size=(*frame, 3), dtype=np.uint8) for frame in FRAMES]
    pictures.append(np.tile(np.uint8([0, 255, 0]).repeat([64, 64, 2])[:, None], (1, 1, 3)))
    levels = [list(islice(contrasts(picture), GUIDE_LEVELS)) for picture in pictures]
    pyramid = GuidePyramid(LINE_WIDTH, GUIDE_LEVELS, tables.tolist())
    run_bench(pyramid, "surface.guide", tmp_path, pictures=pictures, contrasts=levels, tables=tables)
