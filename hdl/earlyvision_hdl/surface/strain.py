"""The strain on a bond, which measures how steeply the surface changes across it."""

from amaranth import Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..lattice.neuron import DELTA
from ..lib.fixed import magnitude, saturate, shape
from ..lib.pipeline import Pipeline
from ..spec import lattice
from ..spec.surface import formats

_FLANK = data.ArrayLayout(lattice.STATE.bits - formats.SLOPE_DROPPED_BITS, 2)

SURROUNDINGS = data.StructLayout(
    {
        "own": shape(lattice.STATE),
        "neighbour": shape(lattice.STATE),
        "after": _FLANK,  # the states below, or right of, the bond's two ends, without their low bits
        "before": _FLANK,  # and those above, or left
        "joined": 1,  # the bond exists
        "flanked": 1,  # and so do those four states
    }
)


class StrainCell(wiring.Component):
    """Δ = neighbour − own, and the strain m = |Δ| + η·|T|/4, where T is the slope along the bond's flanks.

    It takes one bond a beat. Δ is 0 for a bond that is not joined, and T for one at the frame's edge.
    """

    delta_latency = 1
    latency = 4

    advance: Signal
    i: data.View
    eta: Signal
    delta: Signal
    strain: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "advance": In(1),
                "i": In(SURROUNDINGS),
                "eta": In(shape(formats.ETA)),
                "delta": Out(DELTA),
                "strain": Out(shape(lattice.STRAIN)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe = Pipeline(m, self.advance)
        bond = pipe.enter(self.i)

        delta = pipe.register("difference", Mux(bond.joined, bond.neighbour - bond.own, 0))
        rises = [pipe.register(f"rise_{end}", bond.after[end] - bond.before[end]) for end in range(2)]
        sloped = pipe.register("sloped", bond.joined & bond.flanked & self.eta.any())

        slope = pipe.register("slope", Mux(sloped, rises[0] + rises[1], 0))

        steepness = magnitude(slope)
        weighted = pipe.register("weighted", Mux(self.eta[1], steepness >> ~self.eta[0], steepness >> 2))

        size = pipe.delay_to("size", abs(delta)[: lattice.STATE.bits], pipe.age(weighted))
        strain = pipe.register("total", saturate(size + weighted, lattice.STRAIN))
        m.d.comb += [
            self.delta.eq(pipe.check(delta, self.delta_latency)),
            self.strain.eq(pipe.check(strain, self.latency)),
        ]
        return m
