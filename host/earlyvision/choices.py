"""The settings that every network shares. The command line's parser needs them, so this imports little."""

from typing import Literal, get_args

from earlyvision_hdl.spec.errors import InputError

Effort = Literal["quick", "full"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)
Kind = Literal["depth", "disparity", "height"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Switching = Literal["analog", "hybrid", "stochastic"]
SWITCHINGS: tuple[Switching, ...] = get_args(Switching)
Link = Literal["auto", "serial", "ethernet"]
LINKS: tuple[Link, ...] = get_args(Link)
DEFAULT_BOARD = "ulx3s-85f"
FIT_SECONDS = 300


def check_effort(effort: Effort) -> Effort:
    if effort not in EFFORTS:
        raise InputError(f"there is no effort {effort!r}; choose {' or '.join(EFFORTS)}")
    return effort
