"""Apply a learned operator to examples, or a learned filter to a picture."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import add_job_options, add_plot_option, chosen_device, show_report


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("operator", type=Path, metavar="OPERATOR.npz", help="from `earlyvision learn`")
    parser.add_argument(
        "inputs", type=Path, metavar="INPUTS.npy", help="one example a row; for a filter, a picture"
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT.npy", help="for a filter, also .tif or .png"
    )
    add_plot_option(parser, "the inputs and outputs")
    add_job_options(parser)


def run(arguments: Namespace) -> None:
    from ..files.encode import array_encoder, picture_encoder
    from ..files.read import read_array, read_image
    from ..files.write import check_outputs, write_all
    from ..networks.matrix.apply import apply
    from ..networks.matrix.operator import Operator

    operator = Operator.load(arguments.operator)
    inputs = (read_image if operator.window else read_array)(arguments.inputs)
    check_outputs([arguments.output, arguments.plot], [arguments.operator, arguments.inputs])
    encode = (
        picture_encoder(arguments.output, inputs.dtype)
        if operator.window
        else array_encoder(arguments.output)
    )

    with chosen_device(arguments, "matrix") as device:
        result = apply(operator, inputs, device=device)

    files = {arguments.output: encode(result.outputs)}
    if arguments.plot:
        from ..networks.matrix.plot import plot_arrays

        files[arguments.plot] = plot_arrays({"Inputs": inputs, "Outputs": result.outputs})
    write_all(files)
    show_report(arguments, result.report)
