"""The stereo network's constants, as a preset names them. `preset.json` has the shipped values."""

from earlyvision_hdl.spec.stereo.formats import CAPS, GATES, PENALTIES

from ...fitting.constants import Constant

SET = "default"
"""The network settles in one trip, so one set serves both efforts."""

CONSTANTS = [
    Constant("census_cap", 0, CAPS["census"].highest, 1.5),
    Constant("colour_cap", 0, CAPS["colour"].highest, 1),
    Constant("slope_cap", 0, CAPS["slope"].highest, 1),
    Constant("outside_cost", 0, CAPS["outside"].highest, 2),
    Constant("across_penalty", 0, PENALTIES["across"].highest, 4),
    Constant("down_penalty", 0, PENALTIES["down"].highest, 1.5),
    # What a jump in disparity costs where the left picture is flat, and across an edge in it.
    Constant("flat_gate", 0, GATES["across"].highest, 6),
    Constant("edge_gate", 0, GATES["across"].highest, 5),
    # The contrast at which a line processor is half on, and how gradually it turns on.
    Constant("edge_contrast", 0, 128, 5),
    Constant("edge_softness", 0.5, 64, 2),
    # A jump from the row above costs this share of one along the row.
    Constant("down_share", 0, GATES["down"].highest / GATES["across"].highest, 0.06),
]
