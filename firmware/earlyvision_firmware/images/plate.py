"""The plate engine, and how much of it each board holds."""

from earlyvision_hdl.engine.base import Engine
from earlyvision_hdl.plate.engine import PlateEngine
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.store.port import PortParams

SIZES = {"ulx3s-85f": (4, 1280)}
WIDER_SIZES = {"ulx3s-85f": [(4, 2047), (2, 4095), (1, 8191)]}


def engine(limits: Limits, port: PortParams) -> Engine:
    return PlateEngine(limits, port)
