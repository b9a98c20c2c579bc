"""The `earlyvision` command.

Each verb is a module with a one-line docstring, `configure(parser)` and `run(arguments)`. It imports what it
needs inside `run`, so that no verb slows another's start. A network's verbs are in its own package.
"""

import argparse
import errno
import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from earlyvision_hdl.spec.errors import EarlyVisionError, InputError
from earlyvision_hdl.spec.networks import NETWORKS, load

from . import bench, build, demo, export, fit, flash, info, reproduce, score, selftest

_SHARED_VERBS = score, fit, demo, reproduce, bench, build, flash, export, selftest, info
INTERRUPTED, PIPE_CLOSED = 130, 141
"""What shells report after Ctrl-C, and after SIGPIPE."""
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

log = logging.getLogger("earlyvision")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> tuple[Any, list[str]]:
        """A verb's `inputs` may have options among them."""
        arguments, others = super().parse_known_args(args, namespace)
        if hasattr(arguments, "inputs") and isinstance(arguments.inputs, list):
            arguments.inputs += [Path(word) for word in others if not word.startswith("-")]
            others = [word for word in others if word.startswith("-")]
        return arguments, others


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="earlyvision", description="Early vision on an FPGA, or on its exact model.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('earlyvision')}")
    parser.set_defaults(verbose=False, quiet=False)
    verbs = parser.add_subparsers(title="verbs", metavar="VERB", required=True)
    own = {name: load(module) for network in NETWORKS.values() for name, module in network.verbs.items()}
    shared = {verb.__name__.rpartition(".")[2]: verb for verb in _SHARED_VERBS}
    for name, verb in (own | shared).items():
        subparser = verbs.add_parser(name, help=verb.__doc__, description=verb.__doc__)
        subparser.set_defaults(run=verb.run)
        verb.configure(subparser)
    for each in (parser, *verbs.choices.values()):  # before the verb or after it
        for flags, text in (
            (("-v", "--verbose"), "show details, and the traceback of an error"),
            (("-q", "--quiet"), "show no progress or summary"),
        ):
            each.add_argument(*flags, action="store_true", default=argparse.SUPPRESS, help=text)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe's code page lacks some characters
        sys.stdout.reconfigure(errors="backslashreplace")
    with _messages_on_standard_error():
        try:
            arguments = make_parser().parse_args(words)
            if arguments.verbose or arguments.quiet:
                log.setLevel(logging.DEBUG if arguments.verbose else logging.WARNING)
            with _full_disk_as_error():
                arguments.run(arguments)
                print(end="", flush=True)
        except EarlyVisionError as error:
            log.debug("The error arose here:", exc_info=True)
            log.error("earlyvision: %s", " ".join(str(error).splitlines()))
            return error.exit_code
        except KeyboardInterrupt:
            log.error("earlyvision: interrupted")
            return INTERRUPTED
        except BrokenPipeError:  # the reader of standard output, such as `head`, has seen enough
            _discard_output()
            return PIPE_CLOSED
    return 0


def _discard_output() -> None:
    """Without this, Python fails again on what standard output still holds as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _full_disk_as_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _DISK_FULL:
            raise
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
        place = error.filename2 or error.filename or "the output"
        raise InputError(f"cannot write {place}: {error.strerror}; free some space on its disk") from error


@contextmanager
def _messages_on_standard_error() -> Iterator[None]:
    """Show this project's messages, and not those of the libraries under it."""
    handler = logging.StreamHandler(sys.stderr)
    handler.addFilter(lambda record: record.name.startswith("earlyvision"))
    logging.root.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.setLevel(logging.NOTSET)
        logging.root.removeHandler(handler)
