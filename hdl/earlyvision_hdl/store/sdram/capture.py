"""Finds the middle of the window in which the SDRAM's read words can be sampled."""

from amaranth import Module, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ...spec.calibration import EDGES, MIN_WINDOW, SETTINGS, TAPS, TAPS_PER_STEP
from ...spec.job import WORD_BITS
from ..base import CALIBRATION
from ..port import BurstPort
from .chip import PORT


class CaptureSearch(wiring.Component):
    """Writes a pattern to the first block, and reads it with each setting of `spec.calibration` in turn.

    The window is the first run of `MIN_WINDOW` or more settings that read the pattern without an error. The
    search returns to its middle, and has then `found` it. With no such run it has `failed`. Either flag
    rises while the memory is idle, and stays. From then on `calibration` holds still.

    `capture` picks the clock edge. `delay_reset` and `delay_step` work the pads' delay lines: see `Pins`.
    """

    memory: wiring.PureInterface
    memory_idle: Signal
    capture: Signal
    delay_reset: Signal
    delay_step: Signal
    calibration: data.View
    found: Signal
    failed: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "memory": Out(BurstPort(PORT)),
                "memory_idle": In(1),
                "capture": Out(range(EDGES)),
                "delay_reset": Out(1, init=1),
                "delay_step": Out(1),
                "calibration": Out(CALIBRATION),
                "found": Out(1),
                "failed": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        memory = self.memory

        # Most lines switch on every word, which is the worst case for noise. The last quarter is inverted, so
        # that no line is periodic, and none can look right in words that are read some clocks early or late.
        index = Signal(PORT.burst_bits)
        inverted = index[0] ^ index[-2:].all()
        pattern = index[1:].replicate(WORD_BITS)[:WORD_BITS] ^ inverted.replicate(WORD_BITS)
        written = Signal()
        wrong_lines = Signal(WORD_BITS)
        with m.If(memory.w.ready | memory.r.valid):
            m.d.sync += index.eq(index + 1)
        with m.If(memory.r.valid):
            m.d.sync += wrong_lines.eq(wrong_lines | (memory.r.payload ^ pattern))
        m.d.comb += [
            memory.command.payload.address.eq(0),
            memory.command.payload.extra.eq(PORT.burst_words - 1),
            memory.command.payload.write.eq(~written),
            memory.w.payload.eq(pattern),
        ]

        # One counter holds the tap and, above it, the edge. Its top bits are the setting.
        position = Signal(range(EDGES * TAPS))
        tap, edge = position[: exact_log2(TAPS)], position[exact_log2(TAPS) :]
        between, setting = position[: exact_log2(TAPS_PER_STEP)], position[exact_log2(TAPS_PER_STEP) :]
        middle, window = Signal(range(SETTINGS)), Signal(range(SETTINGS))
        dead_mask = Signal(WORD_BITS, init=(1 << WORD_BITS) - 1)
        m.d.comb += [
            self.capture.eq(~edge),
            self.calibration.setting.eq(middle),
            self.calibration.window.eq(window),
            self.calibration.dead_mask.eq(dead_mask),
        ]

        # Each comparison has a register, and the states below leave it a clock to follow its inputs.
        passed, wide, last, centred, returning = Signal(), Signal(), Signal(), Signal(), Signal()
        m.d.sync += [
            wide.eq(window >= MIN_WINDOW),
            last.eq(setting.all()),
            centred.eq(setting == middle),
            self.delay_reset.eq(tap == 0),
        ]

        with m.FSM():
            with m.State("ask"):
                m.d.comb += memory.command.valid.eq(1)
                with m.If(memory.command.ready):
                    m.next = "wait"
            with m.State("wait"), m.If(self.memory_idle):
                m.d.sync += written.eq(1)
                with m.If(written):
                    m.next = "compare"
                with m.Else():
                    m.next = "ask"
            with m.State("compare"):
                m.d.sync += [
                    passed.eq(wrong_lines == 0),
                    dead_mask.eq(dead_mask & wrong_lines),
                    wrong_lines.eq(0),
                ]
                m.next = "count"
            with m.State("count"):
                with m.If(passed):
                    m.d.sync += window.eq(window + 1)
                    with m.If(window == 0):
                        m.d.sync += middle.eq(setting)
                    with m.Elif(~window[0]):
                        m.d.sync += middle.eq(middle + 1)
                m.next = "measure"
            with m.State("measure"):
                m.next = "decide"
            with m.State("decide"):
                with m.If(passed & ~last):
                    m.next = "advance"
                with m.Elif(wide):
                    m.d.sync += [returning.eq(1), tap.eq(0), edge.eq(middle[-len(edge) :])]
                    m.next = "settle"
                with m.Elif(last):
                    m.d.sync += [window.eq(0), self.failed.eq(1)]
                    m.next = "done"
                with m.Else():
                    m.d.sync += window.eq(0)
                    m.next = "advance"

            # One tap. The step pulse lasts two clocks, and starts a clock after the delay's reset has ended.
            with m.State("advance"):
                m.d.sync += position.eq(position + 1)
                m.next = "settle"
            with m.State("settle"):
                m.next = "raise"
            with m.State("raise"):
                m.d.sync += self.delay_step.eq(~self.delay_reset)
                m.next = "hold"
            with m.State("hold"):
                m.next = "lower"
            with m.State("lower"):
                m.d.sync += self.delay_step.eq(0)
                m.next = "arrive"
            with m.State("arrive"):
                with m.If(between.any() | (returning & ~centred)):
                    m.next = "advance"
                with m.Elif(returning):
                    m.d.sync += self.found.eq(1)
                    m.next = "done"
                with m.Else():
                    m.next = "ask"
            with m.State("done"):
                pass
        return m
