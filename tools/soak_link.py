"""Runs small jobs on a virtual board over an Ethernet that mistreats datagrams, and counts the wrong bits."""

import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np
from tqdm import tqdm

from earlyvision.devices.board import BoardDevice
from earlyvision.devices.opening import VIRTUAL_PATIENCE_SECONDS
from earlyvision.devices.runs import Run
from earlyvision.link.connection import Connection
from earlyvision.link.driver import Driver
from earlyvision.link.serial_port import SerialPort
from earlyvision_firmware.images import find_image
from earlyvision_hdl.spec.matrix import formats
from earlyvision_hdl.spec.matrix.job import MatrixJob, MatrixResult
from earlyvision_hdl.spec.matrix.tasks import Apply
from earlyvision_hdl.spec.packets import DEFAULT_BAUD
from earlyvision_sim import model
from earlyvision_sim.stimulus import random_values
from earlyvision_sim.virtual import Network, serve_image
from earlyvision_sim.virtual.faults import Unreliable

IMAGE = find_image("ulx3s-85f", "matrix", stages=1, line_width=8)
"""The link is that of every ULX3S image, and this engine is the quickest to simulate."""
ROUND, ALONE = 50, 5
"""Of each round of jobs, the first few run one at a time, and the others as a sequence."""
LARGE_EVERY, LARGE_VECTORS = 23, 500
"""Now and then a job takes several datagrams each way."""


def make_job(seed: int) -> MatrixJob:
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(1, 4, 2).tolist()
    weights = random_values(rng, formats.WEIGHT, (rows, columns))
    inputs = random_values(rng, formats.INPUT, (2 if seed % LARGE_EVERY else LARGE_VECTORS, columns))
    return MatrixJob(weights, [Apply(inputs, 14)])


def wrong_bits(job: MatrixJob, result: MatrixResult) -> int:
    return int(np.bitwise_count((result.values ^ model.run(job).values).astype(np.uint32)).sum())


@contextmanager
def powered(network: Network) -> Iterator[BoardDevice]:
    with (
        serve_image(IMAGE, progress=True, cable=network.cable) as path,
        closing(SerialPort(path, DEFAULT_BAUD, VIRTUAL_PATIENCE_SECONDS)) as port,
        closing(Connection(port, path, baud=DEFAULT_BAUD, patience=VIRTUAL_PATIENCE_SECONDS)) as connection,
    ):
        yield BoardDevice("virtual", Driver(connection))


def soak(seeds: range, rate: float) -> Counter[str]:
    counts = Counter(dict.fromkeys(["jobs", "wrong bits", "fall-backs"], 0))
    ways = {"up": Unreliable(rate, 2 * seeds.start), "down": Unreliable(rate, 2 * seeds.start + 1)}
    with Network() as network, powered(network) as board, tqdm(total=len(seeds), disable=None) as bar:
        network.up, network.down = ways.values()
        connection = board.driver.connection
        for first in range(0, len(seeds), ROUND):
            if connection.why_serial:
                connection.use_ethernet(network.routes, required=True)
            jobs = [make_job(seed) for seed in seeds[first : first + ROUND]]
            runs = [*map(board.run, jobs[:ALONE]), *board.run_all(jobs[ALONE:])]
            for job, run in zip(jobs, runs, strict=True):
                assert isinstance(run, Run), run
                counts.update({"jobs": 1, "wrong bits": wrong_bits(job, run.result)})
            counts["fall-backs"] += connection.why_serial is not None
            bar.update(len(jobs))
        counts["requests resent"] = connection.exchange.requests_resent
        if status := connection.ethernet_status():
            counts.update({"refused by the board": status.refused, "damaged at the board": status.damaged})
    for name, way in ways.items():
        counts.update({f"{what} {name}": n for what, n in {"datagrams": way.datagrams, **way.faults}.items()})
    return counts


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("jobs", type=int, nargs="?", default=10_000, help="how many (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="the first job's (default: %(default)s)")
    parser.add_argument("--rate", type=float, default=0.01, help="of each fault (default: %(default)s)")
    arguments = parser.parse_args()
    totals = soak(range(arguments.seed, arguments.seed + arguments.jobs), arguments.rate)
    for label, total in totals.items():
        print(f"{label:<22}{total:>10,}")
    sys.exit(totals["wrong bits"] > 0)
