"""Ethernet from the PHY's pins."""

from amaranth import Module

from earlyvision_hdl.engine.base import Engine
from earlyvision_hdl.link.ethernet.phy import Phy
from earlyvision_hdl.spec.ethernet import MIN_CLOCK_HZ
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.packets import Identity
from earlyvision_hdl.spec.registers import RegisterMap
from earlyvision_hdl.store.port import PortParams
from earlyvision_hdl.store.ram import RamStore
from earlyvision_hdl.system import System
from earlyvision_sim.benches.harness.launch import run_bench

LIMITS = Limits(stages=1, line_width=8, memory_words=256)
IDENTITY = Identity("bench", "idle", LIMITS, clock_hz=8_000_000, fifo_bytes=2048, coded=True, ethernet=True)
"""It understates the clock, which makes the PHY's set-up quick to simulate."""
PORT = PortParams(15, burst_bits=4)


class IdleEngine(Engine):
    register_map = RegisterMap()

    def elaborate(self, platform):
        return Module()


def test_the_phy_is_set_up(tmp_path):
    run_bench(Phy(MIN_CLOCK_HZ), "link.phy", tmp_path, clock_hz=MIN_CLOCK_HZ)


def test_a_system_from_its_rmii_pins(tmp_path):
    system = System(IdleEngine(LIMITS, PORT), IDENTITY, RamStore(PORT, LIMITS.memory_words))
    run_bench(system, "link.rmii", tmp_path, identity=IDENTITY, fuzzed_batches=8)
