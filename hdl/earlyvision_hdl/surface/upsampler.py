"""One step down the surface's pyramid. `raster.upsampler` describes the near and far positions."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import memory

from ..lib.fixed import round_off
from ..lib.pipeline import Pipeline
from ..raster.block import FrameBlock
from ..raster.counter import RasterCounter
from ..spec.job import WORD_BITS


class VoidUpsampler(FrameBlock):
    """After `start`, takes the frame a level above `width` × `height`, and gives that size.

    A value of 0 is a void and has no weight, so a fine pixel is 0 only if all four of the coarse ones are.
    Up to a pixel a clock. It rounds once, with ties up. Stalls lose nothing.
    """

    def __init__(self, line_width: int) -> None:
        super().__init__(line_width, WORD_BITS, WORD_BITS)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        pipe, raster = Pipeline(m, self.o.ready | ~self.o.valid), self.add_raster(m)

        # Each beat makes a fine pixel, for which it may need a new coarse row, a new column, or both.
        odd_column = raster.column[0]
        new_row = raster.first_row | (raster.odd_row & ~raster.last_row)
        new_column = raster.first_column | (odd_column & ~raster.last_column)
        moving, taking = pipe.advance & raster.active, new_row & new_column
        m.d.comb += [self.i.ready.eq(moving & taking), raster.step.eq(moving & (self.i.valid | ~taking))]

        # The last two coarse columns, each blended down.
        column = self._blend_down(m, pipe, raster, new_row, taking)
        age = pipe.age(column)
        newer, older = (
            pipe.enter(Signal(len(column), name=name, reset_less=True), age + 1)
            for name in ("newer", "older")
        )
        with m.If(pipe.delay("new_column", raster.step & new_column, age)):
            pipe.load(newer, column)
            pipe.load(older, newer)

        are_older = Mux(raster.first_column, 0, Cat(new_column, ~odd_column))
        blend = _blend(pipe, "across", [newer, older], pipe.delay("are_older", are_older, age + 1))
        rounded = pipe.register("rounded", round_off(pipe.register("blend", blend), 4))
        m.d.comb += [
            self.o.payload.eq(rounded),
            self.o.valid.eq(pipe.valid("dues", raster.step, pipe.age(rounded))),
        ]
        return m

    def _blend_down(
        self, m: Module, pipe: Pipeline, raster: RasterCounter, new_row: Value, taking: Value
    ) -> Value:
        """Return the fine row's value at the newest coarse column, times 4."""
        # Coarse rows take turns in two line buffers. Bit 1 of the fine row's number says which is near.
        near_line = Signal()
        with m.If(self.start):
            m.d.sync += near_line.eq(0)
        with m.Elif(raster.step & raster.last_column & raster.odd_row):
            m.d.sync += near_line.eq(~near_line)
        far_line = near_line ^ ~(raster.first_row | (raster.odd_row & raster.last_row))

        # A new value goes around its line buffer, so what is read during a write is never used.
        fresh, address, lines = pipe.register("fresh", self.i.payload), (raster.column + 1)[1:], []
        for number in range(2):
            m.submodules[f"line_{number}"] = line = memory.Memory(
                shape=WORD_BITS, depth=self.line_width // 2 + 1, init=[], attrs={"no_rw_check": 1}
            )
            write, filling = line.write_port(), far_line == number
            m.d.comb += [write.addr.eq(address), write.data.eq(self.i.payload), write.en.eq(taking & filling)]
            stored = pipe.enter(pipe.read(line.read_port(), address), 1)
            bypassed = pipe.register(f"bypassed_{number}", new_row & filling)
            lines.append(pipe.register(f"from_line_{number}", Mux(bypassed, fresh, stored)))

        return _blend(pipe, "down", lines, pipe.delay("lines", Cat(near_line, far_line), pipe.age(lines[0])))


def _blend(pipe: Pipeline, name: str, pair: list[Signal], choices: Value) -> Value:
    """Return 3·near + far, a beat later. The two `choices` say which of `pair` is near, and which far.

    A void gives way to the other choice.
    """
    near_choice, far_choice = choices
    solid = Cat(value.any() for value in pair)
    near, far = (
        pipe.register(f"{name}_{role}", Mux(Mux(solid.bit_select(own, 1), own, other), pair[1], pair[0]))
        for role, own, other in (("near", near_choice, far_choice), ("far", far_choice, near_choice))
    )
    return ((near << 1) + near + far)[: len(near) + 2]
