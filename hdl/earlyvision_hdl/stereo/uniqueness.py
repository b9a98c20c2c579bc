"""The uniqueness check: of the winners that point to one place in the right picture, only the best stands."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..engine.base import RegisterBus
from ..engine.registers import Registers
from ..lib.fixed import round_off
from ..lib.pipeline import Pipeline
from ..lib.ram import Ram
from ..spec.stereo import formats
from ..spec.stereo.registers import REGISTERS
from .descriptors import COLOUR
from .lanes import BEAT
from .rows import PingPong

GUIDE = data.StructLayout({"colour": COLOUR.size, "next_colour": COLOUR.size, "textured": 1})
"""What the medians need to know of a cell's two pixels."""
CHOICE = data.StructLayout(
    {
        "cell": BEAT["cell"].shape,
        "inside": 1,
        "disparity": formats.DISPARITY.bits,
        "cost": formats.PATH.bits,
        "guide": GUIDE.size,
    }
)
CHECKED = data.StructLayout({"disparity": formats.DISPARITY.bits, "trusted": 1, "guide": GUIDE.size})
_CLAIM = data.StructLayout({"cost": formats.PATH.bits, "whole": formats.WHOLE.bits})


def _whole(disparity: Value) -> Value:
    return round_off(disparity, formats.FRACTION)[: formats.WHOLE.bits]


class Uniqueness(wiring.Component):
    """While it has `room`, takes a sweep's choices. After `done`, it gives the row from right to left.

    Each choice claims the pair of right pixels that it points to, and the claim with the least cost stands.
    A cell is trusted if that claim is within one of its own disparity, it is in range, and it lies on the
    right picture. Choices come at least `claim_latency` apart, and those before the frame only clear claims.
    """

    claim_latency = 3 + Ram.READ_LATENCY

    registers: stream.Interface
    backward: Signal
    done: Signal
    room: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self, line_width: int) -> None:
        self._line_width = line_width
        self._pair_bits = ceil_log2((line_width + 1 + formats.MAX_DISPARITIES) // 2)
        super().__init__(
            {
                "registers": In(RegisterBus),
                "backward": In(1),
                "done": In(1),
                "room": Out(1),
                "i": In(stream.Signature(CHOICE, always_ready=True)),
                "o": Out(stream.Signature(CHECKED)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, registers, rows = Pipeline(m, Const(1)), Registers(m, self.registers), PingPong(m)
        width, _ = registers.frame_size(self._line_width)
        least, last = registers[REGISTERS.min_disparity], registers[REGISTERS.last_disparity]
        last_cell = pipe.register("last_cell", (width - 1)[1 : len(width)])
        m.d.comb += [rows.fill.eq(self.done), self.room.eq(rows.room)]

        choice, cells = self.i.payload, Ram(m, "cells", CHECKED, len(last_cell) + 1)
        place = Cat(choice.cell[: len(last_cell)], rows.write_bank)
        cells.write(place, Cat(choice.disparity, 0, choice.guide), self.i.valid & choice.inside)
        claims = self._claim(m, pipe, rows, last)

        def check(pipe: Pipeline, place: data.View) -> Value:
            cell = pipe.register("cell", pipe.read(cells.read_port(), Cat(place.index, rows.read_bank)))
            whole = pipe.register("own_whole", _whole(cell.disparity))
            target = pipe.register(
                "target", (pipe.delay_to("index", place.index, pipe.age(whole)) << 1) - whole
            )
            pair = Cat(self._pair(target.shift_right(1)), rows.read_bank)
            claim = pipe.register("standing", pipe.read(claims.read_port(), pair))
            whole = pipe.delay_to("late_whole", whole, pipe.age(claim))
            column = pipe.delay_to("late_column", pipe.register("column", target - least), pipe.age(claim))
            possible = pipe.register("possible", (column >= 0) & (column < width) & (whole <= last))
            gap = pipe.register("gap", claim.whole - whole)
            trusted = pipe.register("trusted", possible & gap.matches(-1, 0, 1))
            cell = pipe.delay_to("late_cell", cell, pipe.age(trusted))
            return Cat(cell.disparity, trusted, cell.guide)

        rows.read_backwards(last_cell, check, self.o)
        return m

    def _pair(self, number: Value) -> Value:
        """Return the address of a pair of right pixels. Those to the left of the frame wrap around."""
        return Cat(number, number[-1].replicate(self._pair_bits))[: self._pair_bits]

    def _claim(self, m: Module, pipe: Pipeline, rows: PingPong, last: Value) -> Ram:
        """Each cell first clears the one pair that no cell before it in the sweep could reach."""
        choice, claims = pipe.enter(self.i.payload), Ram(m, "claims", _CLAIM, self._pair_bits + 1)
        valid = pipe.enter(self.i.valid)
        behind = pipe.register("behind", Mux(self.backward, (last | formats.DISPARITY_STEP - 1)[1:] + 1, 0))
        fresh, clearing = pipe.register("fresh", choice.cell - behind), pipe.register("clearing", valid)
        whole = pipe.register("whole", _whole(choice.disparity))
        pair = pipe.register("pair", ((pipe.register("own_cell", choice.cell) << 1) - whole).shift_right(1))
        held = pipe.read_ram(claims, Cat(self._pair(pair), rows.write_bank))
        cost = pipe.delay_to("cost", choice.cost, pipe.age(held))
        wins = pipe.delay_to("claiming", valid & choice.inside, pipe.age(held)) & (cost < held.cost)
        wins = pipe.check(pipe.register("wins", wins), self.claim_latency)
        claim = Cat(pipe.register("won_cost", cost), pipe.delay_to("won_whole", whole, self.claim_latency))
        pair = Mux(clearing, fresh, pipe.delay_to("won_pair", pair, self.claim_latency))
        claims.write(Cat(self._pair(pair), rows.write_bank), Mux(clearing, -1, claim), clearing | wins)
        return claims
