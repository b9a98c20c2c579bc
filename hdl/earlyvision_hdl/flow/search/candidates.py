"""From the table of probes to the vectors that a block tries, and what each pays besides its patch."""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth import Cat, Mux, Signal, Value
from amaranth.lib import data

from ...engine.registers import Registers
from ...lib.fixed import saturate
from ...lib.pipeline import Pipeline
from ...lib.ram import Ram
from ...spec.flow import search
from ...spec.flow.registers import REGISTERS
from ...spec.flow.search import Source
from ..distance import distance
from .blocks import STEP
from .turns import Turns


class Rows(NamedTuple):
    """The vectors that a row of blocks draws on. Each RAM has a row in each half."""

    priors: Ram
    choices: Ram
    half: Value
    """The half that is this row's own. The other half of `choices` has the row above."""
    is_first: Value
    last_block: Value


class Vectors(NamedTuple):
    """They are all of one age, and hold for a probe's length."""

    start: data.View
    """The vector of the probe's first lane."""
    prior: data.View
    above_left: data.View
    above_right: data.View


def fetch(
    pipe: Pipeline, turns: Turns, registers: Registers, rows: Rows, block: Value, number: Value
) -> Vectors:
    """Return the vectors for a `block`'s probe of this `number`. They take turns at the RAMs."""
    probe = pipe.register("probe", pipe.read(registers.table(REGISTERS.probes), number))
    turn = turns.number(pipe.age(probe))
    offset = Mux(turn[1], Mux(turn[0], 1, -1), Mux(turn[0], 0, probe.offset))
    place = pipe.register("place", pipe.delay_to("block", block, pipe.age(probe)) + offset)
    place = Mux(place < 0, 0, Mux(place > rows.last_block, rows.last_block, place))
    place = pipe.register("inside_place", place[: len(rows.last_block)])
    prior = pipe.read_ram(rows.priors, Cat(place, rows.half))
    above = pipe.read_ram(rows.choices, Cat(place, ~rows.half))

    probe = pipe.delay_to("late_probe", probe, pipe.age(prior))
    source = Mux((probe.source == Source.ABOVE) & ~rows.is_first, above, prior)
    source = STEP(turns.hold("source", Mux(probe.source == Source.REST, 0, source)))
    u, v = (
        saturate(pipe.register(f"start_{name}", source[lane] + pipe.register(name, probe[name])), form)
        for lane, name, form in (("u", "across", search.ACROSS), ("v", "down", search.DOWN))
    )
    held = {
        "start": pipe.register("start", Cat(u, v)),
        "prior": turns.hold("prior", Value.cast(prior), 1),
        "above_left": turns.hold("above_left", Value.cast(above), 2),
        "above_right": turns.hold("above_right", Value.cast(above), 3),
    }
    age = max(map(pipe.age, held.values()))
    return Vectors(*(STEP(pipe.delay_to(f"late_{name}", each, age)) for name, each in held.items()))


def penalise(
    pipe: Pipeline, registers: Registers, candidate: Sequence[Value], vectors: Vectors, first_row: Value
) -> tuple[Value, Signal]:
    """Return the sum of a candidate's penalties, and whether it is the prior. It follows `vectors`."""
    settings = search.Penalties(*(registers.element(REGISTERS.penalties, number) for number in range(3)))
    others = {
        "prior": (vectors.prior, settings.prior),
        "rest": (None, settings.rest),
        "left": (vectors.above_left, settings.neighbour),
        "right": (vectors.above_right, settings.neighbour),
    }
    sizes, terms = {}, []
    for name, (other, penalty) in others.items():
        lanes = (0, 0) if other is None else [pipe.register(f"{name}_{lane}", other[lane]) for lane in "uv"]
        sizes[name] = distance(pipe, f"from_{name}", candidate, lanes, search.DISTANCE)
        sloped = pipe.multiply(f"{name}_sloped", sizes[name], penalty.slope)
        sloped = pipe.register(f"{name}_whole", sloped[search.SLOPE_FRACTION :])
        capped = Mux(sloped < penalty.cap, sloped, penalty.cap)[: search.CAP.bits]
        terms.append(
            pipe.register(f"{name}_penalty", Mux(first_row & (penalty is settings.neighbour), 0, capped))
        )
    total = pipe.add_up("penalties", terms)
    return total, pipe.delay_to("is_prior", sizes["prior"] == 0, pipe.age(total))
