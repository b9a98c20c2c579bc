"""Turns bursts into SDRAM commands."""

from functools import reduce
from operator import xor

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...spec.calibration import EDGES
from ...spec.job import WORD_BITS
from ..port import BurstPort
from .chip import ALL_BANKS, BANK_BITS, CAS_LATENCY, COLUMN_BITS, MODE, PORT, ROW_BITS, Command, Pins, Timings
from .refresh import RefreshTimer

READ_DELAYS = range(CAS_LATENCY + 3, CAS_LATENCY + 3 + EDGES // 2)
"""The clocks that a word may take to come back, through the pads, the board and the chip."""


def locate(address: Value) -> tuple[Value, Value, Value]:
    """Return the bank, row and column of an address.

    The bank folds in every bit above the burst. So one frame's consecutive bursts change bank, and frames
    read side by side do not stay in one bank, however far apart they lie.
    """
    block = address[PORT.burst_bits :]
    bank = reduce(xor, (block[low : low + BANK_BITS] for low in range(0, len(block), BANK_BITS)))
    within_bank = Cat(address[: PORT.burst_bits], block[BANK_BITS:])
    return bank, within_bank[COLUMN_BITS:], within_bank[:COLUMN_BITS]


def _elapsed(m: Module, event: Value, clocks: int, name: str) -> Value:
    """Return a registered flag that says `event` was low on all of the previous `clocks - 1` clocks."""
    waiting = Signal(max(clocks - 1, 0), name=name)
    m.d.sync += waiting.eq(Mux(event, -1, waiting >> 1))
    return ~waiting[:1].any()


class Scheduler(wiring.Component):
    """Carries out bursts in order, a word a clock, once it has started the chip.

    Each burst opens its row and closes it again. While one moves its words, the row before is closed and
    the row after is opened, so the bus rests only for a refresh, between two bursts in one bank, and from
    a read to a write. `capture` picks the clock edge at which read words are sampled, and the pads get
    `delay_reset` and `delay_step` as they are. Change all three only while `idle`.
    """

    port: wiring.PureInterface
    pins: wiring.PureInterface
    capture: Signal
    delay_reset: Signal
    delay_step: Signal
    idle: Signal

    def __init__(self, timings: Timings) -> None:
        self.timings = timings
        super().__init__(
            {
                "port": In(BurstPort(PORT)),
                "pins": Out(Pins()),
                "capture": In(range(EDGES)),
                "delay_reset": In(1, init=1),
                "delay_step": In(1),
                "idle": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        port, pins, timings = self.port, self.pins, self.timings
        m.submodules.refresh = refresh = RefreshTimer(timings)

        # The next burst: first `queued`, then `opened` too.
        queued, opened = Signal(), Signal()
        next_bank = Signal(BANK_BITS, reset_less=True)
        burst = Signal.like(port.command.payload, reset_less=True)
        _, next_row, next_column = locate(burst.address)
        m.d.comb += port.command.ready.eq(~queued)
        with m.If(~queued):
            bank_asked, _, _ = locate(port.command.payload.address)
            m.d.sync += [
                queued.eq(port.command.valid),
                burst.eq(port.command.payload),
                next_bank.eq(bank_asked),
            ]

        # The burst under way, and the banks of those that are over.
        reading, writing = Signal(), Signal()
        moving = reading | writing
        continuing = Signal()  # another word follows this clock's
        extra = Signal(PORT.burst_bits, reset_less=True)
        current_bank = Signal(BANK_BITS, reset_less=True)
        spent = Signal(1 << BANK_BITS)

        # This clock's command, if any. The conditions exclude one another, save that `begin` beats `end`.
        begin, end, close, activate, maintain = Signal(), Signal(), Signal(), Signal(), Signal()
        t_rcd, t_ras = timings.at_least(timings.t_rcd), timings.at_least(timings.t_ras)
        row_ready = _elapsed(m, activate, t_rcd, "t_rcd")
        # A burst ends a clock after its last word, and so at least tRCD and a clock after its activate.
        restored = _elapsed(m, end, max(timings.at_least(timings.t_wr), t_ras - t_rcd) - 1, "t_wr_t_ras")
        precharged = _elapsed(m, close, timings.at_least(timings.t_rp), "t_rp")
        refreshed = _elapsed(m, maintain, timings.at_least(timings.t_rfc), "t_rfc")
        bus_released = _elapsed(m, reading, CAS_LATENCY + 2, "turnaround") & ~reading
        at_rest = ~moving & ~opened
        settled = (spent == 0) & precharged & refreshed
        bank_free = ~moving | (continuing & (current_bank != next_bank))
        m.d.comb += [
            begin.eq(opened & row_ready & ~continuing & (bus_released | ~burst.write)),
            end.eq(moving & ~continuing),
            close.eq((continuing | at_rest) & (spent != 0) & restored),
            activate.eq(queued & ~opened & bank_free & settled & refresh.started & ~refresh.o.valid),
            maintain.eq(refresh.o.valid & at_rest & settled),
            refresh.o.ready.eq(maintain),
        ]

        command = Signal(Command)
        bank = Signal(BANK_BITS, reset_less=True)
        address = Signal(ROW_BITS, reset_less=True)
        m.d.sync += [command.eq(Command.NOP), bank.eq(next_bank), extra.eq(extra - 1)]
        m.d.sync += address.eq(Mux(opened, next_column, next_row))
        with m.If(extra == 1):
            m.d.sync += continuing.eq(0)
        with m.If(activate):
            m.d.sync += [command.eq(Command.ACTIVATE), opened.eq(1)]
        with m.If(end):
            m.d.sync += [command.eq(Command.STOP), reading.eq(0), writing.eq(0)]
            m.d.sync += spent.bit_select(current_bank, 1).eq(1)
        with m.If(begin):
            m.d.sync += [
                command.eq(Mux(burst.write, Command.WRITE, Command.READ)),
                reading.eq(~burst.write),
                writing.eq(burst.write),
                continuing.eq(burst.extra != 0),
                extra.eq(burst.extra),
                current_bank.eq(next_bank),
                queued.eq(0),
                opened.eq(0),
            ]
        with m.If(close):
            m.d.sync += [command.eq(Command.PRECHARGE), address.eq(0)]
            for n in range(len(spent)):
                with m.If(spent[n] & ~spent[:n].any()):
                    m.d.sync += [bank.eq(n), spent[n].eq(0)]
        with m.If(maintain):
            m.d.sync += command.eq(refresh.o.payload)
        with m.If(~refresh.started):
            m.d.sync += [bank.eq(0), address.eq(Mux(refresh.o.payload == Command.SET_MODE, MODE, ALL_BANKS))]

        # Commands wait a clock here for a write's first word. `drive` is a clock wider on either side.
        wrote = Signal()
        data = Signal(WORD_BITS, reset_less=True)
        m.d.comb += [port.w.ready.eq(writing), pins.data.eq(data)]
        m.d.sync += [
            pins.command.eq(command),
            pins.bank.eq(bank),
            pins.address.eq(address),
            pins.mask.eq(~refresh.started),
            data.eq(port.w.payload),
            wrote.eq(writing),
            pins.drive.eq((begin & burst.write) | writing | wrote),
        ]

        m.d.comb += [pins.delay_reset.eq(self.delay_reset), pins.delay_step.eq(self.delay_step)]
        history = Signal(READ_DELAYS[-1])  # bit n: a word was asked for n + 1 clocks ago
        word = Signal(WORD_BITS, reset_less=True)
        half, whole = self.capture[0], self.capture[1:]
        m.d.sync += [
            history.eq(Cat(reading, history)),
            port.r.valid.eq(history[READ_DELAYS[0] - 1 :].bit_select(whole, 1)),
            word.eq(Mux(half, pins.samples[1], pins.samples[0])),
        ]
        drained = _elapsed(m, reading, READ_DELAYS[-1] + 2, "draining")
        m.d.comb += [port.r.payload.eq(word), self.idle.eq(~port.command.valid & ~queued & ~moving & drained)]
        return m
