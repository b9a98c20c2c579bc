"""Early vision on an FPGA, from Python."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from earlyvision_hdl.spec.errors import (
    BuildError,
    DeviceError,
    EarlyVisionError,
    InputError,
    MissingToolError,
)

if TYPE_CHECKING:
    from .devices.opening import open_device
    from .networks.flow.api import Flow, flow, flow_sequence
    from .networks.match.api import Matches, match
    from .networks.match.structure import Structure, structure
    from .networks.matrix.apply import Applied, apply
    from .networks.matrix.hopfield import Settled, hopfield
    from .networks.matrix.learn import Learned, learn, learn_filter
    from .networks.matrix.operator import Operator
    from .networks.matrix.recall import Recalled, recall
    from .networks.plate.membrane import Relaxation, membrane
    from .networks.stereo.api import Stereo, stereo, stereo_sequence
    from .networks.surface.api import Surface, surface, surface_sequence

__all__ = [
    "Applied",
    "BuildError",
    "DeviceError",
    "EarlyVisionError",
    "Flow",
    "InputError",
    "Learned",
    "Matches",
    "MissingToolError",
    "Operator",
    "Recalled",
    "Relaxation",
    "Settled",
    "Stereo",
    "Structure",
    "Surface",
    "apply",
    "flow",
    "flow_sequence",
    "hopfield",
    "learn",
    "learn_filter",
    "match",
    "membrane",
    "open_device",
    "recall",
    "stereo",
    "stereo_sequence",
    "structure",
    "surface",
    "surface_sequence",
]

# Imported on first use, so that a command pays only for the network that it runs.
_NAMES = {
    ".devices": ["open_device"],
    ".networks.flow.api": ["Flow", "flow", "flow_sequence"],
    ".networks.match.api": ["Matches", "match"],
    ".networks.match.structure": ["Structure", "structure"],
    ".networks.matrix.apply": ["Applied", "apply"],
    ".networks.matrix.hopfield": ["Settled", "hopfield"],
    ".networks.matrix.learn": ["Learned", "learn", "learn_filter"],
    ".networks.matrix.operator": ["Operator"],
    ".networks.matrix.recall": ["Recalled", "recall"],
    ".networks.plate.membrane": ["Relaxation", "membrane"],
    ".networks.stereo.api": ["Stereo", "stereo", "stereo_sequence"],
    ".networks.surface.api": ["Surface", "surface", "surface_sequence"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
