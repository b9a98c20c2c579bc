"""Load an image onto a board with openFPGALoader, building it first unless it is cached."""

from argparse import ArgumentParser, Namespace

from earlyvision_hdl.spec.errors import DeviceError

from .build import build_image
from .options import add_image_options, chosen_image


def configure(parser: ArgumentParser) -> None:
    add_image_options(parser)
    group = parser.add_argument_group("loading")
    group.add_argument(
        "--persistent", action="store_true", help="overwrite the board's flash, instead of loading its RAM"
    )
    group.add_argument(
        "--bootloader",
        choices=("keep", "overwrite"),
        help="for a ULX3S's flash: write the image after its DFU bootloader, or at the start",
    )
    group.add_argument(
        "--adapter", metavar="SERIAL|BUS:DEVICE", help="the board's USB adapter, if several are plugged in"
    )
    check = group.add_mutually_exclusive_group()
    check.add_argument(
        "--device",
        metavar="PORT",
        help="where to ask the board for its identity (default: the adapter's port)",
    )
    check.add_argument("--no-check", action="store_true", help="do not ask the board for its identity")


def run(arguments: Namespace) -> None:
    from earlyvision_firmware.flash import find_target, flash

    from ..link.confirm import confirm

    image = chosen_image(arguments)
    choices = {name: getattr(arguments, name) for name in ("adapter", "persistent", "bootloader")}
    find_target(image.board, **choices)  # before minutes of building
    bitstream = build_image(image, arguments).bitstream
    target = find_target(image.board, **choices)  # adapters may have come and gone since
    flash(target, bitstream, not arguments.quiet)
    if arguments.no_check:
        print(f"Wrote {bitstream}, without asking the board whether it runs.")
        return
    try:
        port = confirm(target, image.identity, arguments.device)
    except DeviceError as error:
        hint = "; only a bootloader starts an image at that address" if target.bootloader == "keep" else ""
        raise DeviceError(f"{bitstream} was written, but is not known to run, since {error}{hint}") from error
    print(
        f"Loaded {bitstream}; the board answers on {port}. "
        f"Test it with `earlyvision selftest --device {port}`."
    )
