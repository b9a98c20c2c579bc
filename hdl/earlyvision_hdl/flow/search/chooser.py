"""Keeps the cheapest of a block's candidates, and judges it."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from ...engine.registers import Registers
from ...lib.fixed import saturate, shape
from ...lib.pipeline import Pipeline
from ...spec.flow import search
from ...spec.flow.registers import REGISTERS
from .blocks import CHOICE, STEP

CANDIDATE = data.StructLayout(
    {
        "vector": STEP,
        "penalty": search.CAP.bits + 2,
        "is_prior": 1,
        "is_first": 1,  # of its block
        "prior": STEP,
        "leaving": 1,  # the prior takes the block's centre out of the frame
    }
)


def choose(
    m: Module, pipe: Pipeline, registers: Registers, candidate: data.View, cost: Value, texture: Value
) -> data.View:
    """Return the `CHOICE` among the block's candidates so far. It is final at the block's last one."""
    total = pipe.register("total", (cost + candidate.penalty)[: search.TOTAL.bits])
    cost, candidate = pipe.register("late_cost", cost), pipe.register("late_candidate", candidate)
    best_total, incumbent, best_cost, best = (
        pipe.enter(Signal(form, name=name, reset_less=True), pipe.age(total) + 1)
        for name, form in (
            ("best_total", shape(search.TOTAL)),
            ("incumbent", shape(search.TOTAL)),
            ("best_cost", len(cost)),
            ("best", STEP),
        )
    )
    with m.If(candidate.is_first | (total < best_total)):
        m.d.sync += [best_total.eq(total), best_cost.eq(cost), best.eq(candidate.vector)]
    with m.If(candidate.is_prior | candidate.is_first):
        m.d.sync += incumbent.eq(Mux(candidate.is_prior, total, search.TOTAL.highest))

    texture = pipe.register("texture_code", saturate(texture, search.TEXTURE)[search.TEXTURE_DROPPED_BITS :])
    reciprocal = pipe.register("reciprocal", pipe.look_up("reciprocals", search.RECIPROCALS, texture))
    misfit = pipe.multiply(
        "misfit", pipe.register("allowed", best_cost + search.MISFIT_ALLOWANCE), reciprocal
    )
    leaving = pipe.delay_to("leaving", candidate.leaving, pipe.age(misfit))
    misfit = saturate(misfit[search.RECIPROCAL_FRACTION :], search.MISFIT)
    misfit = pipe.register("misfit_code", Mux(leaving, search.MISFIT.highest, misfit))

    limits, margin = registers[REGISTERS.misfits], registers[REGISTERS.replacing].margin
    cheaper = pipe.register("saving", incumbent - best_total) > margin
    kept = pipe.register("kept", misfit < limits.kept)
    good = pipe.register("good", (misfit < limits.good) & pipe.delay_to("cheaper", cheaper, pipe.age(misfit)))
    best, prior = (
        pipe.delay_to(name, Value.cast(vector), pipe.age(kept))
        for name, vector in (("late_best", best), ("late_prior", candidate.prior))
    )
    choice = Cat(Mux(kept, best, prior), kept & good, pipe.register("late_misfit", misfit))
    return CHOICE(pipe.register("choice", choice))
