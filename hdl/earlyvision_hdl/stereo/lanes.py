"""What the blocks that work on all of a cell's disparities have in common.

A cell gives the lanes a *block* of disparities a clock. On a row that is swept to the right they come from
the lowest, and on one that is swept to the left from the highest. So the right picture moves the same way
through the lanes on both. Nothing stalls, and a `BEAT` goes along with each block to say what it is.
"""

from collections.abc import Sequence

from amaranth import Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, memory
from amaranth.utils import exact_log2

from ..lib.fixed import struct
from ..lib.pipeline import Pipeline
from ..spec.stereo import formats

BLOCK_BITS = exact_log2(formats.BLOCKS)

BEAT = data.StructLayout(
    {
        "valid": 1,
        "block": BLOCK_BITS,
        "begins": 1,  # the cell's first block
        "ends": 1,  # and its last
        "cell": signed(14),
        "inside": 1,  # a sweep starts before the frame, to fill the lanes with the right picture
        "turn": 2,  # counts the cells
        "gates": struct(formats.GATES),  # towards the cell before this one in the sweep, and the one above
    }
)


def least(a: Value, b: Value) -> Value:
    return Mux(b < a, b, a)[: min(len(a), len(b))]


def least_in_cell(
    m: Module, pipe: Pipeline, values: Sequence[Value], beat: data.View
) -> tuple[Value, data.View]:
    """Return the least value of a cell's blocks so far, and the beat that goes with it."""
    in_block = pipe.reduce("least", values, least)
    beat = pipe.delay_to("least_beat", beat, pipe.age(in_block))
    running = pipe.enter(Signal.like(in_block, name="running", reset_less=True), pipe.age(in_block) + 1)
    m.d.sync += running.eq(Mux(beat.begins, in_block, least(running, in_block)))
    return running, pipe.register("running_beat", beat)


def registered(pipe: Pipeline, name: str, values: Sequence[Value], clocks: int = 1) -> list[Value]:
    return [pipe.delay(f"{name}_{lane}", value, clocks) for lane, value in enumerate(values)]


def neighbours(
    pipe: Pipeline, name: str, values: Sequence[Value], beat: data.View
) -> list[tuple[Value, ...]]:
    """Return each lane's values at d − 1, d and d + 1, a clock later, with all ones past either end."""
    own, ones = registered(pipe, name, values), ~Const(0, len(values[0]))
    age = pipe.age(beat) + 1
    lower = pipe.register(f"{name}_lower", Mux(beat.begins, ones, own[-1]), age=age)
    higher = pipe.wire(f"{name}_higher", Mux(pipe.register(f"{name}_ends", beat.ends), ones, values[0]), age)
    return list(zip([lower, *own[:-1]], own, [*own[1:], higher], strict=True))


SMOOTHING_LATENCY = 2


def smoothed(
    pipe: Pipeline, name: str, values: Sequence[Value], beat: data.View, penalty: Value
) -> list[Value]:
    """Return the least of each value and its neighbours' plus `penalty`, `SMOOTHING_LATENCY` later."""
    results = []
    for lane, (lower, own, higher) in enumerate(neighbours(pipe, name, values, beat)):
        beside = pipe.register(f"{name}_beside_{lane}", least(lower, higher))
        results.append(least(pipe.register(f"{name}_kept_{lane}", own), beside + penalty))
    return results


class BlockStore:
    """Adds a small RAM with a word for each block, which is read without a clock."""

    def __init__(self, m: Module, name: str, bits: int) -> None:
        self._m = m
        m.submodules[name] = self._memory = memory.Memory(shape=bits, depth=formats.BLOCKS, init=[])

    def write(self, block: Value, word: Value, enable: Value) -> None:
        port = self._memory.write_port()
        self._m.d.comb += [port.addr.eq(block), port.data.eq(word), port.en.eq(enable)]

    def read(self, block: Value) -> Signal:
        port = self._memory.read_port(domain="comb")
        self._m.d.comb += port.addr.eq(block)
        return port.data
