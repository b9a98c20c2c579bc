"""Time each engine on the virtual board, beside its CPU peers, each with its error."""

import json
import logging
import os
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from earlyvision_hdl.spec.errors import InputError, MissingToolError
from earlyvision_hdl.spec.networks import find_network, load

from .options import add_device_options, add_engine_option, chosen_device, chosen_engines

if TYPE_CHECKING:
    from ..diagnostics.benchmark import Benchmark, Timing

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    add_device_options(parser, default="virtual")
    add_engine_option(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: Namespace) -> None:
    from ..diagnostics.benchmark import time_engine

    if arguments.device == "model":
        raise InputError("the model has no engine time; give --device a board's port, or virtual")
    results = []
    for engine in chosen_engines(arguments):
        with chosen_device(arguments, engine) as device:
            said = device.identity
            assert said is not None
            image = {"engine": said.engine, "board": said.board, "clock_hz": said.clock_hz}
            if (benchmarks := find_network(said.engine).benchmarks) is None:
                log.info("The %s network has no benchmark", said.engine)
                continue
            for benchmark in load(benchmarks)():
                timings = [*time_engine(benchmark, device), *_time_peers(benchmark)]
                task = {"task": benchmark.title, "unit": benchmark.unit}
                results.append(image | task | {"timings": [asdict(each) for each in timings]})
                if not arguments.json:
                    _show(f"{said.engine} on {said.board} at {said.clock_hz / 1e6:g} MHz", benchmark, timings)

    if arguments.json:
        print(json.dumps({"device": arguments.device, "cores": os.cpu_count(), "results": results}))
        return
    print(f"The peers ran on this computer's {os.cpu_count()} cores; each shows its best time.")
    if arguments.device == "virtual":
        print("Engine time is the simulated board's cycles over its clock: no physical board was used.")
    print("Link time is the job's bytes at the board's baud rate, and is what a host waits for a frame.")


def _time_peers(benchmark: "Benchmark") -> list["Timing"]:
    from ..diagnostics.benchmark import time_peer

    timings = []
    for name in benchmark.peers:
        try:
            timings.append(time_peer(benchmark, name))
        except MissingToolError as error:
            log.warning("Left out %s. %s", name, error)
    return timings


def _show(image: str, benchmark: "Benchmark", timings: list["Timing"]) -> None:
    print(f"{image}: {benchmark.title}")
    print(f"  {'':42}{f'error ({benchmark.unit})':>18}{'engine':>12}{'link':>10}{'CPU':>12}")
    for each in timings:
        took = f"{1e3 * each.seconds:.3g} ms" if each.seconds < 1 else f"{each.seconds:.2f} s"
        times = f"{took:>34}" if each.link_seconds is None else f"{took:>12}{each.link_seconds:>8.2f} s"
        print(f"  {each.method:42}{each.error:>18.3f}{times}")
    print(flush=True)
