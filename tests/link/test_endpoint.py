# amaranth: UnusedElaboratable=no
from dataclasses import replace
from functools import partial

import pytest
from amaranth import Module, Signal
from amaranth.back import rtlil
from amaranth.hdl import CombinationalCycle
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from earlyvision_hdl.engine.base import Engine, EngineControl
from earlyvision_hdl.link.codec.downloader import Downloader
from earlyvision_hdl.link.codec.uploader import Uploader
from earlyvision_hdl.link.endpoint import Endpoint
from earlyvision_hdl.link.server import Server
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.packets import Identity
from earlyvision_hdl.spec.registers import RegisterMap
from earlyvision_hdl.store.arbiter import Arbiter
from earlyvision_hdl.store.base import Store
from earlyvision_hdl.store.port import PortParams
from earlyvision_hdl.store.ram import RamStore
from earlyvision_hdl.system import System
from earlyvision_sim.benches.harness.launch import run_bench

LIMITS = Limits(stages=3, line_width=40, memory_words=2048)
PLAIN = Identity("bench", "probe~}", LIMITS, clock_hz=10**8)
IDENTITY = replace(PLAIN, fifo_bytes=2048, coded=True)
DIRECT = PortParams(11, burst_bits=0, direct=True)


class Probe(Engine):
    """An engine that only shows whether it is being reset."""

    register_map = RegisterMap()

    def __init__(self, port):
        super().__init__(IDENTITY.limits, port)
        self.in_reset = Signal(init=1)

    def elaborate(self, platform):
        m = Module()
        m.d.sync += self.in_reset.eq(0)
        return m


class ProbedStore(Store):
    """A RAM that says of itself whatever the bench tells it to."""

    def __init__(self, port):
        super().__init__(port, told_ready=In(1), told_fault=In(1), told_idle=In(1))

    def elaborate(self, platform):
        m = Module()
        m.submodules.ram = ram = RamStore(self.params, IDENTITY.limits.memory_words)
        wiring.connect(m, wiring.flipped(self.port), ram.port)
        m.d.comb += [
            self.ready.eq(self.told_ready),
            self.fault.eq(self.told_fault),
            self.idle.eq(ram.idle & self.told_idle),
        ]
        return m


class ProbedSystem(wiring.Component):
    """A system on a RAM, with its engine's controls and the memory's state brought out."""

    def __init__(self, port, identity=IDENTITY):
        self.port, self.identity = port, identity
        super().__init__(
            {
                "i": In(stream.Signature(8)),
                "o": Out(stream.Signature(8)),
                "control": Out(EngineControl()),
                "engine_reset": Out(1),
                "memory_ready": In(1),
                "memory_fault": In(1),
                "memory_idle": In(1),
                "running": Out(1),
            }
        )

    def elaborate(self, platform):
        m = Module()
        probe = Probe(self.port)
        store = ProbedStore(self.port)
        m.submodules.system = system = System(probe, self.identity, store)
        wiring.connect(m, wiring.flipped(self.i), system.i)
        wiring.connect(m, system.o, wiring.flipped(self.o))
        wiring.connect(m, wiring.flipped(probe.control), wiring.flipped(self.control))
        m.d.comb += [
            store.told_ready.eq(self.memory_ready),
            store.told_fault.eq(self.memory_fault),
            store.told_idle.eq(self.memory_idle),
            self.engine_reset.eq(probe.in_reset),
            self.running.eq(system.running),
        ]
        return m


def test_system(tmp_path):
    run_bench(ProbedSystem(PortParams(11, burst_bits=6)), "link.endpoint", tmp_path, identity=IDENTITY)


def test_system_on_a_direct_port(tmp_path):
    run_bench(ProbedSystem(DIRECT, PLAIN), "link.endpoint", tmp_path, identity=PLAIN)


@pytest.mark.parametrize("half", [Uploader, Downloader])
def test_the_codec(half, tmp_path):
    port = PortParams(15, burst_bits=4)
    run_bench(half(port), "link.coding", tmp_path, only=f"{half.__name__.lower()}_", port=port)


def test_a_codec_on_a_direct_port_is_refused():
    with pytest.raises(ValueError, match="needs a frame store with bursts"):
        Endpoint(IDENTITY, DIRECT)


def test_bursts_shorter_than_a_block_and_no_codec(tmp_path):
    design = ProbedSystem(PortParams(11, burst_bits=3), PLAIN)
    run_bench(
        design, "link.endpoint", tmp_path, only="wraps_addresses|any_alignment/pauses=0", identity=PLAIN
    )


def test_a_memory_beyond_the_port_is_refused():
    port = PortParams(9, burst_bits=3)
    with pytest.raises(ValueError, match="2048 words exceed"):
        System(Probe(port), IDENTITY, RamStore(port, 512))


def has_combinational_path(design, source, sink):
    """Whether feeding the output `sink` back to the input `source` closes a loop, which Amaranth refuses."""
    m = Module()
    m.submodules.design = design
    m.d.comb += source.eq(sink)
    try:
        rtlil.convert(m, ports=[sink])
    except CombinationalCycle:
        return True
    return False


def test_the_arbiter_passes_write_ready_straight_through():
    arbiter = Arbiter(PortParams(10, burst_bits=6), clients=2)
    assert has_combinational_path(arbiter, arbiter.memory.w.ready, arbiter.clients[0].w.ready)


@pytest.mark.parametrize("part", [partial(Server, PLAIN), Uploader], ids=["plain", "coded"])
def test_no_combinational_path_joins_write_ready_to_the_packet_fifo(part):
    server = part(PortParams(10, burst_bits=6))
    assert not has_combinational_path(server, server.memory.w.ready, server.i.ready)
