"""`earlyvision.fit`: from folders of examples to a preset."""

import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path

from earlyvision_firmware.progress import bar
from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.networks import find_fitting, load

from ..choices import FIT_SECONDS, Effort, check_effort
from .constants import Constants, constants_in
from .examples import Example, find_examples
from .interrupts import deferred_interrupt
from .outcome import Change, Outcome, report_of
from .preset import Preset, PresetSource, as_preset
from .search import Search
from .split import named_scenes, usual_scenes
from .trial import Trial, whole_frame
from .workers import Evaluate, Evaluation, cores, workers

log = logging.getLogger(__name__)

Folder = str | PathLike[str]

_BAR = "{l_bar}{bar}| [{elapsed}<{remaining}{postfix}]"


@dataclass(frozen=True, eq=False)
class Fitted:
    """The result of a fit."""

    preset: Preset
    """The new preset. The sets that no example used are those of the starting one."""
    outcomes: Mapping[str, Outcome]
    """What came of each set that was fitted, by its name."""


def fit(
    network: str,
    examples: Folder | Sequence[Folder],
    *,
    effort: Effort = "full",
    preset: PresetSource = None,
    hold_out: Sequence[str] | None = None,
    time_limit: float | None = None,
    generations: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    keep_worse: bool = False,
    progress: bool = False,
) -> Fitted:
    """Fit a network's constants to examples with ground truth, through the golden model.

    Ctrl-C ends the search early, and the constants found so far are scored and returned.

    Args:
        network: "surface", "flow" or "stereo".
        examples: A folder that has a folder for each example, or several such folders.
        effort: The effort whose constants are fitted.
        preset: The preset to start from, or its file. The default is the shipped one.
        hold_out: The scenes to keep out of the fit, as names or shell patterns. The default is a quarter of
            them.
        time_limit: About how many seconds to take in all. The default is 300, or no limit with `generations`.
        generations: The most generations for each set. Without a time limit, the result is reproducible.
        seed: The seed of the search and of its crops.
        jobs: How many processes to use. The default is one for each core. The result does not depend on it.
        keep_worse: Adopt a set's new constants even if they are worse than the starting ones.
        progress: Show the progress on standard error.

    Returns:
        The new preset, and the errors before and after on the fitted scenes and on the held-out ones.

    Raises:
        InputError: An argument or an example cannot be used.
    """
    began, table, start = time.monotonic(), load(find_fitting(network).constants), as_preset(preset, network)
    check_effort(effort)
    _check_limits(time_limit, generations, seed, jobs)
    seconds = time_limit or (math.inf if generations else FIT_SECONDS)
    found = _find(examples)
    held = None if hold_out is None else named_scenes(found, _as_list(hold_out))
    trials = [_pose(network, example, effort) for example in found]
    held = usual_scenes(found, [trial.set for trial in trials]) if held is None else held
    log.info("Held out: %s", ", ".join(sorted(held)) or "nothing, so the errors will flatter the fit")

    with workers(trials, jobs or cores()) as evaluate:
        posed = time.monotonic()
        before = _score(evaluate, trials, start.sets, "Scoring the start", progress)
        deadline = began + seconds - (time.monotonic() - posed)  # which leaves time to score again
        fitted = [n for n, example in enumerate(found) if example.scene not in held and before[n] > 0]
        if not fitted:
            raise InputError("the examples to fit have no error to begin with; add some that are harder")
        searches = []
        for name in sorted({trials[n].set for n in fitted}):
            own = {n: (trials[n], before[n]) for n in fitted if trials[n].set == name}
            searches.append(Search(name, constants_in(name, table), start.sets[name], own, seed))
        with deferred_interrupt() as interrupted:
            _take_turns(searches, evaluate, deadline, generations or math.inf, interrupted, progress)
            ends = {search.name: search.constants for search in searches}
            after = _score(evaluate, trials, ends, "Scoring the fit", progress)

    outcomes = {}
    for search in searches:
        numbers = [n for n in after if trials[n].set == search.name]
        inside, outside = (
            {
                found[n].folder.name: Change(before[n], after[n])
                for n in numbers
                if (found[n].scene in held) == out
            }
            for out in (False, True)
        )
        measure = trials[numbers[0]].measure
        outcomes[search.name] = Outcome(search.constants, search.generations, measure, inside, outside)
    return Fitted(_adopt(start, outcomes, seed, keep_worse), outcomes)


