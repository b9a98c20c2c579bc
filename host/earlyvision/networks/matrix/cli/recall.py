"""Store patterns in a Hopfield network, and recall them from damaged cues."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ....cli.options import add_job_options, add_plot_option, chosen_device, show_report

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("patterns", type=Path, metavar="PATTERNS.npy", help="rows of ±1, of up to 256 each")
    parser.add_argument(
        "cues", type=Path, metavar="CUES.npy", help="rows of ±1, with 0 where a bit is unknown"
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT.npy", help="a row for each cue"
    )
    add_plot_option(parser, "the cues and what they recall")
    add_job_options(parser)


def run(arguments: Namespace) -> None:
    from ....files.encode import array_encoder
    from ....files.read import read_array
    from ....files.write import check_outputs, write_all
    from ..recall import recall

    paths = [arguments.patterns, arguments.cues]
    patterns, cues = map(read_array, paths)
    check_outputs([arguments.output, arguments.plot], paths)
    encode = array_encoder(arguments.output)

    with chosen_device(arguments, "matrix") as device:
        result = recall(patterns, cues, device=device, effort=arguments.effort)

    files = {arguments.output: encode(result.patterns)}
    if arguments.plot:
        from ..plot import plot_arrays

        files[arguments.plot] = plot_arrays({"Cues": cues, "Recalled": result.patterns})
    write_all(files)
    if lost := int((result.known < 0).sum()):
        log.warning("%d of the %d cues settled on no stored pattern", lost, len(result.known))
    show_report(arguments, result.report, known=result.known.tolist())
