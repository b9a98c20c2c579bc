"""A surface core's way from pixels to the lattice's values and back: the circuits, and then their model."""

import numpy as np
import pytest
from amaranth.sim import Simulator

from earlyvision.networks.surface.recipe import SurfaceRecipe
from earlyvision_hdl.spec.video.scaling import Curve, Scaling
from earlyvision_hdl.surface.scaling import Scaler, Unscaler
from earlyvision_sim.model.surface.video import scale, unscale

EVERY = np.arange(1 << 16)
SCALINGS = [
    Scaling(),
    Scaling(7),
    Scaling(0, Curve.NEGATED),
    Scaling(3, Curve.NEGATED, 1 << 31),
    Scaling(0, Curve.INVERSE, 65535),
    Scaling(3, Curve.INVERSE, 8 * 300 * 65535),
    Scaling(0, Curve.INVERSE, (1 << 32) - 1),
    Scaling(0, Curve.INVERSE, (1 << 17) - 1),  # over 2, this rounds up out of range
    Scaling(1, Curve.INVERSE, 1000),  # ties, and quotients that round to 0
]


def run(converter, scaling, pixels, *, gaps=0.0, stalls=0.0):
    """Return what comes out, the clock of each, and the names of the faults that pulsed."""
    rng, results, clocks, faults = np.random.default_rng(0), [], [], set()
    flags = [converter.too_far, converter.too_near] if isinstance(converter, Scaler) else []

    async def bench(ctx):
        waiting, offered = [*map(int, pixels)], False
        ctx.set(converter.settings, vars(scaling))
        for clock in range(100 + 5 * len(pixels)):
            offered = bool(waiting) and (offered or rng.random() >= gaps)
            ctx.set(converter.i.valid, offered)
            ctx.set(converter.i.payload, waiting[0] if offered else [1, 65535][clock % 2])
            ctx.set(converter.o.ready, rng.random() >= stalls)
            if offered and ctx.get(converter.i.ready):
                waiting, offered = waiting[1:], False
            if ctx.get(converter.o.valid) and ctx.get(converter.o.ready):
                results.append(ctx.get(converter.o.payload))
                clocks.append(clock)
            faults.update(flag.name for flag in flags if ctx.get(flag))
            await ctx.tick()

    simulator = Simulator(converter)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    return results, clocks, faults


@pytest.mark.parametrize(("circuit", "model"), [(Scaler, scale), (Unscaler, unscale)])
@pytest.mark.parametrize("scaling", SCALINGS)
def test_the_circuit_equals_the_model_under_gaps_and_stalls(circuit, model, scaling):
    edges = [0, 1, 2, 3, 16, 63, 64, 299, 300, 301, 400, 511, 512, 8191, 8192, 65534, 65535]
    pixels = np.r_[edges, 2 ** np.random.default_rng(1).uniform(0, 16, 120)].astype(np.uint16)
    results, *_ = run(circuit(), scaling, pixels, gaps=0.3, stalls=0.3)
    np.testing.assert_array_equal(results, model(pixels, scaling))


@pytest.mark.parametrize("circuit", [Scaler, Unscaler])
def test_it_takes_a_pixel_on_every_clock(circuit):
    _, clocks, _ = run(circuit(), SCALINGS[5], range(30))
    assert np.diff(clocks).tolist() == [1] * 29


@pytest.mark.parametrize(
    ("nearest", "pixel", "faults"),
    [(300, 0, []), (300, 299, ["too_near"]), (300, 300, []), (300, 8192, ["too_far"]), (None, 1, [])],
)
def test_just_the_depths_that_do_not_fit_raise_a_fault(nearest, pixel, faults):
    scaling = SurfaceRecipe(nearest=nearest, farthest=8191).scaling
    assert run(Scaler(), scaling, [1000, pixel, 8191], gaps=0.5, stalls=0.5)[2] == set(faults)


@pytest.mark.parametrize("model", [scale, unscale])
@pytest.mark.parametrize("scaling", SCALINGS)
def test_only_0_becomes_0(model, scaling):
    assert np.flatnonzero(model(EVERY, scaling) == 0).tolist() == [0]


@pytest.mark.parametrize(
    ("fields", "rise"),
    [({}, -1), ({"nearest": 500}, -1), ({"kind": "disparity"}, 1), ({"kind": "height"}, 1)],
)
def test_values_rise_towards_the_sensor_and_come_back_exactly(fields, rise):
    scaling, pixels = SurfaceRecipe(farthest=5700, **fields).scaling, EVERY[500:5701]
    values = scale(pixels, scaling)
    assert np.all(rise * np.diff(values.astype(int)) > 0)
    np.testing.assert_array_equal(unscale(values, scaling), pixels)


def test_the_reciprocal_is_the_nearest_integer_and_stops_at_the_nearest_depth():
    values = scale(EVERY, SurfaceRecipe(nearest=500).scaling)
    assert np.abs(values[500:] - 65535 * 500 / EVERY[500:]).max() <= 0.5
    assert np.all(values[1:500] == 65535)
