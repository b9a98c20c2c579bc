"""The arbiters: every client gets its own words, in its turn, whatever the others do."""

from typing import Any

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, RisingEdge, gather

from ..harness.drivers import CLOCK_NS, EVERY_WAY, Pauses, power_up
from ..harness.launch import setting
from ..harness.memory import Burst, Client, FrameStore

PORT = setting("port")
CLIENTS = setting("clients")
BLOCK = PORT.burst_words


async def set_up(dut: Any, pauses: Pauses) -> list[Client]:
    stalls = 0 if PORT.direct else pauses.stalls  # a direct store never stalls
    FrameStore(dut, ["memory"], PORT, 1 << PORT.address_bits, stalls)
    clients = [Client(dut, f"clients__{n}", PORT, pauses.gaps, seed=n) for n in range(CLIENTS)]
    await power_up(dut)
    return clients


@cocotb.test()
@cocotb.parametrize(pauses=EVERY_WAY)
async def routes_every_word(dut: Any, pauses: Pauses) -> None:
    clients = await set_up(dut, pauses)
    await gather(*(each.run(each.random_bursts([2 * n, 2 * n + 1], 40)) for n, each in enumerate(clients)))
    await ClockCycles(dut.clk, 2)
    assert dut.idle.value


@cocotb.test()
async def takes_turns_without_gaps(dut: Any) -> None:
    clients = await set_up(dut, Pauses())
    rounds, began = 6, get_sim_time("ns")

    async def clocks_to_finish(n: int) -> float:
        await clients[n].run([Burst(n * BLOCK, BLOCK, write=turn % 3 == 0) for turn in range(rounds)])
        return (get_sim_time("ns") - began) / CLOCK_NS

    clocks = await gather(*map(clocks_to_finish, range(CLIENTS)))
    assert min(clocks) > (rounds - 1) * CLIENTS * BLOCK
    assert max(clocks) < rounds * CLIENTS * BLOCK + 10


@cocotb.test()
async def survives_a_client_that_keeps_being_reset(dut: Any) -> None:
    *steady, _ = await set_up(dut, Pauses(stalls=0.3))
    fickle = f"clients__{CLIENTS - 1}__command"

    async def ask_and_withdraw() -> None:
        for clock in range(600):
            dut[f"{fickle}__payload"].value = Burst(CLIENTS * BLOCK, BLOCK, clock % 7 < 3).encode(PORT)
            dut[f"{fickle}__valid"].value = clock % 5 < 3
            await RisingEdge(dut.clk)

    await gather(
        ask_and_withdraw(), *(each.run(each.random_bursts([n], 20)) for n, each in enumerate(steady))
    )
    await ClockCycles(dut.clk, 8 * BLOCK)
    assert dut.idle.value


@cocotb.test()
async def gives_an_urgent_client_every_other_turn(dut: Any) -> None:
    clients = await set_up(dut, Pauses())
    served: list[int] = []

    async def watch() -> None:
        while True:
            await RisingEdge(dut.clk)
            if dut.memory__command__valid.value and dut.memory__command__ready.value:
                served.append(Burst.decode(PORT, int(dut.memory__command__payload.value)).address // BLOCK)

    cocotb.start_soon(watch())
    rounds, others, began = 4, CLIENTS - 1, get_sim_time("ns")
    turns = [rounds * others, *[rounds] * others]
    await gather(*(each.run([Burst(n * BLOCK, BLOCK, True)] * turns[n]) for n, each in enumerate(clients)))
    urgent, rest = sorted([served[::2], served[1::2]])
    assert urgent == [0] * turns[0], f"expected every other turn, got {served}"
    assert rest == rest[:others] * rounds, f"expected the others in rotation, got {served}"
    assert (get_sim_time("ns") - began) / CLOCK_NS < sum(turns) * BLOCK + 10
