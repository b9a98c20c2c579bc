import pytest

from earlyvision_hdl.store.sdram.chip import ALL_BANKS, MODE, Command, Timings
from earlyvision_hdl.store.sdram.controller import SdramStore
from earlyvision_sim.benches.harness.launch import BenchError, run_bench
from earlyvision_sim.benches.store.sdram_chip import BrokenRuleError, Chip, compile_chip

MHZ = 1_000_000


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return compile_chip(tmp_path_factory.mktemp("chip"))


@pytest.fixture
def bench(tmp_path, library):
    def run(only, clock_hz=100 * MHZ, read_delay_ps=4000, bursts=150, **changes):
        timings = Timings(clock_hz, power_up=0, **changes)
        settings = {"timings": timings, "library": library, "read_delay_ps": read_delay_ps, "bursts": bursts}
        run_bench(SdramStore(timings), "store.sdram", tmp_path, only=only, **settings)

    return run


@pytest.mark.parametrize(("megahertz", "read_delay_ps"), [(50, 9000), (100, 4000), (125, 13_000)])
def test_random_bursts(bench, megahertz, read_delay_ps):
    bench("random_bursts", megahertz * MHZ, read_delay_ps)


def test_the_bus_stays_busy(bench):
    bench("busy")


def test_words_that_come_too_late_are_a_fault(bench):
    bench("fault", 50 * MHZ, read_delay_ps=200_000)


def test_the_bench_notices_a_hasty_controller(bench):
    with pytest.raises(BenchError, match="tRAS broken"):
        bench("random_bursts", t_ras=40)


def play(chip, script):
    """Each step is a number of idle clocks, or the pins for one clock."""
    for step in script:
        if isinstance(step, int):
            chip.clock(clocks=step)
        else:
            chip.clock(step[0].value, *step[1:])


OPEN, CLOSE, REFRESH, STOP = (Command.ACTIVATE,), (Command.PRECHARGE,), (Command.REFRESH,), (Command.STOP,)
READ, WRITE = (Command.READ,), (Command.WRITE, 0, 0, 0, 0x1234, 1)
CLOSE_ALL, SET_MODE = (Command.PRECHARGE, 0, ALL_BANKS), (Command.SET_MODE, 0, MODE)
START = [20_000, CLOSE_ALL, 1, *[REFRESH, 6] * 8, SET_MODE, 1]


@pytest.mark.parametrize(
    ("rule", "before", "least", "after"),
    [
        ("power-up", [], 20_000, CLOSE_ALL),
        ("tMRD", START[:-1], 1, OPEN),
        ("tRCD", [*START, OPEN], 1, READ),
        ("tRRD", [*START, OPEN], 1, (Command.ACTIVATE, 1)),
        ("tRAS", [*START, OPEN], 4, CLOSE),
        ("tRP", [*START, OPEN, 4, CLOSE], 1, OPEN),
        ("tRP", [*START, OPEN, 4, CLOSE], 1, REFRESH),
        ("tRFC", [*START, REFRESH], 6, OPEN),
        ("both ends drive", [*START, OPEN, 1, READ, STOP], 3, WRITE),
    ],
)
def test_the_chip_allows_each_least_wait_and_no_less(library, rule, before, least, after):
    play(Chip(library, 100 * MHZ), [*before, least, after])
    with pytest.raises(BrokenRuleError, match=rule):
        play(Chip(library, 100 * MHZ), [*before, least - 1, after])


@pytest.mark.parametrize(
    ("rule", "script"),
    [
        ("precharging all", [20_000, REFRESH]),
        ("too few refreshes", [20_000, CLOSE_ALL, 1, SET_MODE]),
        ("before the mode", [20_000, OPEN]),
        ("already open", [*START, OPEN, 9, OPEN]),
        ("is closed", [*START, READ]),
        ("every bank closed", [*START, OPEN, 9, REFRESH]),
        ("tWR", [*START, OPEN, 9, WRITE, CLOSE]),
        ("undriven", [*START, OPEN, 1, WRITE, 1]),
        ("refresh was missed", [*START, 1600]),
        ("refresh was missed", [*START, *[790, REFRESH] * 100]),
    ],
)
def test_the_chip_refuses_misuse(library, rule, script):
    with pytest.raises(BrokenRuleError, match=rule):
        play(Chip(library, 100 * MHZ), script)
