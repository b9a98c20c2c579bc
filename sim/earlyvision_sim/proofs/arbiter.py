"""The contracts of the arbiters, which `prove` shows to hold for all time.

Nothing is assumed of the clients: they may withdraw or change a command on any clock, as a reset makes them
do. The memory is assumed only to move no word that it does not owe, from the clock after it took the command.
It may rest for any time, and let either direction overtake the other. The arbiter's own reset is the
memory's too, and may come at any time.

Waits are counted without the clocks on which the memory has work and does none. So a memory that takes a
command or moves a word on one clock in every P keeps a client waiting `P * longest_wait` clocks at most.
"""

from amaranth import Assert, Assume, Cat, Cover, Fragment, Module, Mux, Signal, Value

from earlyvision_hdl.store.arbiter import Arbiter

from .contract import Contract, past, registers_of


class _Debt:
    """The bursts of one direction that the memory has taken and not finished. Owners are one-hot."""

    def __init__(self, name: str, design: Arbiter) -> None:
        self.name = name
        self.longest = design.port.burst_words
        self.owner = Signal(len(design.clients), name=f"{name}_debt_owner")
        self.words = Signal(range(self.longest + 1), name=f"{name}_debt_words")
        self.next_owner = Signal.like(self.owner, name_suffix="_next")
        self.next_words = Signal.like(self.words, name_suffix="_next")

    def follow(self, m: Module, taken: Value, owner: Value, words: Value, word: Value) -> None:
        """A burst of `words` for `owner` joins when `taken`, and `word` pays off one of the oldest's."""
        m.d.comb += Assume(self.words.any() | ~word)
        m.d.comb += Assert(~(taken & self.next_words.any()), "has two bursts a direction at most")
        with m.If(self.words == word):
            m.d.sync += [self.owner.eq(self.next_owner), self.words.eq(self.next_words)]
            m.d.sync += [self.next_owner.eq(0), self.next_words.eq(0)]
            with m.If(taken):
                m.d.sync += [self.owner.eq(owner), self.words.eq(words)]
        with m.Else():
            m.d.sync += self.words.eq(self.words - word)
            with m.If(taken):
                m.d.sync += [self.next_owner.eq(owner), self.next_words.eq(words)]


