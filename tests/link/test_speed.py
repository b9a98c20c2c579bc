"""What a job costs on the line, by a simulated link clock: no wall time is measured."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from earlyvision.devices.board import BoardDevice
from earlyvision.devices.reports import engine_seconds
from earlyvision.devices.runs import total_report
from earlyvision.diagnostics.demo import compare_with_model
from earlyvision.link.connection import Connection
from earlyvision.link.driver import Driver
from earlyvision.link.serial_port import SerialPort
from earlyvision.networks.surface.api import Problem
from earlyvision_hdl.spec.packets import BITS_PER_BYTE, DEFAULT_BAUD
from earlyvision_hdl.spec.surface.registers import Seeding
from earlyvision_sim import scenes
from earlyvision_sim.model.surface.stimulus import random_job, random_samples
from earlyvision_sim.virtual import serve
from earlyvision_sim.virtual.link_clock import LinkClock


def timed(board, jobs):
    """The line, the time that the host waits, and the jobs' cost."""
    with serve(board, "surface") as path, closing(SerialPort(path, DEFAULT_BAUD, 30)) as port:
        line = LinkClock(port)
        device = BoardDevice("virtual", Driver(Connection(line, board, baud=DEFAULT_BAUD, clock=line)))
        start, runs = line.monotonic(), list(device.run_all(jobs))
    assert not any(compare_with_model(job, run.result)[1] for job, run in zip(jobs, runs, strict=True))
    assert device.driver.exchange.requests_resent == 0
    return line, line.monotonic() - start, total_report([run.report for run in runs])


def link_seconds(report):
    """The time that the bytes would take one way at a time."""
    return (report.bytes_sent + report.bytes_received) * BITS_PER_BYTE / report.baud


def brief(job):
    """With few steps, which the line's figures do not depend on."""
    first = job.levels[0].rounds[0]
    rounds = [replace(first, steps=first.steps[:2], data_resistances=first.data_resistances[:2])]
    return replace(job, levels=[replace(level, rounds=rounds) for level in job.levels])


def test_a_sequence_keeps_the_line_busy_both_ways():
    job = random_job(1, 180, 240, steps=1, levels=1)
    # Seeding every sample makes the result as noisy as the input, so that both ways have much to carry.
    [level], samples = job.levels, random_samples(np.random.default_rng(0), (180, 240), extreme=False)
    level = replace(level, rounds=[replace(level.rounds[0], seeding=Seeding.ALL)])
    jobs = [replace(job, samples=samples, levels=[level], assessment=None)] * 5
    line, waited, report = timed("ulx3s-12f", jobs)
    assert line.busy() > 0.9
    assert waited < 0.9 * link_seconds(report)  # one way at a time would take all of that
    assert report.board_seconds < waited  # it leaves out the adapter's latency


def test_a_small_packet_fifo_does_not_slow_the_line():
    _, waited, report = timed("icebreaker", [random_job(1, 128, 160, steps=1, levels=1)])
    assert waited - engine_seconds(report) < link_seconds(report) + 5 * 0.016


@pytest.mark.parametrize(("share", "guided", "most"), [(0.05, False, 0.115), (0.05, True, 0.1 + 280 / 614)])
def test_sparse_depth_and_a_guide_go_up_coded(share, guided, most):
    scene = scenes.motorcycle()
    depth = scene.measure(share=share, noise=0.25)[:200, :320]
    guide = scene.guide[:200, :320] // 2 if guided else None
    *_, report = timed("ulx3s-12f", [brief(Problem.pose(depth, guide).job)])
    assert report.bytes_sent < most * 2 * np.size(depth)
