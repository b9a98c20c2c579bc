"""The step of a scalar field, which the surface and the plate share: a neuron, its data term and its move."""

from collections.abc import Callable

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data

from ..lib.fixed import lookup, saturate
from ..spec import lattice
from ..spec.raster import CUT
from ..spec.steps import Action
from .neuron import NeuronCell
from .phase_schedule import PhaseSchedule

RELAXATION_LATENCY = NeuronCell.latency + 1
"""The beats from the resistance of a neuron's first bond to its new state."""


def guide_bias(code: Value) -> Value:
    """Return what a bond's code adds to its line processor's input U."""
    return lookup([lattice.BIAS_PER_CODE * each for each in range(CUT + 1)], code)


def is_joined(code: Value, own: data.View, neighbour: data.View, step: data.View) -> Value:
    """Return whether a bond conducts. In a spreading step it does so only into an unfilled, even state."""
    return (code != CUT) & ((step.action != Action.SPREAD) | (neighbour.state[0] & ~own.state[0]))


def add_relaxation(
    m: Module,
    phases: PhaseSchedule,
    step: data.View,
    resistance: Value,
    delta: Value,
    data_resistance: Callable[[Value], Value],
) -> tuple[data.View, Signal]:
    """Add a neuron, and return its pixel and its new state, `RELAXATION_LATENCY` after `resistance`.

    `resistance` and `delta` give each of the neuron's four bonds in turn. The data term is a fifth bond,
    from the pixel's `state` to its `sample`, which is open if the pixel is not `sampled` and during a
    spreading step. `data_resistance` is given that bond's Δ in `phases.pixels`, and returns its resistance
    as it must be when `resistance` begins.
    """
    m.submodules.neuron = neuron = NeuronCell()
    beats, centre, spreading = phases.beats, phases.window.at(0, 0), step.action == Action.SPREAD
    first = beats.age(resistance)

    anchored = centre.sampled & ~spreading
    data_delta = phases.pixels.register("data_difference", Mux(anchored, centre.sample - centre.state, 0))
    anchored = phases.keep_until("anchored", anchored, first)
    m.d.comb += [
        neuron.advance.eq(beats.advance),
        neuron.omega.eq(step.omega),
        neuron.first.eq(phases.marker("first", first)),
        neuron.resistance.eq(resistance),
        neuron.delta.eq(beats.delay_to("late_delta", delta, first + neuron.delta_lag)),
        neuron.data_resistance.eq(Mux(anchored, data_resistance(data_delta), lattice.OPEN)),
        neuron.data_delta.eq(phases.keep_until("data_delta", data_delta, first + neuron.delta_lag)),
    ]

    leaving = phases.keep_until("leaving", centre, first + RELAXATION_LATENCY)
    move = beats.enter(neuron.move, first + neuron.latency)
    moved = saturate(leaving.state + move, lattice.STATE) | (spreading & neuron.connected)
    return leaving, beats.register("moved", moved)
