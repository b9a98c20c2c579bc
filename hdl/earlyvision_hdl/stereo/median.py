"""The weighted medians that give each pixel its disparity, and the confidence."""

from collections.abc import Sequence
from itertools import combinations
from operator import or_

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import data

from ..engine.registers import Registers
from ..lib.fixed import saturate, struct
from ..lib.pipeline import Pipeline
from ..raster.filter import Filter
from ..raster.neighbourhood import Neighbourhood
from ..raster.scanner import BOND_CODES
from ..spec.stereo import formats
from ..spec.stereo.registers import EDGE_REGISTERS, REGISTERS
from .descriptors import CONTRAST_LATENCY, contrast
from .filler import FILLED
from .lanes import least

RESULT = struct(formats.RESULT)
PIXELS = ("even", "odd")
_DOWN, _ACROSS = formats.MEDIAN_REACH
_WEIGHT_LATENCY = CONTRAST_LATENCY + 2
_MEDIAN_LATENCY = 10
"""For 9 to 16 values. The median of 8 takes two beats less."""


def _weighted_median(pipe: Pipeline, name: str, values: Sequence[Value], weights: Sequence[Value]) -> Value:
    """Return the value at which the weights, in the order of the values, add up to more than half.

    Every two values are compared once, and a tie goes to the first. The values lead their weights by a beat.
    """
    places = range(len(values))
    before = {
        (a, b): pipe.register(f"{name}_order_{a}_{b}", values[a] <= values[b])
        for a, b in combinations(places, 2)
    }
    before |= {(b, a): ~flag for (a, b), flag in before.items()}
    half = pipe.add_up(f"{name}_total", weights)[1:]
    late_weights = data.ArrayLayout(len(weights[0]), len(weights))(
        pipe.delay_to(f"{name}_weights", Cat(weights), pipe.age(half) + 1)
    )
    late_values = data.ArrayLayout(len(values[0]), len(values))(
        pipe.delay_to(f"{name}_values", Cat(values), pipe.age(half) + 2)
    )
    chosen = []
    for own in places:
        terms = [Mux(before[other, own], weights[other], 0) for other in places if other != own]
        below = pipe.delay_to(f"{name}_late_{own}", pipe.add_up(f"{name}_below_{own}", terms), pipe.age(half))
        spare = pipe.register(f"{name}_spare_{own}", half - below)
        middle = pipe.register(f"{name}_middle_{own}", (spare >= 0) & (spare < late_weights[own]))
        chosen.append(Mux(middle, late_values[own], 0))
    return pipe.reduce(f"{name}_chosen", chosen, or_)


def _weights(
    pipe: Pipeline,
    name: str,
    own: Value,
    colours: Sequence[Value],
    trusts: Sequence[Value],
    edges: Sequence[Value],
) -> list[Value]:
    """A neighbour's weight is its trust, doubled for each line processor that is off between the two."""
    weights = []
    for number, (colour, trust) in enumerate(zip(colours, trusts, strict=True)):
        between = contrast(pipe, f"{name}_contrast_{number}", own, colour)
        off = pipe.register(f"{name}_off_{number}", Cat(between < edge for edge in edges))
        weight = pipe.delay_to(f"{name}_trust_{number}", trust, pipe.age(off))
        for line in off:
            weight = Mux(line, weight << 1, weight)
        weights.append(pipe.register(f"{name}_weight_{number}", weight))
    return weights


class Median(Filter):
    """Takes the median down each column of cells, and then along the row for each of a cell's two pixels."""

    takes = data.StructLayout({**FILLED.members, **BOND_CODES})
    gives = data.StructLayout({**dict.fromkeys(PIXELS, RESULT.size), **BOND_CODES})
    pitch_register = REGISTERS.cell_pitch
    reach = _DOWN
    top_fields = ("disparity", "trusted", "textured", "colour", "north")
    _upright_age = Neighbourhood.column_age + _WEIGHT_LATENCY + _MEDIAN_LATENCY
    lag = _upright_age + _ACROSS + 2 + _MEDIAN_LATENCY + 2

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe, edges, age = around.pipe, [registers[register] for register in EDGE_REGISTERS], self.lag - 2
        disparities, trusted, textured, colours = map(around.padded_column, self.top_fields[:-1])
        trusts = [
            Cat(inside & ~sure, sure) for inside, sure in zip(around.padded_column(), trusted, strict=True)
        ]
        weights = _weights(pipe, "down", colours[_DOWN], colours, trusts, edges)
        values = [pipe.delay(f"waiting_{n}", each, _WEIGHT_LATENCY - 1) for n, each in enumerate(disparities)]
        upright = pipe.check(_weighted_median(pipe, "down", values, weights), self._upright_age)

        values = around.padded_row("upright", upright, _ACROSS)
        cell = around.later(["colour", "trusted"], self._upright_age + 1 - _WEIGHT_LATENCY)
        colours = around.padded_row("colours", cell["colour"], _ACROSS)
        trusts = around.padded_row("trusts", Cat(~cell["trusted"], cell["trusted"]), _ACROSS)
        owns = [colours[_ACROSS], around.later(["next_colour"], pipe.age(colours[0]))["next_colour"]]
        flags = Cat(
            around.later(["occluded"], age)["occluded"], self._confidence(around, Cat(trusted), Cat(textured))
        )

        # An odd pixel lies between two cells' first pixels, so it leaves out the first cell of the window.
        fields = {}
        for first, (name, own) in enumerate(zip(PIXELS, owns, strict=True)):
            weights = _weights(pipe, name, own, colours[first:], trusts[first:], edges)
            median = _weighted_median(pipe, name, values[first:], weights)
            fields[name] = Cat(pipe.delay_to(f"{name}_median", median, age), flags)
        return fields

    def _confidence(self, around: Neighbourhood, trusted: Value, textured: Value) -> Value:
        """It counts the trusted cells in the window, and is 0 unless some of those have texture."""
        pipe = around.pipe
        sure, seen = (
            pipe.add_up(
                f"{name}_count",
                around.padded_row(f"{name}_cells", pipe.count_ones(f"{name}_down", cells), _ACROSS),
            )
            for name, cells in (("sure", trusted), ("seen", trusted & textured))
        )
        lesser = pipe.register(
            "lesser", least(sure[formats.TRUSTED_DROPPED_BITS :], seen[formats.TEXTURED_DROPPED_BITS :])
        )
        return pipe.delay_to("confidence", saturate(lesser, formats.CONFIDENCE), self.lag - 2)
