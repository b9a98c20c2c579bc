"""The match engine, and how much of it each board holds: its lanes, and its points."""

from earlyvision_hdl.engine.base import Engine
from earlyvision_hdl.match.engine import MatchEngine
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.store.port import PortParams

SIZES = {"ulx3s-85f": (32, 256)}

PLACER_OPTIONS = "--placer-heap-timingweight 45"
"""With the usual 10, the placer can leave a multiplier far from its lane."""


def engine(limits: Limits, port: PortParams) -> Engine:
    return MatchEngine(limits, port)
