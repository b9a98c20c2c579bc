"""What it costs to match a cell of the left picture at each disparity."""

from amaranth import Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..copies import add_copies
from ..lib.fixed import shape, struct
from ..lib.pipeline import Pipeline
from ..spec.stereo import formats
from .descriptors import DESCRIPTOR, contrast
from .lanes import BEAT, BLOCK_BITS, BlockStore, least

CANDIDATE = data.StructLayout({"descriptor": DESCRIPTOR, "inside": 1})
"""A pixel of the right picture, or a place beyond its sides."""


class _Lane(wiring.Component):
    """Holds a pixel of the right picture for each block. It hands that on as it takes the next from `right`.

    `handed` comes two clocks after `block`, and `right` and `left` with it.
    """

    taking_age = 2
    latency = taking_age + 5

    caps: data.View
    outside: Signal
    valid: Signal
    block: Signal
    handed: data.View
    right: data.View
    left: data.View
    cost: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "caps": In(struct(formats.CAPS)),
                "outside": In(shape(formats.OUTSIDE)),
                "valid": In(1),
                "block": In(BLOCK_BITS),
                "handed": Out(CANDIDATE),
                "right": In(CANDIDATE),
                "left": In(DESCRIPTOR),
                "cost": Out(formats.COST.bits),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe = Pipeline(m, Const(1))
        left, right = (pipe.enter(port, self.taking_age) for port in (self.left, self.right))
        store, block = BlockStore(m, "held", CANDIDATE.size), pipe.register("own_block", self.block)
        m.d.comb += self.handed.eq(pipe.register("found", store.read(block)))
        store.write(
            pipe.register("late_block", block), right, pipe.delay("writing", self.valid, self.taking_age)
        )

        other = right.descriptor
        parts = {
            "census": pipe.count_ones("census", pipe.register("unlike", left.census ^ other.census)),
            "colour": contrast(pipe, "colour", left.colour, other.colour)[formats.COLOUR_DROPPED_BITS :],
        }
        for name in formats.GRADIENTS:
            parts[name] = pipe.register(
                f"{name}_size", abs(pipe.register(f"{name}_gap", left[name] - other[name]))
            )
        census, *others = (
            pipe.register(f"{name}_part", least(part, self.caps[name])) for name, part in parts.items()
        )
        inside = pipe.delay_to("inside", right.inside, pipe.age(census))
        total = pipe.register(
            "total", Mux(inside, census + pipe.register("others", sum(others)), self.outside)
        )
        m.d.comb += self.cost.eq(pipe.check(total, self.latency))
        return m


class Costs(wiring.Component):
    """With each cell, the right picture's pixels move on by two lanes.

    `left` comes with the cell's beats, and the two pixels that are `entering` with the first of them.
    """

    latency = _Lane.latency

    caps: data.View
    outside: Signal
    beat: data.View
    left: data.View
    entering: data.View
    costs: data.View

    def __init__(self, lanes: int) -> None:
        self._lanes = lanes
        super().__init__(
            {
                "caps": In(struct(formats.CAPS)),
                "outside": In(shape(formats.OUTSIDE)),
                "beat": In(BEAT),
                "left": In(DESCRIPTOR),
                "entering": In(data.ArrayLayout(CANDIDATE, 2)),
                "costs": Out(data.ArrayLayout(formats.COST.bits, lanes)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, beat = Pipeline(m, Const(1)), self.beat
        lanes = add_copies(m, platform, "cost_lane", _Lane, self._lanes)
        left, entering, begins = (
            pipe.delay(name, value, _Lane.taking_age)
            for name, value in (
                ("late_left", self.left),
                ("late_entering", self.entering),
                ("begins", beat.begins),
            )
        )
        # The last two lanes hand their pixels to the first two of the next block.
        carried = [pipe.register(f"carried_{number}", lane.handed) for number, lane in enumerate(lanes[-2:])]
        handed = [Mux(begins, new, old) for new, old in zip(entering, carried, strict=True)]
        handed += [lane.handed for lane in lanes[:-2]]
        for lane, right, cost in zip(lanes, handed, self.costs, strict=True):
            m.d.comb += [
                lane.caps.eq(self.caps),
                lane.outside.eq(self.outside),
                lane.valid.eq(beat.valid),
                lane.block.eq(beat.block),
                lane.left.eq(left),
                lane.right.eq(right),
                cost.eq(lane.cost),
            ]
        return m
