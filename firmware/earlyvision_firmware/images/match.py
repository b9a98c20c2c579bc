"""The match engine, and how much of it each board holds: its lanes, and its points."""

from earlyvision_hdl.engine import Engine
from earlyvision_hdl.match.engine import MatchEngine
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.store.port import PortParams

SIZES = {"ulx3s-85f": (32, 256)}


def engine(limits: Limits, port: PortParams) -> Engine:
    return MatchEngine(limits, port)
