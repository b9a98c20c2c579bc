"""Synthesise, place and route an image, and leave its bitstream and report.json."""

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
    return build(image, folder, not arguments.quiet, seed=arguments.seed)


def run(arguments: Namespace) -> None:
    report = build_image(chosen_image(arguments), arguments)
    print_table(
        {
            "Image": f"{report.engine} on {report.board}: {report.stages} stages of {report.line_width}",
            "Clock": f"{report.clock_hz / 1e6:g} MHz; the routed design meets {report.fmax_hz / 1e6:.1f} MHz",
            **{cell: f"{usage.used:,} of {usage.available:,}" for cell, usage in report.resources.items()},
            "Bitstream": str(report.bitstream),
        }
    )
