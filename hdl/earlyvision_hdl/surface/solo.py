"""The whole of a chain that has one stage, around one window."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, stream

from ..lattice.phase_schedule import PhaseSchedule
from ..lib.fixed import shape
from ..raster.scanner import coloured
from ..spec import lattice
from ..spec.raster import CUT
from ..spec.surface import formats
from ..spec.surface.registers import REGISTERS
from .assessor import Assessor, assess
from .screen import VERDICT, Screen, find_cuts, judge, seed
from .stage import LEAVING_BEAT, Stage

_HELD = data.StructLayout({**Screen.takes.members, "sampled": 1})
_STEPPED = data.StructLayout(
    {
        "state": shape(lattice.STATE),
        "sample": shape(lattice.STATE),
        "verdict": VERDICT,
        "confidence": shape(formats.CONFIDENCE),
    }
)


class SoloStage(Stage):
    """A stage that lends its window to the screen's logic and the assessor's, which saves two windows.

    It doubts the samples on every trip. But it seeds and masks after its step, and assesses before it, so a
    trip that does any of those must have an idle step.

    The bonds of voids are cut before the screen sees them. That changes no verdict, because a void has no
    sample in its 3×3 window.
    """

    takes, gives = Screen.takes, Assessor.gives
    notes = data.StructLayout({**Screen.notes.members, **Assessor.notes.members})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        given, held = self.i.payload.pixel, Signal(_HELD)
        window, registers = self._scan(m, ["state", "sampled"], held)
        step, screening = registers.element(REGISTERS.steps, self.number), registers[REGISTERS.screening]
        phases = PhaseSchedule(m, self.i, window, step.colour)
        pipe = phases.pixels

        north_cut, west_cut = find_cuts(m, pipe, window, pipe.wire("given_void", ~given.state.any(), 0))
        m.d.comb += [
            held.state.eq(given.state),
            held.sample.eq(given.sample),
            held.sampled.eq(given.sample.any()),
            held.north.eq(Mux(north_cut, CUT, given.north)),
            held.west.eq(Mux(west_cut, CUT, given.west)),
        ]

        doubt, verdict, _ = judge(m, pipe, window, registers, screening)
        confidence = assess(m, pipe, window, registers)
        leaving, state = self._update(m, phases, registers, step, doubt)

        # The verdict and the confidence wait for their pixel in one RAM.
        findings = Cat(pipe.delay_to("late_verdict", verdict.as_value(), pipe.age(confidence)), confidence)
        passing = Cat(leaving.state, leaving.sample, phases.keep_until("findings", findings, LEAVING_BEAT))
        stepped = stream.Signature(coloured(_STEPPED), always_ready=True).create()
        phases.emit(stepped, _STEPPED(passing), LEAVING_BEAT, state=state)

        pixel, result = stepped.payload.pixel, self.o.payload
        m.d.comb += [
            self.o.valid.eq(stepped.valid),
            result.colour.eq(stepped.payload.colour),
            result.pixel.state.eq(seed(pixel.state, pixel.sample, pixel.verdict, screening)),
            result.pixel.confidence.eq(pixel.confidence),
        ]
        return m
