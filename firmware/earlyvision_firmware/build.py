"""From an image to its bitstream, by the flow that suits the board's platform."""

from pathlib import Path

from .flows import nextpnr, vendor
from .flows.report import BuildReport, Usage, bitstream_in
from .flows.vendor import ToolsAbsentError
from .images import Image

__all__ = ["BuildReport", "ToolsAbsentError", "Usage", "build"]


def build(image: Image, folder: Path, progress: bool = False, *, seed: int | None = None) -> BuildReport:
    """Leave the bitstream, `report.json` and the tools' logs in `folder`.

    `seed` is for nextpnr's placer, in place of the network's own.

    Raises `BuildError`, and leaves no bitstream, if the design does not fit, fails the audit or misses its
    clock. If the board needs a vendor's tools that are not installed, it writes the project for them and
    raises `ToolsAbsentError`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for stale in (bitstream_in(folder, image), folder / "report.json"):
        stale.unlink(missing_ok=True)
    flow = nextpnr if image.board.toolchain in nextpnr.TOOLCHAINS else vendor
    return flow.build(image, folder, progress, seed)
