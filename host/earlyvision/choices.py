"""The settings that every network shares. The command line's parser needs them, so this imports nothing."""

from typing import Literal, get_args

Effort = Literal["quick", "full"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)
NETWORKS = ("surface",)
DEFAULT_BOARD = "ulx3s-85f"