def _check_limits(time_limit: float | None, generations: int | None, seed: int, jobs: int | None) -> None:
    if time_limit is not None and not (isinstance(time_limit, Real) and float(time_limit) > 0):
        raise InputError(f"the time limit is {time_limit!r}; give a number of seconds over 0")
    for name, value, least in (("generations", generations, 1), ("seed", seed, 0), ("jobs", jobs, 1)):
        if value is not None and not (isinstance(value, Integral) and value >= least):
            raise InputError(f"{name} cannot be {value!r}; give a whole number from {least}")


def _as_list(names: Folder | Sequence[Folder]) -> list[str]:
    return [str(name) for name in ([names] if isinstance(names, str | PathLike) else names)]


def _find(folders: Folder | Sequence[Folder]) -> list[Example]:
    examples = [example for folder in _as_list(folders) for example in find_examples(Path(folder))]
    if not examples:
        raise InputError("there are no examples; name a folder of them")
    names = [example.folder.name for example in examples]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two examples are called {repeated[0]}; rename one of them")
    return examples


def _pose(network: str, example: Example, effort: Effort) -> Trial:
    try:
        trial: Trial = load(find_fitting(network).pose)(example, effort)
        if not trial.known.any():
            raise InputError("its truth has no known pixel; check its source")
    except InputError as error:
        raise InputError(f"cannot use {example.folder} as an example for {network}: {error}") from error
    return trial


def _score(
    evaluate: Evaluate, trials: Sequence[Trial], sets: Mapping[str, Constants], title: str, progress: bool
) -> dict[int, float]:
    """Return the error on the whole frame of each trial that uses one of `sets`, by the trial's number."""
    wanted = [Evaluation(n, whole_frame(it), sets[it.set]) for n, it in enumerate(trials) if it.set in sets]
    with bar(title, progress, iterable=evaluate(wanted), total=len(wanted), unit="frame") as errors:
        return {each.trial: error for each, error in zip(wanted, errors, strict=True)}


def _take_turns(
    searches: Sequence[Search],
    evaluate: Evaluate,
    deadline: float,
    generations: float,
    interrupted: Callable[[], bool],
    progress: bool,
) -> None:
    """Always advance the search that has had least time, so that all are as far on whenever the fit ends."""
    began = time.monotonic()
    with bar("Fitting", progress, total=1, bar_format=_BAR) as line:
        while unfinished := [search for search in searches if search.generations < generations]:
            search = min(unfinished, key=lambda search: search.seconds)
            if interrupted() or time.monotonic() + search.seconds / max(1, search.generations) >= deadline:
                return
            search.advance(evaluate)
            made = sum(search.generations for search in searches)
            done = max(made / (generations * len(searches)), (time.monotonic() - began) / (deadline - began))
            line.set_postfix_str(f"generation {made}", refresh=False)
            line.update(min(1, done) - line.n)


def _adopt(start: Preset, outcomes: Mapping[str, Outcome], seed: int, keep_worse: bool) -> Preset:
    preset, report = start, dict(start.report)
    for name, outcome in outcomes.items():
        if not outcome.generations:
            log.warning(f"the search for {name} made no generation, so it is unchanged; allow more time")
            continue
        adopted = keep_worse or not outcome.worse
        if outcome.worse:
            scenes = "fitted" if outcome.fitted_ratio > 1 else "held-out"
            action = "kept, as asked" if adopted else "not used; allow more time, or add scenes"
            log.warning(f"the new constants for {name} are worse on the {scenes} scenes, and are {action}")
        preset = preset.with_set(name, outcome.constants) if adopted else preset
        report[name] = report_of(outcome, seed=seed, adopted=adopted)
    return replace(preset, report=report)
