# amaranth: UnusedElaboratable=no
"""A pipeline's count of latency, against the clocks that its values really take."""

import gc
import random

import pytest
from amaranth import Const, Module, Signal
from amaranth.hdl import Fragment
from amaranth.lib import stream
from amaranth.sim import Simulator

from earlyvision_hdl.lattice.line_processor import LineProcessor
from earlyvision_hdl.lib.pipeline import LatencyError, Pipeline, add_mapping
from earlyvision_hdl.lib.streams import add_fork

SQUARES = [number**2 for number in range(256)]


def simulate(m, bench):
    simulator = Simulator(m)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()


def cubic(pipe, x):
    """x³ + x, through a table, a multiplier and a RAM's worth of delay."""
    square = pipe.delay("square", pipe.look_up("squares", SQUARES, x), 5)
    cube = pipe.multiply("cube", square, pipe.delay_to("x", x, pipe.age(square)))
    return pipe.register("total", cube + pipe.delay_to("late_x", x, pipe.age(cube)))


def test_a_value_arrives_at_its_age():
    m, x = Module(), Signal(8)
    pipe = Pipeline(m, Const(1))
    total = cubic(pipe, pipe.enter(x))
    assert pipe.age(total) == 9

    async def bench(ctx):
        seen = []
        for value in [3] + [0] * 11:
            ctx.set(x, value)
            seen.append(ctx.get(total))
            await ctx.tick()
        assert seen == [0] * 9 + [30, 0, 0]

    simulate(m, bench)


def test_misaligned_values_are_refused():
    pipe, setting = Pipeline(Module(), Const(1)), Signal(8)
    x = pipe.enter(Signal(8, name="x"))
    later = pipe.register("later", x + setting)
    with pytest.raises(LatencyError, match="sum combines values of different ages: x at 0, later at 1"):
        pipe.register("sum", x + later)
    with pytest.raises(LatencyError, match="product combines"):
        pipe.multiply("product", x, later)
    with pytest.raises(LatencyError, match="not ready until 1"):
        pipe.delay_to("early", later, 0)
    with pytest.raises(LatencyError, match="no value that has entered"):
        pipe.age(setting)
    assert pipe.age(pipe.register("on_purpose", x + later, age=2)) == 2


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
@pytest.mark.parametrize("constant", ["latency", "bias_lag", "joined_lag"])
def test_a_cell_that_misstates_its_timing_does_not_elaborate(constant, monkeypatch):
    monkeypatch.setattr(LineProcessor, constant, getattr(LineProcessor, constant) + 1)
    with pytest.raises(LatencyError):
        Fragment.get(LineProcessor(), None)
    gc.collect()  # The half-built module warns when it is freed.


@pytest.mark.parametrize(("gaps", "stalls"), [(0, 0), (0.5, 0), (0, 0.6), (0.4, 0.5)])
def test_each_branch_of_a_forked_mapping_gets_every_payload_once(gaps, stalls):
    m, source, rng = Module(), stream.Signature(8).create(), random.Random(1)
    branches = add_fork(m, add_mapping(m, "cubic", source, cubic), "first", "second")
    payloads = [rng.randrange(256) for _ in range(60)]

    async def bench(ctx):
        waiting, got, offering = [*payloads], [[], []], False
        for _ in range(800 if gaps or stalls else len(payloads) + 9):
            offering = bool(waiting) and (offering or rng.random() >= gaps)
            ctx.set(source.valid, offering)
            ctx.set(source.payload, waiting[0] if offering else 0)
            # A sink may wait for `valid`, so a fork whose `valid` waited for `ready` would deadlock here.
            for branch, taken in zip(branches, got, strict=True):
                ready = ctx.get(branch.valid) and rng.random() >= stalls
                ctx.set(branch.ready, ready)
                taken += [ctx.get(branch.payload)] * ready
            if offering and ctx.get(source.ready):
                waiting, offering = waiting[1:], False
            await ctx.tick()
            for branch in branches:
                ctx.set(branch.ready, 0)
        assert got == [[x**3 + x for x in payloads]] * 2

    simulate(m, bench)
