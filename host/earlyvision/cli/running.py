"""Runs a verb for images: one frame to its files, or a sequence of them to folders."""

import logging
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from functools import partial

from earlyvision_hdl.spec.errors import InputError

from ..devices.runs import Report, total_report
from ..files.overlap import write_behind
from ..files.provenance import signed
from ..files.truth import read_truth
from ..files.write import write_all
from ..networks.common.feed import Entry, Feed, InputsT
from ..networks.common.processing import fault, solve_feed
from ..networks.common.sequence import Task
from .destinations import Destinations
from .frames import Done, Findings, Frame
from .options import chosen_call, chosen_device, show_report
from .score import compare
from .sinks import open_sinks

log = logging.getLogger(__name__)

Pose = Callable[[Frame, InputsT], Task[Done]]
"""Takes a frame, and what was read for it."""


def run_frames(arguments: Namespace, engine: str, feed: Feed[InputsT], pose: Pose[InputsT]) -> None:
    truth, errors = getattr(arguments, "truth", None), getattr(arguments, "errors", None)
    if errors and not truth:
        raise InputError("there are no errors to draw without the truth; add --truth")
    if truth and feed.many:
        raise InputError("--truth is for one frame; score each output of a sequence with `earlyvision score`")
    if feed.many:
        _run_sequence(arguments, engine, feed, pose)
    else:
        _run_one(arguments, feed, pose)


def _run_one(arguments: Namespace, feed: Feed[InputsT], pose: Pose[InputsT]) -> None:
    truth, errors = getattr(arguments, "truth", None), getattr(arguments, "errors", None)
    [entry], places = feed.entries(), Destinations(arguments, feed)
    frame = places.frame(entry)
    places.check_one(frame, truth, errors)
    inputs, right = entry.read(), None if truth is None else read_truth(truth)
    with open_sinks(arguments, feed, places) as sinks:
        call = chosen_call(arguments)
        done = pose(frame, inputs).solve(call)
        files, figures = sinks.files(frame, inputs, done), {}
        if right is not None and done.result is not None:
            found = compare(done.result(), right, arguments.scale)
            files |= {errors: found.plot()} if errors else {}
            figures = found.figures
            for name, text in found.rows.items():
                log.info("Error, %s: %s", name, text)
        write_all(signed(files))
        sinks.send(entry, inputs, done)
    _show(arguments, done.report, done.findings, **figures)


def _run_sequence(arguments: Namespace, engine: str, feed: Feed[InputsT], pose: Pose[InputsT]) -> None:
    from earlyvision_firmware.progress import bar

    def pose_entry(entry: Entry[InputsT], inputs: InputsT) -> Task[Done]:
        return pose(places.frame(entry), inputs)

    places, written = Destinations(arguments, feed), 0
    failed: list[str] = []
    total: list[Report] = []
    findings: Findings = {}
    for role, stream in feed.recording.streams.items() if feed.recording else []:
        log.info("%s: %s", role.capitalize(), stream)
    with open_sinks(arguments, feed, places) as sinks:
        places.prepare()
        with (
            chosen_device(arguments, engine) as device,
            write_behind() as writer,
            closing(solve_feed(feed, pose_entry, device)) as solved,
            bar("frames", not arguments.quiet, total=feed.count, unit="frame") as progress,
        ):
            for entry, inputs, done in solved:
                if isinstance(done, InputError):
                    writer.wait()
                    failed.append(entry.label)
                    progress.clear()
                    log.error("earlyvision: %s", fault(entry, done))
                else:
                    frame = places.frame(entry)
                    if feed.recording:  # its frames' names are known only as they come
                        places.check(frame)
                    writer.write(partial(sinks.files, frame, inputs, done))
                    sinks.send(entry, inputs, done)
                    total, findings, written = (
                        [total_report([*total, done.report])],
                        done.findings,
                        written + 1,
                    )
                progress.update()
        if feed.recording and not written:  # within the block, so that no empty bag is left
            raise InputError(f"{feed.recording.path} has too few frames that can be used")
    if total:
        _show(arguments, total[0], findings, frames=written, failed=failed)
    if failed and feed.recording:
        raise InputError(f"not all of {feed.recording.path} could be used, for the reasons above")
    if failed:
        raise InputError(f"{len(failed)} of {feed.count} frames were skipped, for the reasons above")


def _show(arguments: Namespace, report: Report, findings: Findings, **figures: object) -> None:
    for name, text in findings.items():
        if text:
            log.info("%s: %s", name.capitalize(), text if isinstance(text, str) else ", ".join(text))
    show_report(arguments, report, **findings, **figures)
