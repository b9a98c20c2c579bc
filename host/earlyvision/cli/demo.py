"""Run a real scene on the virtual board, and check every bit against the golden model."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from earlyvision_hdl.spec.errors import DeviceError
from earlyvision_hdl.spec.networks import NETWORKS, load

from .options import add_job_options, chosen_device, print_table, report_figures


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="run every network's demo, not only the surface's")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("build/demo"),
        metavar="DIR",
        help="the folder for the pictures (default: %(default)s)",
    )
    add_job_options(parser, device="virtual")


def run(arguments: Namespace) -> None:
    from ..devices.reports import describe
    from ..diagnostics.demo import Checked, Demo
    from ..files.write import check_outputs, make_folder, write_all

    demos = {
        name: each.demo
        for name, each in NETWORKS.items()
        if each.demo and (arguments.all or name == "surface")
    }
    pictures = {name: arguments.output / f"{name}.png" for name in demos}
    make_folder(arguments.output)
    check_outputs(pictures.values())

    figures = {}
    for name, picture in pictures.items():
        with chosen_device(arguments, name) as device:
            checked = Checked(device)
            demo: Demo = load(demos[name])(checked, arguments.effort)
        if checked.differences:
            raise DeviceError(
                f"{checked.differences:,} of the {checked.compared:,} values of the {name} demo differ "
                "from the golden model's; load the board's image again, and if they still differ report a bug"
            )
        write_all({picture: demo.picture})

        figures[name] = report_figures(demo.report) | {"compared": checked.compared, "errors": demo.errors}
        if not arguments.json:
            check = f"all {checked.compared:,} values equal the golden model's, bit for bit"
            print_table(
                {"Scene": demo.scene}
                | describe(demo.report)
                | {"Check": check if checked.compared else "none, since the device is the golden model"}
                | {f"Error, {method}": f"{error:.3f} {demo.unit}" for method, error in demo.errors.items()}
                | {"Picture": str(picture)}
            )
    if arguments.json:
        print(json.dumps(figures if arguments.all else figures["surface"]))
