"""Mutation testing: put a fault into the gateware's source, and check that a bench or a proof finds it.

A test module lists its mutants and runs each one:

    MUTANTS = [Mutant("sorts the wrong way", median, "[2 - rank]", "[rank]", median_bench)]

    @pytest.mark.parametrize("mutant", MUTANTS, ids=str)
    def test_a_bench_notices_gateware_that(mutant, tmp_path):
        mutant.assert_caught(tmp_path)
"""

import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

from .launch import BenchError


@dataclass(frozen=True)
class Mutant:
    """One fault in one module of the gateware, and the check that must find it.

    Attributes:
        fault: What the faulty gateware does. It names the test case.
        module: The module whose source is changed.
        original: Text that occurs exactly once in that source.
        replacement: The text that takes its place.
        check: Builds a design and tests it in the given folder. The design may use `module` at any depth.
            If it comes from `module` itself, name it as `module.Class` so that the lookup finds the mutant.
        symptom: A regular expression that the failure's message must match.
        error: The type of the failure. Any other exception, such as a syntax error, fails the test.
    """

    fault: str
    module: ModuleType
    original: str
    replacement: str
    check: Callable[[Path], object]
    symptom: str = "expected"
    error: type[AssertionError] = BenchError

    def __str__(self) -> str:
        return self.fault

    def assert_caught(self, folder: Path) -> None:
        """Run the check on the faulty gateware, and raise `AssertionError` unless it fails as it should."""
        with mutated(self.module, self.original, self.replacement):
            try:
                self.check(folder)
            except self.error as failure:
                if re.search(self.symptom, str(failure)):
                    return
                raise AssertionError(f"the check failed, but not with {self.symptom!r}") from failure
        raise AssertionError(f"the check passed gateware that {self.fault}")


@contextmanager
def mutated(module: ModuleType, original: str, replacement: str) -> Iterator[None]:
    """Within the block, the classes and functions of `module` come from a changed copy of its source.

    They are replaced in `module` and in every loaded module of the same package that has imported them.

    Raises:
        LookupError: `original` does not occur exactly once in the source.
    """
    source = inspect.getsource(module)
    if source.count(original) != 1:
        raise LookupError(f"{module.__name__} has {original!r} {source.count(original)} times, not once")
    copy = {"__name__": module.__name__, "__package__": module.__package__}
    exec(compile(source.replace(original, replacement), "<mutant>", "exec"), copy)
    substitutes = {
        id(value): copy[name]
        for name, value in vars(module).items()
        if (inspect.isclass(value) or inspect.isfunction(value)) and value.__module__ == module.__name__
    }
    package = module.__name__.partition(".")[0]
    users = [user for name, user in list(sys.modules.items()) if name.partition(".")[0] == package]
    with ExitStack() as patches:
        for user in users:
            for name, value in list(vars(user).items()):
                if id(value) in substitutes:
                    patches.enter_context(patch.object(user, name, substitutes[id(value)]))
        yield
