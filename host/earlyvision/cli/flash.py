"""Load an image onto a board with openFPGALoader, building it first unless it is cached."""

from argparse import ArgumentParser, Namespace

from .build import build_image
from .options import add_image_options, chosen_image


def configure(parser: ArgumentParser) -> None:
    add_image_options(parser)
    parser.add_argument(
        "--persistent", action="store_true", help="overwrite the board's flash, instead of loading its RAM"
    )


def run(arguments: Namespace) -> None:
    from earlyvision_firmware.flash import find_loader, flash

    image = chosen_image(arguments)
    find_loader(image.board, persistent=arguments.persistent)  # before minutes of building
    report = build_image(image, arguments)
    flash(image.board, report.bitstream, not arguments.quiet, persistent=arguments.persistent)
    print(f"Loaded {report.bitstream}. Check it with `earlyvision selftest --device PORT`.")
