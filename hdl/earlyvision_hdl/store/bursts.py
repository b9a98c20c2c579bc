"""What the reader and the writer share: their controls, and cutting a run of words into bursts."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from .port import BurstPort, PortParams

BUFFERED_BURSTS = 4
"""The size of a reader's or a writer's FIFO."""


class Channel(wiring.Component):
    """On a pulse of `start`, moves `length` words from `address` on, at up to a word a clock.

    Any alignment and any length will do, 0 included; both are sampled at `start`. `busy` is high from the
    next clock until just after the last word has moved, and only then may `start` come again.
    """

    start: Signal
    address: Signal
    length: Signal
    memory: wiring.PureInterface
    busy: Signal

    def __init__(self, port: PortParams, **words: wiring.Member) -> None:
        self.port = port
        super().__init__(
            {
                "start": In(1),
                "address": In(port.address_bits),
                "length": In(port.address_bits),
                **words,
                "memory": Out(BurstPort(port)),
                "busy": Out(1),
            }
        )


class BurstPlanner(wiring.Component):
    """After `start`, offers the commands that cover `length` words from `address`, one for each block.

    Each waits for `allowed`, which the owner works out from `block`, the block that it lies in. `end` is
    the address after the run. Both have a bit to spare, for a run that wraps around the top of the memory.
    `busy` is high from the clock after `start` until the last command is accepted. A command takes three
    clocks or more.
    """

    start: Signal
    address: Signal
    length: Signal
    allowed: Signal
    command: stream.Interface
    block: Signal
    end: Signal
    busy: Signal

    def __init__(self, port: PortParams, *, write: bool) -> None:
        self.port = port
        self.write = write
        super().__init__(
            {
                "start": In(1),
                "address": In(port.address_bits),
                "length": In(port.address_bits),
                "allowed": In(1),
                "command": BurstPort(port).members["command"],
                "block": Out(port.address_bits + 1 - port.burst_bits),
                "end": Out(port.address_bits + 1),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        bits = self.port.burst_bits
        position = Signal.like(self.end, reset_less=True)
        end = Signal.like(position)
        extra = Signal(bits, reset_less=True)
        final = Signal(reset_less=True)  # the run ends inside this block

        m.d.sync += [
            final.eq(position[bits:] == end[bits:]),
            extra.eq(Mux(final, end[:bits], 0) + ~position[:bits]),
        ]
        m.d.comb += [
            self.block.eq(position[bits:]),
            self.end.eq(end),
            self.command.payload.address.eq(position),
            self.command.payload.extra.eq(extra),
            self.command.payload.write.eq(self.write),
        ]

        with m.FSM() as fsm:
            with m.State("idle"), m.If(self.start):
                m.d.sync += [position.eq(self.address), end.eq(self.address + self.length)]
                m.next = "measure"
            with m.State("measure"):
                m.next = "wait"
            with m.State("wait"):
                with m.If(final & (position[:bits] == end[:bits])):
                    m.next = "idle"
                with m.Elif(self.allowed):
                    m.d.sync += self.command.valid.eq(1)
                    m.next = "offer"
            with m.State("offer"), m.If(self.command.ready):
                m.d.sync += [self.command.valid.eq(0), position.eq((position[bits:] + 1) << bits)]
                with m.If(final):
                    m.next = "idle"
                with m.Else():
                    m.next = "measure"
        m.d.comb += self.busy.eq(~fsm.ongoing("idle"))
        return m
