"""Build an image's bitstream and report.json, or write the project for a vendor's tools that are absent."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from .options import add_image_options, chosen_image, print_table

if TYPE_CHECKING:
    from earlyvision_firmware.build import BuildReport
    from earlyvision_firmware.images import Image


def configure(parser: ArgumentParser) -> None:
    add_image_options(parser)


def build_image(image: "Image", arguments: Namespace) -> "BuildReport":
    from earlyvision_firmware.build import build

    from ..files.write import check_outputs, make_folder

    folder = arguments.output or Path("build", image.name + "-safe" * arguments.safe)
    make_folder(folder)
    check_outputs([folder / "report.json"])
    report = build(image, folder, not arguments.quiet, seed=arguments.seed)
    if not report.audited:
        print(f"Built with {image.board.toolchain}, so the audit of the routed design did not apply.")
    return report


def run(arguments: Namespace) -> None:
    from earlyvision_firmware.build import ToolsAbsentError

    image = chosen_image(arguments)
    try:
        report = build_image(image, arguments)
    except ToolsAbsentError as absent:
        print(
            f"{absent.toolchain} was not found, so no bitstream was built. "
            f"The project for it is in {absent.project}.\n"
            f"Put {absent.toolchain} on PATH and repeat this command, or run this where it is installed:\n"
            f"    {absent.command}\n"
            f"That leaves top{image.board.bitstream_suffix}. The audit of the routed design does not apply."
        )
        return
    print_table(
        {
            "Image": f"{report.engine} on {report.board}: {report.stages} stages of {report.line_width}",
            "Clock": f"{report.clock_hz / 1e6:g} MHz; the routed design meets {report.fmax_hz / 1e6:.1f} MHz",
            **{cell: f"{usage.used:,} of {usage.available:,}" for cell, usage in report.resources.items()},
            "Bitstream": str(report.bitstream),
        }
    )
