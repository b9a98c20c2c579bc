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
    from .devices import open_device
    from .networks.flow.api import Flow, flow
    from .networks.match.api import Matches, match
    from .networks.match.structure import Structure, structure
    from .networks.stereo.api import Stereo, stereo
    from .networks.surface.api import Surface, surface

__all__ = [
    "BuildError",
    "DeviceError",
    "EarlyVisionError",
    "Flow",
    "InputError",
    "Matches",
    "MissingToolError",
    "Stereo",
    "Structure",
    "Surface",
    "flow",
    "match",
    "open_device",
    "stereo",
    "structure",
    "surface",
]

# Imported on first use, so that a command pays only for the network that it runs.
_MODULES = {
    "open_device": ".devices",
    "Flow": ".networks.flow.api",
    "flow": ".networks.flow.api",
    "Matches": ".networks.match.api",
    "match": ".networks.match.api",
    "Structure": ".networks.match.structure",
    "structure": ".networks.match.structure",
    "Stereo": ".networks.stereo.api",
    "stereo": ".networks.stereo.api",
    "Surface": ".networks.surface.api",
    "surface": ".networks.surface.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
