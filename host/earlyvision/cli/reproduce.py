"""Run the papers' claims, and write a table of which hold, with figures."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import add_link_option

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("build/reproduce"),
        metavar="DIR",
        help="the folder for claims.md and the figures (default: %(default)s)",
    )
    parser.add_argument(
        "--device",
        choices=("model", "virtual"),
        default="model",
        help="what runs the fixed-point networks (default: %(default)s)",
    )
    add_link_option(parser)


def run(arguments: Namespace) -> None:
    from ..claims import EXPERIMENTS, table
    from ..claims.device import AnyEngine
    from ..files.write import check_outputs, make_folder, write_all
    from ..networks.common.plots import to_png

    page = arguments.output / "claims.md"
    make_folder(arguments.output)
    check_outputs([page])
    device, files, findings = AnyEngine(arguments.device, arguments.link), {}, {}
    for number, experiment in enumerate(EXPERIMENTS, 1):
        name = experiment.__name__
        log.info("%d of %d: %s", number, len(EXPERIMENTS), name.replace("_", " "))
        findings[name] = experiment(device)
        files[arguments.output / f"{name}.png"] = to_png(findings[name].figure)
    text = table(findings)
    write_all(files | {page: text.encode()})
    print(text, end="")
