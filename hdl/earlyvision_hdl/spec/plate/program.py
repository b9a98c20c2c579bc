"""Turns a plate job into the planes and the script that run it on a chain of a given length."""

from collections.abc import Sequence

from ..job import Coding, Extent, Limits, Program, Words
from ..layout import Layout
from ..raster import pitch
from ..script import Script
from ..steps import trips
from . import formats
from .plan import Pass
from .registers import REGISTERS, Data


def compile_program(data: Words, passes: Sequence[Pass], background: int, limits: Limits) -> Program:
    """`data` is H×W×2: the samples, and their bonds' codes."""
    layout, script, stages = Layout(limits), Script(), limits.stages
    height, width, _ = data.shape
    layout.check_frame(height, width)
    samples, tables, launches = layout.store(data), None, 0
    script.write(REGISTERS.width, width)
    script.write(REGISTERS.height, height)
    script.write(REGISTERS.pitch, pitch(width))

    # A field is relaxed where it lies, unless it is to be kept there.
    fields: dict[Data, Extent] = {}
    reads: list[Extent] = []
    for each in passes:
        source = fields.get(each.field)
        target = source if source and source not in reads else layout.reserve(data.size)
        depth = each.field == Data.SAMPLES
        sloped = depth and len(fields) == len(Data)
        given = samples if depth else fields[Data.SAMPLES]
        slopes = {"down": fields[Data.DOWN], "across": fields[Data.ACROSS]} if sloped else {}
        if each.tables is not tables:
            tables = each.tables
            tables.write(script)
        script.write(REGISTERS.coupling, **each.coupling)
        script.write(REGISTERS.background, background if depth else formats.LEVEL)
        for number, steps in enumerate(trips(each.steps, stages)):
            if number < 2:
                fresh = not source
                script.write(
                    REGISTERS.mode, data=each.field, fresh=fresh, seeded=depth and fresh, sloped=sloped
                )
                script.write_channels(REGISTERS, field=source, data=given, results=target, **slopes)
            if each.keys is not None and (keys := list(each.keys[number * stages :][:stages])):
                script.write(REGISTERS.keys, keys)
            script.write(REGISTERS.steps, steps)
            script.launch()
            source, launches = target, launches + 1
        fields[each.field] = target
        reads += [target] * each.kept
    return layout.finish(script, reads, 40 * launches * (height + stages + 1) * (width + 20), Coding.PAIRS)