class ArbiterContract(Contract):
    def __init__(self, design: Arbiter) -> None:
        super().__init__(design)
        clients = len(design.clients)
        # A turn lasts for a read, a write, the memory's taking a command and the arbiter's taking the next.
        self.longest_turn = 2 * design.port.burst_words + 2
        self.longest_wait = clients * self.longest_turn

        self.asker = Signal(clients)  # one-hot: whose command the memory has yet to take, if anyone's
        self.command = Signal.like(design.memory.command.payload)
        self.reads, self.writes = _Debt("read", design), _Debt("write", design)

        self.working = Signal()  # the memory does some work on this clock, or has none
        self.waited = [Signal(range(self.longest_wait + 1), name=f"waited_{n}") for n in range(clients)]
        self.overtakers = [Signal(clients, name=f"overtakers_{n}") for n in range(clients)]

    def monitor(self, m: Module) -> None:
        granted = Cat(client.command.valid & client.command.ready for client in self.design.clients)
        self._commands(m, granted)
        self._words(m)
        self._waits(m, granted)

    def _commands(self, m: Module, granted: Value) -> None:
        offer, asker, command = self.design.memory.command, self.asker, self.command
        with m.If(offer.ready):
            m.d.sync += asker.eq(0)
        for n, client in enumerate(self.design.clients):
            with m.If(granted[n]):
                m.d.sync += [asker.eq(granted), command.eq(client.command.payload)]
                m.d.comb += Assert((granted == 1 << n) & (~offer.valid | offer.ready), "drops no command")
        m.d.comb += Assert(offer.valid == asker.any(), "offers each command once")
        with m.If(offer.valid):
            m.d.comb += Assert(offer.payload == command, "changes no command")

    def _words(self, m: Module) -> None:
        design, memory, reads, writes = self.design, self.design.memory, self.reads, self.writes
        taken = memory.command.valid & memory.command.ready
        write, words = self.command.write, self.command.extra + 1
        reads.follow(m, taken & ~write, self.asker, words, memory.r.valid)
        writes.follow(m, taken & write, self.asker, words, memory.w.ready)

        receiver, word_read = past(m, Mux(memory.r.valid, reads.owner, 0)), past(m, memory.r.payload)
        for n, client in enumerate(design.clients):
            m.d.comb += Assert(client.r.valid == receiver[n], "gives words to their owner alone")
            m.d.comb += Assert(client.w.ready == memory.w.ready & writes.owner[n], "takes the owner's words")
            with m.If(client.r.valid):
                m.d.comb += Assert(client.r.payload == word_read, "changes no word read")
            with m.If(client.w.ready):
                m.d.comb += Assert(memory.w.payload == client.w.payload, "changes no word written")

        owing = Cat(self.asker, reads.words, writes.words).any()
        m.d.comb += self.working.eq(taken | memory.r.valid | memory.w.ready | ~owing)
        m.d.comb += Assert(design.idle == ~(owing | receiver.any()), "is idle when nothing is left")

        handing_over = memory.w.ready & (writes.words == 1) & (writes.next_owner & ~writes.owner).any()
        m.d.comb += [
            Cover(design.idle & past(m, receiver[-1]), "finishes a read"),
            Cover(design.idle & past(m, design.clients[-1].w.ready), "finishes a write"),
            Cover(memory.w.ready & past(m, handing_over), "changes writers without a gap"),
            Cover(memory.r.valid & memory.w.ready, "serves both directions at once"),
        ]

    def _waits(self, m: Module, granted: Value) -> None:
        for client, waited, overtakers in zip(self.design.clients, self.waited, self.overtakers, strict=True):
            with m.If(client.command.valid & ~client.command.ready):
                m.d.sync += [waited.eq(waited + self.working), overtakers.eq(overtakers | granted)]
                m.d.comb += Assert(~(overtakers & granted).any(), "lets no client overtake twice")
            with m.Else():
                m.d.sync += [waited.eq(0), overtakers.eq(0)]
            m.d.comb += Assert(waited < self.longest_wait, "serves a waiting client in time")
        m.d.comb += Cover(granted[0] & self.overtakers[0][1:].all(), "serves a client after all the others")

    def lemmas(self, m: Module, inside: Fragment) -> None:
        registers = registers_of(inside)
        token, untracked, command = registers["token"], registers["untracked"], registers["command"]
        m.d.comb += Assert(_one_hot(token))
        with m.If(self.asker.any()):
            m.d.comb += Assert(self.asker == registers["asker"])
        with m.If(self.asker.any() | untracked):
            m.d.comb += Assert(_one_hot(registers["asker"]) & (command == self.command.as_value()))
        self._tracker_lemmas(m, registers, self.reads, ~self.command.write)
        self._tracker_lemmas(m, registers, self.writes, self.command.write)
        self._turn_lemmas(m, token, occupied=self.asker.any() | untracked)

    def _tracker_lemmas(self, m: Module, registers: dict[str, Signal], debt: _Debt, wanted: Value) -> None:
        """A tracker holds the oldest burst owed, or else runs ahead to the one on offer."""
        owner, active, extra = (registers[f"{debt.name}_{part}"] for part in ("owner", "active", "extra"))
        untracked, offered, words = registers["untracked"], self.asker.any(), self.command.extra + 1

        with m.If(wanted & untracked & ~offered):
            m.d.comb += Assert((debt.next_owner == registers["asker"]) & (debt.next_words == words))
            m.d.comb += Assert(debt.words.any())
        with m.Else():
            m.d.comb += Assert((debt.next_owner == 0) & (debt.next_words == 0))

        with m.If(wanted & ~untracked & offered):
            m.d.comb += Assert(active & (owner == self.asker) & (extra + 1 == words))
            m.d.comb += Assert((debt.owner == 0) & (debt.words == 0))
        with m.Else():
            m.d.comb += Assert((debt.owner == owner) & (debt.words == Mux(active, extra + 1, 0)))
            m.d.comb += Assert(Mux(active, _one_hot(owner), owner == 0))

    def _turn_lemmas(self, m: Module, token: Signal, occupied: Value) -> None:
        """Each clock of work shortens the turn, and each turn brings the token nearer to a waiting client."""
        turn = Signal(range(self.longest_turn + 1))  # clocks of work since the arbiter was last free
        m.d.sync += turn.eq(Mux(occupied, turn + self.working, 0))
        work = Mux(occupied, self.asker.any() + self.reads.words + self.writes.words, 0)
        m.d.comb += Assert(turn + work < self.longest_turn)

        clients = len(token)
        for n, (waited, overtakers) in enumerate(zip(self.waited, self.overtakers, strict=True)):
            for passed in range(clients):
                with m.If(token.rotate_right(n + 1)[passed]):
                    m.d.comb += Assert(waited <= passed * self.longest_turn + turn)
                    m.d.comb += Assert(overtakers.rotate_right(n + 1)[passed:] == 0)


class DirectArbiterContract(Contract):
    """Its memory is a direct store, which takes every command and answers a read on the next clock."""

    def monitor(self, m: Module) -> None:
        design, memory = self.design, self.design.memory
        offer = memory.command
        m.d.comb += Assume(offer.ready & (memory.r.valid == past(m, offer.valid & ~offer.payload.write)))

        asking = Cat(client.command.valid for client in design.clients)
        granted = asking & Cat(client.command.ready for client in design.clients)
        m.d.comb += [
            Assert(offer.valid == granted.any(), "offers each command once"),
            Assert(design.idle == ~memory.r.valid, "is idle when nothing is left"),
            Cover(design.clients[0].r.valid & granted[-1], "serves one client while it answers another"),
        ]
        receiver = past(m, Mux(offer.payload.write, 0, granted))
        for n, client in enumerate(design.clients):
            m.d.comb += Assert(granted[n] == (asking[n:] == 1), "serves the last client that asks")
            m.d.comb += Assert(client.r.valid == receiver[n], "gives words to their owner alone")
            with m.If(client.r.valid):
                m.d.comb += Assert(client.r.payload == memory.r.payload, "changes no word read")
            with m.If(granted[n]):
                m.d.comb += Assert(offer.payload == client.command.payload, "changes no command")
            with m.If(granted[n] & offer.payload.write):
                m.d.comb += Assert(memory.w.payload == client.w.payload, "changes no word written")

    def lemmas(self, m: Module, inside: Fragment) -> None:
        """It needs none, because all its registers are ports."""


def _one_hot(value: Value) -> Value:
    return value.matches(*(1 << n for n in range(len(value))))
