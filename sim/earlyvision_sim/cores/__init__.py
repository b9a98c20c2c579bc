"""Runs an exported core with no processor and no Python beside it, as a design of a user's would."""

from .rig import run_core

__all__ = ["run_core"]
