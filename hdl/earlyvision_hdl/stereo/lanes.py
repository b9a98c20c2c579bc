"""What the blocks that work on all of a pixel's disparities have in common.

Disparity d is in lane d modulo the number of lanes, and a pixel gives the lanes a *block* of disparities a
clock, from the lowest. Nothing stalls, and a `BEAT` goes along with each block to say what it is.
"""

from collections.abc import Sequence

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import data, memory
from amaranth.utils import exact_log2

from ..lib.fixed import struct
from ..lib.pipeline import Pipeline
from ..spec.stereo import formats

BLOCK_BITS = exact_log2(formats.BLOCKS)

BEAT = data.StructLayout(
    {
        "valid": 1,
        "priming": 1,  # a beat before a row's first pixel, which only reads ahead; it is not `valid`
        "backward": 1,
        "begins_row": 1,
        "block": BLOCK_BITS,
        "begins": 1,  # the pixel's first block
        "ends": 1,  # and its last
        "column": 13,
        "gates": struct(formats.GATES),  # towards the pixel before this one in its pass, and the one above
    }
)


def least(a: Value, b: Value) -> Value:
    return Mux(b < a, b, a)[: min(len(a), len(b))]


def absent(values: Sequence[Value], beat: data.View, beyond: Value) -> list[Value]:
    """Set the lanes of a last block that are `beyond` the last disparity to all ones, so they never win."""
    return [value | (beat.ends & beyond[lane]).replicate(len(value)) for lane, value in enumerate(values)]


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
