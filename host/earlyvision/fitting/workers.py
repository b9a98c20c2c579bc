"""Runs the golden model on many crops at once, in several processes."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from earlyvision_hdl.spec.errors import InputError

from .constants import Constants
from .trial import Crop, Trial, mean_error


class Evaluation(NamedTuple):
    trial: int
    """The trial's place in the list that the workers were given."""
    crop: Crop
    constants: Constants


Evaluate = Callable[[Iterable[Evaluation]], Iterator[float]]
"""Gives the mean error of each evaluation, in order."""

_worker_trials: list[Trial] = []


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def workers(trials: Sequence[Trial], jobs: int) -> Iterator[Evaluate]:
    """Start `jobs` processes, each of which is sent the trials once. One job runs in this process."""
    if jobs == 1:
        yield partial(map, partial(_evaluate, trials))
        return
    pool = ProcessPoolExecutor(jobs, initializer=_start_worker, initargs=(trials,))
    try:
        yield partial(pool.map, _evaluate_in_worker)
    except BrokenExecutor as error:
        raise InputError("a worker process died, perhaps for lack of memory; use fewer --jobs") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _evaluate(trials: Sequence[Trial], evaluation: Evaluation) -> float:
    return mean_error(trials[evaluation.trial], evaluation.crop, evaluation.constants)


def _start_worker(trials: Sequence[Trial]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the first handles it
    _worker_trials[:] = trials


def _evaluate_in_worker(evaluation: Evaluation) -> float:
    return _evaluate(_worker_trials, evaluation)
