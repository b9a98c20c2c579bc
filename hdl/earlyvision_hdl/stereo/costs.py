"""What it costs to match a pixel of the left picture at each disparity."""

from amaranth import Const, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..copies import add_copies
from ..lib.fixed import struct
from ..lib.pipeline import Pipeline
from ..spec.stereo import formats
from .features import FEATURES
from .lanes import BEAT, BLOCK_BITS, BlockStore, least

COST_BITS = formats.CAPS["outside"].bits


class _Lane(wiring.Component):
    """Holds a pixel of the right picture for each block. It hands that on as it takes the next from `right`.

    `handed` comes two clocks after `block`, and `right`, `left` and `outside` with it.
    """

    taking_age = 2
    latency = taking_age + 5

    caps: data.View
    valid: Signal
    block: Signal
    handed: data.View
    right: data.View
    left: data.View
    outside: Signal
    cost: Signal

    def __init__(self) -> None:
        super().__init__(
            {
                "caps": In(struct(formats.CAPS)),
                "valid": In(1),
                "block": In(BLOCK_BITS),
                "handed": Out(FEATURES),
                "right": In(FEATURES),
                "left": In(FEATURES),
                "outside": In(1),
                "cost": Out(COST_BITS),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe = Pipeline(m, Const(1))
        left, right, outside = (
            pipe.enter(port, self.taking_age) for port in (self.left, self.right, self.outside)
        )
        store, block = BlockStore(m, "held", FEATURES.size), pipe.register("own_block", self.block)
        m.d.comb += self.handed.eq(pipe.register("found", store.read(block)))
        store.write(
            pipe.register("late_block", block), right, pipe.delay("writing", self.valid, self.taking_age)
        )

        unlike = pipe.register("unlike", left.census ^ right.census)
        census = pipe.count_ones("census", unlike)
        y, blue, red, slope = (
            pipe.register(f"{name}_size", abs(pipe.register(f"{name}_gap", left[name] - right[name])))
            for name in ("y", "blue", "red", "slope")
        )
        colour = pipe.register("colour", y + ((blue + red) << formats.CHROMA_SHIFT))
        parts = {
            "census": census,
            "colour": colour[formats.COLOUR_DROPPED_BITS :],
            "slope": pipe.register("slope", slope),
        }
        census, colour, slope = (
            pipe.register(f"{n}_part", least(part, self.caps[n])) for n, part in parts.items()
        )
        outside = pipe.delay_to("late_outside", outside, pipe.age(census))
        total = pipe.register("total", Mux(outside, self.caps.outside, census + colour + slope))
        m.d.comb += self.cost.eq(pipe.check(total, self.latency))
        return m


class Costs(wiring.Component):
    """A row goes by from left to right, and the right picture's pixels shift through the lanes.

    `left` and `right` are the pixel's own, and come with its beats.
    """

    latency = _Lane.latency

    caps: data.View
    beat: data.View
    left: data.View
    right: data.View
    costs: data.View

    def __init__(self, lanes: int) -> None:
        self._lanes = lanes
        super().__init__(
            {
                "caps": In(struct(formats.CAPS)),
                "beat": In(BEAT),
                "left": In(FEATURES),
                "right": In(FEATURES),
                "costs": Out(data.ArrayLayout(COST_BITS, lanes)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, beat = Pipeline(m, Const(1)), self.beat
        lanes = add_copies(m, platform, "cost_lane", _Lane, self._lanes)
        left, right, begins = (
            pipe.delay(name, value, _Lane.taking_age)
            for name, value in (("late_left", self.left), ("late_right", self.right), ("begins", beat.begins))
        )
        handed = [
            Mux(begins, right, pipe.register("carried", lanes[-1].handed)),
            *(lane.handed for lane in lanes),
        ]
        to_edge = pipe.register("to_edge", beat.column - (beat.block << exact_log2(self._lanes)))
        for number, lane in enumerate(lanes):
            m.d.comb += [
                lane.caps.eq(self.caps),
                lane.valid.eq(beat.valid & ~beat.backward),
                lane.block.eq(beat.block),
                lane.left.eq(left),
                lane.right.eq(handed[number]),
                lane.outside.eq(pipe.register(f"outside_{number}", to_edge < number)),
                self.costs[number].eq(lane.cost),
            ]
        return m
