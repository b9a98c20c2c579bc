"""The PHY's set-up, against a model that answers as late as the data sheet allows. Setting: `clock_hz`."""

from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import First, Timer

from earlyvision_hdl.spec.ethernet import PhyState

from ..harness.drivers import reset
from ..harness.launch import setting
from .model_phy import POWERED_DOWN, TEN_HALF, ModelPhy

_LATEST_ANSWER_NS, _SHORTEST_PERIOD_NS = 300, 400
_PATIENCE_US = 800


async def _start(dut: Any, address: int, mode: int = TEN_HALF) -> ModelPhy:
    phy = ModelPhy(dut, "pins", address, mode, _LATEST_ANSWER_NS)
    Clock(dut.clk, 10**9 // setting("clock_hz"), "ns", impl="gpi").start(start_high=False)
    await reset(dut)
    phy.start()
    return phy


async def _expect(dut: Any, *states: PhyState) -> None:
    """The state must pass through exactly these."""
    for state in states:
        await First(dut.state.value_change, Timer(_PATIENCE_US, "us"))
        got = PhyState(int(dut.state.value))
        assert got == state, f"expected {state.name}, got {got.name}"


@cocotb.test()
@cocotb.parametrize((("address", "mode"), [(0, TEN_HALF), (1, POWERED_DOWN)]))
async def sets_up_a_phy_that_woke_in_the_wrong_mode(dut: Any, address: int, mode: int) -> None:
    phy = await _start(dut, address, mode)
    await _expect(dut, PhyState.UP)
    assert phy.carries_frames
    assert phy.shortest_period_ns >= _SHORTEST_PERIOD_NS


@cocotb.test()
async def waits_for_a_phy_that_is_mute_during_its_reset(dut: Any) -> None:
    phy = await _start(dut, 1)
    phy.mute_in_reset = True
    await _expect(dut, PhyState.UP)


@cocotb.test()
async def follows_whatever_becomes_of_the_phy(dut: Any) -> None:
    phy = await _start(dut, 1)
    phy.present = False
    await _expect(dut, PhyState.ABSENT)
    phy.present = True
    await _expect(dut, PhyState.STARTING, PhyState.UP)
    phy.cable = False
    await _expect(dut, PhyState.NO_CABLE)
    phy.cable = phy.half_duplex = True
    await _expect(dut, PhyState.WRONG_MODE)
    phy.half_duplex = False
    await _expect(dut, PhyState.UP)
    phy.wake(TEN_HALF)
    await _expect(dut, PhyState.STARTING, PhyState.UP)
    assert phy.carries_frames
