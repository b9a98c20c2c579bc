"""The flow engine, and how much of it each board holds."""

from earlyvision_hdl.engine.base import Engine
from earlyvision_hdl.flow.engine import FlowEngine
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.store.port import PortParams

SIZES = {"ulx3s-85f": (16, 1024)}
WIDER_SIZES = {"ulx3s-85f": [(3, 2048)]}

PLACER_OPTIONS = "--placer-heap-timingweight 30"
"""With the usual 10, the placer can stretch a small control block across this crowded chip."""


def engine(limits: Limits, port: PortParams) -> Engine:
    return FlowEngine(limits, port)
