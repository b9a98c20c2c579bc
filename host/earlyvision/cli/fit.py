"""Fit a network's constants to examples with ground truth, and write them as a preset."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from earlyvision_hdl.spec.networks import NETWORKS

from ..choices import EFFORTS, FIT_SECONDS
from .options import path_ending, print_table

if TYPE_CHECKING:
    from ..fitting.outcome import Outcome

_PASSED_ON = "effort", "preset", "hold_out", "time_limit", "generations", "seed", "jobs", "keep_worse"


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    networks = [name for name, network in NETWORKS.items() if network.fitting]
    add("network", choices=networks, metavar="NETWORK", help="the network to fit: %(choices)s")
    add(
        "inputs", type=Path, nargs="+", metavar="EXAMPLES_DIR", help="a folder with a folder for each example"
    )
    add("-o", "--output", type=path_ending(".json"), required=True, metavar="PRESET.json", help="the preset")
    add("--effort", choices=EFFORTS, default="full", help="the effort to fit (default: %(default)s)")
    add(
        "--preset", type=Path, metavar="FILE.json", help="the preset to start from (default: the shipped one)"
    )
    add(
        "--hold-out",
        nargs="*",
        metavar="NAME",
        help="the scenes to keep out of the fit, which may be none (default: a quarter of them)",
    )
    add(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help=f"about how long to take (default: {FIT_SECONDS}, or no limit with --generations)",
    )
    add("--generations", type=int, metavar="N", help="the most generations for each set of constants")
    add("--seed", type=int, default=0, help="the seed of the search (default: %(default)s)")
    add("--jobs", type=int, metavar="N", help="how many processes to use (default: one for each core)")
    add("--keep-worse", action="store_true", help="adopt constants even if they are worse than the start")
    add("--json", action="store_true", help="print the figures as one JSON object")


def run(arguments: Namespace) -> None:
    from ..files.write import check_outputs
    from ..fitting.api import fit

    check_outputs([arguments.output], [arguments.preset])
    options = {name: getattr(arguments, name) for name in _PASSED_ON}
    fitted = fit(arguments.network, arguments.inputs, progress=not arguments.quiet, **options)
    fitted.preset.save(arguments.output)
    searched = {name: outcome for name, outcome in fitted.outcomes.items() if outcome.generations}
    if arguments.json:
        print(json.dumps({name: fitted.preset.report[name] for name in searched}))
    elif not arguments.quiet:
        for name, outcome in searched.items():
            print(f"{name}: {outcome.measure}, before and after {outcome.generations} generations")
            print_table(_rows(outcome))


def _rows(outcome: "Outcome") -> dict[str, str]:
    rows = {}
    for title, ratio, changes in (
        ("Fitted", outcome.fitted_ratio, outcome.fitted),
        ("Held out", outcome.held_out_ratio, outcome.held_out),
    ):
        rows[f"  {title}"] = "nothing" if ratio is None else f"{ratio:.3f} of the error before"
        rows |= {f"    {name}": f"{before:#.4g} to {after:#.4g}" for name, (before, after) in changes.items()}
    return rows
