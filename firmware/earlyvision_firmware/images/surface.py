"""The surface engine, and how much of it each board holds."""

from earlyvision_hdl.engine import Engine
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.store.port import PortParams
from earlyvision_hdl.surface.engine import SurfaceEngine

SIZES = {
    "ulx3s-85f": (24, 1280),
    "ulx3s-45f": (12, 1280),
    "ulx3s-25f": (5, 1280),
    "ulx3s-12f": (3, 1280),
    "icebreaker": (1, 160),
}


def engine(limits: Limits, port: PortParams) -> Engine:
    return SurfaceEngine(limits, port)
