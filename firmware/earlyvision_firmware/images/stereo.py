"""The stereo engine, and how much of it each board holds: its lanes, and its line width."""

from earlyvision_hdl.engine.base import Engine
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.stereo.engine import StereoEngine
from earlyvision_hdl.store.port import PortParams

SIZES = {"ulx3s-85f": (16, 1280)}
WIDER_SIZES = {"ulx3s-85f": [(16, 1792), (8, 3072), (4, 4095)]}

BEFORE_SYNTHESIS = ["rename -hide w:*]"]
"""With wires named like `x[3]`, Yosys 0.71 fails an assertion as it takes this design back from ABC."""

PLACER_OPTIONS = "--placer-heap-timingweight 45"
"""With the usual 10, the placer can stretch a small control block across this crowded chip."""


def engine(limits: Limits, port: PortParams) -> Engine:
    return StereoEngine(limits, port)
