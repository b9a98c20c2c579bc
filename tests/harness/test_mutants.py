"""The mutation harness must pass only when a check finds the fault."""

import pytest

from earlyvision_hdl.lattice import neuron
from earlyvision_hdl.lib import fixed
from earlyvision_sim.benches.harness.launch import BenchError, run_bench
from earlyvision_sim.benches.harness.mutants import Mutant, mutated

HARMLESS = "def saturate(", "def  saturate("


def test_a_module_that_imported_a_name_sees_the_mutant_only_within_the_block():
    sound = fixed.saturate
    with mutated(fixed, *HARMLESS):
        assert neuron.saturate is fixed.saturate is not sound
    assert neuron.saturate is fixed.saturate is sound


def test_a_mutant_that_survives_its_bench_fails_the_test(tmp_path):
    def bench(folder):
        run_bench(neuron.NeuronCell(), "surface.cells", folder, only="neuron_cell$")

    with pytest.raises(AssertionError, match="passed gateware that changes nothing"):
        Mutant("changes nothing", fixed, *HARMLESS, bench).assert_caught(tmp_path)


@pytest.mark.parametrize(
    ("failure", "message"),
    [(BenchError("timed out"), "not with 'expected'"), (AssertionError("expected a Shape"), "a Shape")],
)
def test_a_failure_of_another_kind_does_not_count(failure, message, tmp_path):
    def bench(folder):
        raise failure

    with pytest.raises(AssertionError, match=message):
        Mutant("changes nothing", fixed, *HARMLESS, bench).assert_caught(tmp_path)


@pytest.mark.parametrize("text", ["no such text", "def "])
def test_text_that_is_absent_or_repeated_is_refused(text):
    with pytest.raises(LookupError, match="not once"), mutated(fixed, text, ""):
        pass
