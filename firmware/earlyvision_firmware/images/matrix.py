"""The matrix engine, and how much of it each board holds: its lanes, and its rows and columns."""

from earlyvision_hdl.engine.base import Engine
from earlyvision_hdl.matrix.engine import MatrixEngine
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.store.port import PortParams

SIZES = {"ulx3s-85f": (32, 256)}


def engine(limits: Limits, port: PortParams) -> Engine:
    return MatrixEngine(limits, port)
