"""Shares one burst port among several clients."""

from collections.abc import Sequence

from amaranth import Cat, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..lib.one_hot import lowest, select
from ..spec.job import WORD_BITS
from .port import BurstPort, PortParams


def _select(one_hot: Value, choices: list[Value]) -> Value:
    return select(zip(one_hot, choices, strict=True))


class ArbiterPorts(wiring.Component):
    """An accepted burst runs to its end whatever its client does, so a client may be reset at any time.

    `idle` says that no such burst is left.
    """

    clients: list[wiring.PureInterface]
    memory: wiring.PureInterface
    idle: Signal

    def __init__(self, port: PortParams, clients: int) -> None:
        if clients < 1:
            raise ValueError("an arbiter needs a client")
        self.port = port
        super().__init__(
            {"clients": In(BurstPort(port)).array(clients), "memory": Out(BurstPort(port)), "idle": Out(1)}
        )


class Arbiter(ArbiterPorts):
    """Round robin: a waiting client lets each of the others have one burst at most.

    The memory is offered the next command while a burst is under way, so that bursts follow without a gap.
    Commands and read words pass through one register each, and written words through none.

    If the first client is `urgent`, it has a turn after each of the others', and so up to half of the bursts.
    """

    def __init__(self, port: PortParams, clients: int, *, urgent: bool = False) -> None:
        self._urgent = urgent
        super().__init__(port, clients)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        clients, memory = self.clients, self.memory

        # A token visits a client a clock, and stays with one that is waiting.
        token = Signal(len(clients), init=1)
        asking = (token & Cat(client.command.valid for client in clients)).any()
        untracked = Signal()  # the words of `command` have yet to come to the front of their queue
        occupied = memory.command.valid | untracked
        with m.If(~(asking & occupied)):
            if self._urgent:
                due = Signal(len(clients) - 1, init=1)
                with m.If(clients[0].command.valid & ~token[0]):
                    m.d.sync += token.eq(1)
                with m.Else():
                    m.d.sync += [token.eq(due << 1), due.eq(due.rotate_left(1))]
            else:
                m.d.sync += token.eq(token.rotate_left(1))

        command = Signal.like(memory.command.payload, reset_less=True)
        asker = Signal.like(token, reset_less=True)
        m.d.comb += memory.command.payload.eq(command)
        m.d.comb += [client.command.ready.eq(token[n] & ~occupied) for n, client in enumerate(clients)]
        with m.If(~occupied):
            m.d.sync += [
                command.eq(_select(token, [client.command.payload.as_value() for client in clients])),
                asker.eq(token),
                memory.command.valid.eq(asking),
                untracked.eq(asking),
            ]
        with m.Elif(memory.command.ready):
            m.d.sync += memory.command.valid.eq(0)

        # Read words lag, and a later write may overtake them, so each direction has its own owner.
        def track(name: str, wanted: Value, word: Value) -> Signal:
            owner = Signal(len(clients), name=f"{name}_owner")
            active = Signal(name=f"{name}_active")
            extra = Signal(self.port.burst_bits, name=f"{name}_extra", reset_less=True)
            with m.If(~active | (word & (extra == 0))):
                m.d.sync += [owner.eq(0), active.eq(0), extra.eq(command.extra)]
                with m.If(untracked & wanted):
                    m.d.sync += [owner.eq(asker), active.eq(1), untracked.eq(0)]
            with m.Elif(word):
                m.d.sync += extra.eq(extra - 1)
            return owner

        reader = track("read", ~command.write, memory.r.valid)
        writer = track("write", command.write, memory.w.ready)

        word_read = Signal(WORD_BITS, reset_less=True)
        m.d.sync += word_read.eq(memory.r.payload)
        m.d.comb += memory.w.payload.eq(_select(writer, [client.w.payload for client in clients]))
        for n, client in enumerate(clients):
            m.d.sync += client.r.valid.eq(memory.r.valid & reader[n])
            m.d.comb += [client.r.payload.eq(word_read), client.w.ready.eq(memory.w.ready & writer[n])]

        m.d.comb += self.idle.eq(~Cat(occupied, reader, writer, (client.r.valid for client in clients)).any())
        return m


class DirectArbiter(ArbiterPorts):
    """For a direct store: on each clock, the last of the clients that ask is served. Nothing is delayed.

    So a client waits for as long as those after it keep asking, and they must pause now and then. The last,
    which in a system is the engine, never waits, so no path leads into it from the others.
    """

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        clients, memory = self.clients[::-1], self.memory
        asking = Cat(client.command.valid for client in clients)
        served = lowest(asking)
        m.d.comb += [
            memory.command.valid.eq(asking.any()),
            memory.command.payload.eq(
                _select(served, [client.command.payload.as_value() for client in clients])
            ),
            memory.w.payload.eq(_select(served, [client.w.payload for client in clients])),
            self.idle.eq(~Cat(client.r.valid for client in clients).any()),
        ]
        for n, client in enumerate(clients):
            m.d.comb += [client.command.ready.eq(~asking[:n].any()), client.r.payload.eq(memory.r.payload)]
            m.d.sync += client.r.valid.eq(served[n] & ~client.command.payload.write)
        return m


def add_arbiter(
    m: Module, memory: wiring.PureInterface, clients: Sequence[wiring.PureInterface], *, urgent: bool = False
) -> ArbiterPorts:
    """Add an arbiter that shares the burst port `memory` among `clients`, and return it."""
    params = memory.signature.params
    count = len(clients)
    arbiter = DirectArbiter(params, count) if params.direct else Arbiter(params, count, urgent=urgent)
    m.submodules.arbiter = arbiter
    for client, port in zip(clients, arbiter.clients, strict=True):
        wiring.connect(m, client, port)
    wiring.connect(m, arbiter.memory, memory)
    return arbiter
