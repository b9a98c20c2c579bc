"""A multiplier around a vendor's block, which never stalls, behaves as the portable one does."""

import random
from types import SimpleNamespace

import pytest
from amaranth import Fragment, Module, Signal, signed, unsigned
from amaranth.sim import Simulator

from earlyvision_hdl.lib.multiplier import Multiplier


def free_running_block(a, b, product, latency):
    m, value = Module(), a * b
    for _ in range(latency):
        register = Signal.like(product)
        m.d.sync += register.eq(value)
        value = register
    m.d.comb += product.eq(value)
    return m


@pytest.mark.parametrize("platform", [None, SimpleNamespace(get_multiplier=free_running_block)])
@pytest.mark.parametrize("beats", [0.2, 0.5, 0.8, 1])
def test_the_product_is_two_beats_old(platform, beats):
    multiplier, rng = Multiplier(signed(18), unsigned(7), free_running=beats == 1), random.Random(0)
    products = [0, 0]

    async def bench(ctx):
        for clock in range(500):
            a, b, beat = rng.randrange(-(1 << 17), 1 << 17), rng.randrange(1 << 7), rng.random() < beats
            for port, value in ((multiplier.a, a), (multiplier.b, b), (multiplier.advance, beat)):
                ctx.set(port, value)
            assert ctx.get(multiplier.product) == products[-Multiplier.latency], f"clock {clock}"
            products.extend([a * b] * beat)
            await ctx.tick()

    simulator = Simulator(Fragment.get(multiplier, platform))
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    assert len(products) > 50
