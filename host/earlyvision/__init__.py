"""Early vision on an FPGA, from Python.

Each name is imported on first use, so that a program pays only for the network that it runs. Type checkers
read `__init__.pyi`, which `make docs` writes from the same list.
"""

from typing import Any

from earlyvision_hdl.spec.networks import NETWORKS as _NETWORKS
from earlyvision_hdl.spec.networks import load as _load

_API = {
    **{module: names for network in _NETWORKS.values() for module, names in network.api.items()},
    "earlyvision.diagnostics.scoring": ["score", "Score"],
    "earlyvision.fitting.api": ["fit", "Fitted"],
    "earlyvision.fitting.outcome": ["Outcome"],
    "earlyvision.fitting.preset": ["Preset"],
    "earlyvision.devices.opening": ["open_device"],
    "earlyvision_hdl.spec.errors": [
        "EarlyVisionError",
        "InputError",
        "DeviceError",
        "BuildError",
        "MissingToolError",
    ],
}
_MODULES = {name: module for module, names in _API.items() for name in names}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_load(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
