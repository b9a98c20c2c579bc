"""The SDRAM's read capture, over every round trip and every clock that a ULX3S offers."""

from functools import cache

import pytest

from earlyvision_firmware.boards.ulx3s import Ulx3s
from earlyvision_hdl.spec.calibration import MIN_WINDOW, Calibration
from earlyvision_hdl.store.sdram import capture, controller
from earlyvision_hdl.store.sdram.chip import Timings
from earlyvision_sim.benches.harness.mutants import Mutant
from earlyvision_sim.benches.store.sdram_sweep import Sweep

CLOCK_HZ = Ulx3s.clock_hz
DRIFT_PS = 500
BLIND_PS = 5400 - 2500
"""tAC less tOH: the part of each clock in which the chip's word is not valid."""
LIKELY_PS = range(0, 15_000, 50)


@pytest.fixture(scope="module")
def sweep_at(tmp_path_factory):
    @cache
    def compiled(clock_hz):
        earlier = None if clock_hz == CLOCK_HZ else compiled(CLOCK_HZ)
        return Sweep(controller.SdramStore(Timings(clock_hz)), tmp_path_factory.mktemp("sweep"), earlier)

    return compiled


def assert_drift_changes_no_word(trials):
    for trial in trials:
        assert not trial.ready or trial.margin_ps >= DRIFT_PS, f"drift changes a word: {trial}"


@pytest.mark.parametrize("clock_hz", Ulx3s.clocks_hz)
def test_every_round_trip_that_calibrates_survives_drift(sweep_at, clock_hz):
    period = 10**12 // clock_hz
    trials = sweep_at(clock_hz).run(range(0, 7 * period, period // 23))
    assert_drift_changes_no_word(trials)
    assert all(trial.ready for trial in trials if trial.round_trip_ps <= 3 * period)
    assert not trials[-1].ready, "the sweep must cross the end of the search's range"
    for trial in trials:
        calibration = trial.calibration
        assert calibration.window >= MIN_WINDOW if trial.ready else calibration.window == 0
        assert calibration.dead_mask in (0, 0xFFFF), f"a sound line is singled out: {trial}"
        if trial.ready:  # the bench rounds down
            assert DRIFT_PS <= 1000 * calibration.margin_ns(clock_hz) <= trial.margin_ps + 100, trial


@pytest.mark.parametrize("tap_ps", [17, 25, 35])
def test_the_capture_is_as_central_as_the_delay_line_reaches(sweep_at, tap_ps):
    period, step = 10**12 // CLOCK_HZ, 8 * tap_ps
    unreached = period // 2 - 15 * step
    trials = sweep_at(CLOCK_HZ).run(LIKELY_PS, tap_ps=tap_ps)
    assert all(trial.ready for trial in trials)
    assert min(trial.margin_ps for trial in trials) >= (period - BLIND_PS - unreached) // 2 - step - 100


@pytest.mark.parametrize("tap_ps", [17, 35])
@pytest.mark.parametrize("clock_hz", [CLOCK_HZ, max(Ulx3s.clocks_hz)])
def test_fast_and_slow_taps_survive_drift(sweep_at, clock_hz, tap_ps):
    trials = sweep_at(clock_hz).run(range(0, 7 * 10**12 // clock_hz, 370), tap_ps=tap_ps)
    assert trials[0].ready and not trials[-1].ready
    assert_drift_changes_no_word(trials)


@pytest.mark.parametrize("lines", [[0], [15], [3, 9]])
def test_dead_lines_are_a_fault_and_are_named(sweep_at, lines):
    [trial] = sweep_at(CLOCK_HZ).run([4000], dead_mask=sum(1 << line for line in lines))
    assert not trial.ready
    assert trial.calibration.dead_lines == lines


def test_the_sweep_notices_a_capture_at_the_edge_of_its_window(sweep_at, tmp_path):
    sound = sweep_at(CLOCK_HZ)

    def short_sweep(folder):
        sweep = Sweep(controller.SdramStore(Timings(CLOCK_HZ)), folder, sound)
        assert_drift_changes_no_word(sweep.run(LIKELY_PS[:100]))

    change = "middle.eq(middle + 1)", "middle.eq(middle)"
    mutant = Mutant("is off centre", capture, *change, short_sweep, "drift changes a word", AssertionError)
    mutant.assert_caught(tmp_path)


def test_the_margin_counts_the_time_between_two_edges():
    # Settings 12 to 20: 0.6 ns of taps and the 2 ns up to the next edge on one side, and 0.8 ns on the other.
    assert Calibration(16, 9, 0).margin_ns(CLOCK_HZ) == pytest.approx(0.8)
    assert Calibration(24, 19, 0).margin_ns(CLOCK_HZ) == pytest.approx(3.6)
    assert Calibration(24, 0, 1).margin_ns(CLOCK_HZ) == 0
