"""The surface engine, and how much of it each board holds."""

from earlyvision_hdl.engine.base import Engine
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
WIDER_SIZES = {
    "ulx3s-85f": [(24, 2047), (12, 4095), (6, 8191)],
    "ulx3s-45f": [(12, 2047), (6, 4095), (3, 8191)],
    "ulx3s-25f": [(5, 2047), (2, 4095), (1, 8191)],
    "ulx3s-12f": [(3, 2047), (1, 4095), (1, 8191)],
}


def engine(limits: Limits, port: PortParams) -> Engine:
    return SurfaceEngine(limits, port)
