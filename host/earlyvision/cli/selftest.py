"""Check a board's link, memory and engine against the golden model, and say which part fails."""

import json
import platform
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from dataclasses import asdict
from importlib.metadata import version
from typing import TYPE_CHECKING

from earlyvision_hdl.spec.errors import DeviceError, InputError

from .options import add_device_options, add_engine_option, chosen_device, chosen_engines

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..diagnostics.selftest import Check


def configure(parser: ArgumentParser) -> None:
    add_device_options(parser, default="virtual")
    add_engine_option(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: Namespace) -> None:
    if arguments.device == "model":
        raise InputError("the model has no parts to test; give --device a board's port, or virtual")
    host = f"earlyvision {version('earlyvision')}, Python {platform.python_version()}, {platform.platform()}"
    if not arguments.json:
        print(host)
    checks = []
    for engine in chosen_engines(arguments):
        for check in _checks(arguments, engine):
            checks.append(check)
            if not arguments.json:
                verdict = "ok" if check.passed else "FAILED"
                print(f"{verdict:6}  {f'{check.part}: {check.name}':28}  {check.detail}", flush=True)

    failed = [check for check in checks if not check.passed]
    if arguments.json:
        figures = {"host": host, "device": arguments.device, "passed": not failed}
        print(json.dumps(figures | {"checks": [asdict(check) for check in checks]}))
    if failed:
        raise DeviceError(f"the {failed[0].part} failed its self-test: {failed[0].detail}")


def _checks(arguments: Namespace, engine: str | None) -> "Iterator[Check]":
    from ..devices.board import BoardDevice
    from ..diagnostics.selftest import Check, selftest

    virtual = arguments.device == "virtual"
    with ExitStack() as stack:
        try:
            board = stack.enter_context(chosen_device(arguments, engine if virtual else None))
        except DeviceError as error:
            yield Check("link", "identity", False, str(error))
            return
        assert isinstance(board, BoardDevice)
        if engine:
            board.require(engine)
        board.driver.progress = False
        said, limits = board.identity, board.identity.limits
        yield Check(
            "link",
            "identity",
            True,
            f"{said.engine} on {said.board}: a chain of {limits.stages}, lines of {limits.line_width}, at "
            f"{said.clock_hz / 1e6:g} MHz",
        )
        yield from selftest(board)
