"""A `System` with Ethernet, between a serial host and a peer on the wire."""

from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.queue import Queue
from cocotb.triggers import ClockCycles, RisingEdge, with_timeout

from earlyvision_hdl.spec.ethernet import EthernetStatus, PhyState
from earlyvision_hdl.spec.packets import Command, Request

from ..harness.drivers import Source, reset
from .model_phy import ModelPhy
from .peer import KEY, SUFFIX, Peer
from .requester import Requester
from .wire import Wire

SLOWEST, FASTEST = (20_020, 19_980), (9_990, 20_020)
"""Periods in ps of the system's clock and the PHY's. They drift far faster than real crystals let them."""


class Network:
    def __init__(self, dut: Any, periods: tuple[int, int] = SLOWEST, phy_address: int = 1) -> None:
        self._dut, self._clock = dut, Clock(dut.clk, periods[0], "ps", impl="gpi")
        self._replies: Queue[int] = Queue()
        self.phy = ModelPhy(dut, "phy__mdio", phy_address)
        self.wire = Wire(dut, self.phy, periods[1])
        self.peer = Peer(self.wire)
        self.serial = Requester(Source(dut, "i").send, self._receive)
        dut.o__ready.value = 1

    async def power_up(self) -> None:
        self._clock.start(start_high=False)
        if self.phy.present:
            self.wire.clock.start(start_high=False)
        await reset(self._dut)
        self.phy.start()
        cocotb.start_soon(self._listen())

    async def bring_up(self) -> None:
        await self.power_up()
        await self.pair()
        await self.reach(PhyState.UP)

    async def pair(self) -> None:
        await self.ask(Request(Command.ADDRESS, SUFFIX))
        await self.ask(Request(Command.PAIR, KEY))
        self.peer.sequence = 0

    async def ask(self, request: Request) -> bytes:
        """Ask over the serial line, starting on an edge of the system's clock."""
        await RisingEdge(self._dut.clk)
        return await self.serial.ask(request)

    async def status(self) -> EthernetStatus:
        return EthernetStatus.unpack(await self.ask(Request(Command.ETHERNET)))

    async def reach(self, state: PhyState) -> None:
        for _ in range(20):
            if (got := (await self.status()).phy) == state:
                return
            await ClockCycles(self._dut.clk, 250)
        raise AssertionError(f"expected {state.name}, got {got.name}")

    @property
    def serial_is_silent(self) -> bool:
        return self._replies.empty()

    async def _receive(self) -> int:
        return await with_timeout(self._replies.get(), 100, "us")

    async def _listen(self) -> None:
        """Unlike a `Sink`, this sleeps between replies, which makes long benches much quicker."""
        dut = self._dut
        while True:
            await RisingEdge(dut.o__valid)
            await RisingEdge(dut.clk)
            while dut.o__valid.value:
                self._replies.put_nowait(int(dut.o__payload.value))
                await RisingEdge(dut.clk)
