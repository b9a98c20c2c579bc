"""The contract of the stream buffers, which `prove` shows to hold for all time.

Nothing is assumed: the source may even withdraw or change a payload that has not been taken. The solver
marks any one payload as it enters, so what holds for the marked payload holds for them all.
"""

from amaranth import Assert, Const, Cover, Fragment, Module, Signal, Value

from earlyvision_hdl.lib.streams import Fifo, SkidBuffer

from .contract import Contract, past, registers_of


class _BufferContract(Contract):
    def __init__(self, design: Fifo | SkidBuffer, capacity: int) -> None:
        super().__init__(design)
        self.capacity = capacity
        self.held = Signal(range(capacity + 2))

        self.mark = Signal()
        self.inputs.append(self.mark)
        self.following = Signal()  # the marked payload is inside
        self.marked = Signal(len(Value.cast(design.i.payload)))
        self.ahead = Signal.like(self.held)  # payloads that must leave before it
        self.age = Signal(range(design.latency + 1))  # clocks since it entered, up to the latency

    def monitor(self, m: Module) -> None:
        i, o, latency = self.design.i, self.design.o, self.design.latency
        held, ahead, age = self.held, self.ahead, self.age
        entering, leaving, payload = i.valid & i.ready, o.valid & o.ready, Value.cast(o.payload)
        due = self.following & (ahead == 0)

        m.d.sync += held.eq(held + entering - leaving)
        with m.If(self.following):
            m.d.sync += [age.eq(age + (age != latency)), ahead.eq(ahead - leaving)]
            m.d.sync += self.following.eq(~(due & leaving))
        with m.Elif(entering & self.mark):
            m.d.sync += [self.following.eq(1), self.marked.eq(i.payload), ahead.eq(held - leaving), age.eq(1)]

        stalled, previous = past(m, o.valid & ~o.ready), past(m, payload)
        m.d.comb += Assert(i.ready == (held < self.capacity), "takes payloads until it is full")
        with m.If(held == 0):
            m.d.comb += Assert(~o.valid, "invents nothing")
        with m.If(stalled):
            m.d.comb += Assert(o.valid & (payload == previous), "holds its offer")
        with m.If(due):
            m.d.comb += Assert(o.valid == (age == latency), "offers each payload on time")
            with m.If(o.valid):
                m.d.comb += Assert(payload == self.marked, "keeps the payloads and their order")

        was_full = Signal()
        m.d.sync += was_full.eq(was_full | ~i.ready)
        m.d.comb += [
            Cover(was_full & due & leaving & (held == 1) & self.marked.any(), "fills, then drains"),
            Cover(entering & leaving & past(m, entering & leaving), "streams a payload a clock"),
        ]

    def _count_lemmas(self, m: Module) -> None:
        m.d.comb += Assert(self.held <= self.capacity)
        with m.If(self.following):
            m.d.comb += Assert((self.ahead < self.held) & (self.age != 0))


class FifoContract(_BufferContract):
    induction_depth = Fifo.latency + 1

    def __init__(self, design: Fifo) -> None:
        super().__init__(design, design.depth)

    def monitor(self, m: Module) -> None:
        super().monitor(m)
        m.d.comb += Assert(self.design.level == self.held, "reports its level")

    def lemmas(self, m: Module, inside: Fragment) -> None:
        ram = inside.find_subfragment("ram")
        (tail,), (head,) = ram.origins[0].write_ports, ram.origins[0].read_ports
        fetched, offering = registers_of(inside)["fetched"], self.design.o.valid
        stored = (tail.addr - head.addr)[: len(tail.addr)]

        self._count_lemmas(m)
        m.d.comb += Assert(self.held == offering + fetched + stored)
        m.d.comb += Assert((offering & fetched) | (stored <= 1))
        collided = past(m, head.en & tail.en & (head.addr == tail.addr))
        m.d.comb += Assert(~(fetched & collided), "uses no word that was read while it was written")

        place, word = (head.addr + self.ahead - offering - fetched)[: len(head.addr)], Signal.like(head.data)
        ram.read_port(domain="comb", addr=place, data=word, en=Const(1), transparent_for=())
        with m.If(self.following):
            with m.If(self.ahead >= offering + fetched):
                m.d.comb += Assert(word == self.marked)
            with m.Elif(self.ahead == offering):
                m.d.comb += Assert(head.data == self.marked)


class SkidBufferContract(_BufferContract):
    def __init__(self, design: SkidBuffer) -> None:
        super().__init__(design, capacity=2)

    def lemmas(self, m: Module, inside: Fragment) -> None:
        spare = registers_of(inside)["spare"]
        self._count_lemmas(m)
        m.d.comb += Assert(self.design.o.valid == (self.held != 0))
        with m.If(self.following & (self.ahead == 1)):
            m.d.comb += Assert(spare == self.marked)
