"""Time each engine over each link, beside its CPU peers, each with its error."""

import json
import logging
import os
from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict
from typing import TYPE_CHECKING

from earlyvision_hdl.spec.errors import DeviceError, InputError, MissingToolError
from earlyvision_hdl.spec.networks import find_network, load

from .options import add_device_options, add_engine_option, chosen_device, chosen_engines

if TYPE_CHECKING:
    from earlyvision_hdl.spec.packets import Identity

    from ..devices.opening import Device
    from ..diagnostics.benchmark import Benchmark, Timing

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    add_device_options(parser, default="virtual")
    add_engine_option(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: Namespace) -> None:
    if arguments.device == "model":
        raise InputError("the model has no engine time; give --device a board's port, or virtual")
    results = []
    for engine in chosen_engines(arguments):
        said, timed = _time_board(arguments, engine)
        image = {"engine": said.engine, "board": said.board, "clock_hz": said.clock_hz}
        for benchmark, ours in timed:
            timings = [*ours, *_time_peers(benchmark)]
            task = {"task": benchmark.title, "unit": benchmark.unit}
            results.append(image | task | {"timings": [asdict(each) for each in timings]})
            if not arguments.json:
                _show(f"{said.engine} on {said.board} at {said.clock_hz / 1e6:g} MHz", benchmark, timings)

    if arguments.json:
        print(json.dumps({"device": arguments.device, "cores": os.cpu_count(), "results": results}))
        return
    print(f"The peers ran on this computer's {os.cpu_count()} cores; each shows its best time.")
    print("Board time adds the link to the engine's time, for one job alone. A sequence overlaps the two.")
    print("Host time is this computer's CPU time for the job, through a real port or socket.")
    if arguments.device == "virtual":
        print("Engine time and board time are the simulated board's: no physical board was used.")


def _time_board(
    arguments: Namespace, engine: str | None
) -> "tuple[Identity, list[tuple[Benchmark, list[Timing]]]]":
    """Run the benchmarks over the chosen link or, for "auto", over each that the board has."""
    from ..diagnostics.benchmark import time_engine

    def over(link: str) -> "AbstractContextManager[Device]":
        return chosen_device(Namespace(**vars(arguments) | {"link": link}), engine)

    with over("serial" if arguments.link == "auto" else arguments.link) as device:
        said = device.identity
        assert said is not None
        if (benchmarks := find_network(said.engine).benchmarks) is None:
            log.info("The %s network has no benchmark", said.engine)
            return said, []
        timed = [(each, [*time_engine(each, device)]) for each in load(benchmarks)()]
    if arguments.link == "auto" and said.ethernet:
        with ExitStack() as stack:
            try:
                device = stack.enter_context(over("ethernet"))
            except DeviceError as error:
                log.warning("Left out Ethernet: %s", error)
                return said, timed
            for benchmark, timings in timed:
                for timing, again in zip(timings, time_engine(benchmark, device), strict=True):
                    timing.links.update(again.links)
    return said, timed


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
    from ..devices.reports import duration

    print(f"{image}: {benchmark.title}")
    print(f"  {'':38}{f'error ({benchmark.unit})':>22}{'engine':>10}{'link':>10}{'board':>10}{'CPU':>10}")
    for each in timings:
        start, took = f"  {each.method:38}{each.error:>22.3f}", duration(each.seconds)
        if not each.links:
            print(f"{start}{took:>40}")
        for link, times in each.links.items():
            board, host = (duration(seconds or 0) for seconds in (times.board_seconds, times.host_seconds))
            print(f"{start}{took:>10}{link:>10}{board:>10}{host:>10}")
    print(flush=True)
