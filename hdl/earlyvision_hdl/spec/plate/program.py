"""Turns a plate job into the planes and the script that run it on a chain of a given length."""

from collections.abc import Sequence

from .. import lattice
from ..formats import pack
from ..job import Coding, Extent, Limits, Program, Words
from ..layout import Layout, extent_registers
from ..raster import pitch
from ..script import Script
from ..steps import trips
from . import formats
from .plan import Pass
from .registers import MODE, Data, Register


def compile_program(data: Words, passes: Sequence[Pass], background: int, limits: Limits) -> Program:
    """`data` is H×W×2: the samples, and their bonds' codes."""
    layout, script, stages = Layout(limits), Script(), limits.stages
    height, width, _ = data.shape
    layout.check_frame(height, width)
    samples, tables, launches = layout.store(data), None, 0
    script.set(lattice.PITCH, [pitch(width), width, height])

    # A field is relaxed where it lies, unless it is to be kept there.
    fields: dict[Data, Extent] = {}
    reads: list[Extent] = []
    for each in passes:
        source = fields.get(each.field)
        target = source if source and source not in reads else layout.reserve(data.size)
        depth = each.field == Data.SAMPLES
        sloped = depth and len(fields) == len(Data)
        others = [
            samples if depth else fields[Data.SAMPLES],
            *(fields[slope] if sloped else None for slope in (Data.DOWN, Data.ACROSS)),
        ]
        if each.tables is not tables:
            tables = each.tables
            script.set(lattice.DRIVE_TABLE, tables.drive_words())
            script.set(lattice.SIGMOID_TABLE, tables.sigmoid_words())
        script.set(Register.COUPLING, [each.coupling(), background if depth else formats.LEVEL])
        for number, steps in enumerate(trips(each.steps, stages)):
            if number < 2:
                mode = pack(
                    MODE, data=each.field, fresh=not source, seeded=depth and not source, sloped=sloped
                )
                channels = extent_registers(source, *others, target)
                script.set(Register.MODE, [mode, *channels])
            if each.keys is not None:
                script.set(Register.KEYS, each.keys[number * stages :][:stages])
            script.set(lattice.STEPS, steps)
            script.launch()
            source, launches = target, launches + 1
        fields[each.field] = target
        reads += [target] * each.kept
    return layout.finish(script, reads, 40 * launches * (height + stages + 1) * (width + 20), Coding.PAIRS)
