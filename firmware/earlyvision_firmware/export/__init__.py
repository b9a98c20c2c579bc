"""Writes an engine out as a core for other designs. `docs/guides/cores.md` explains what comes out."""

from collections.abc import Sequence

from amaranth.utils import ceil_log2

from earlyvision_hdl.spec.errors import InputError
from earlyvision_hdl.spec.job import Limits
from earlyvision_hdl.spec.networks import find_core, load
from earlyvision_hdl.spec.video.preset import Preset
from earlyvision_hdl.spec.video.registers import MAX_SCRIPT_WORDS
from earlyvision_hdl.spec.video.shape import PAGE_BYTES, CoreShape
from earlyvision_hdl.video.axi import ADDRESS_BITS
from earlyvision_hdl.video.core import VideoCore

from . import c, manifest, page
from .verilog import core_verilog


def fit_shape(engine: str, stages: int, line_width: int, presets: Sequence[Preset]) -> CoreShape:
    """The smallest core that takes all of `presets`. Its inputs are those that the first one uses."""
    script_words = 1 << ceil_log2(max(preset.script.size for preset in presets))
    if script_words > MAX_SCRIPT_WORDS:
        raise InputError(
            f"the script has over {MAX_SCRIPT_WORDS} words; give more stages than {stages}, or less effort"
        )
    bank_words = 1 << ceil_log2(max(PAGE_BYTES, *(preset.words + 1 for preset in presets)))
    (*inputs, output), planes = load(find_core(engine).streams), len(presets[0].planes)
    return CoreShape(
        engine, Limits(stages, line_width, bank_words), inputs[:planes], output, planes, script_words
    )


def make_core(shape: CoreShape, preset: Preset, base: int | None = None) -> VideoCore:
    """With a `base` for its frame store, it starts by itself."""
    if (base or 0) % PAGE_BYTES or not 0 <= (base or 0) <= (1 << ADDRESS_BITS) - shape.memory_bytes:
        raise InputError(
            f"the frame store needs {shape.memory_bytes:,} bytes of {ADDRESS_BITS}-bit addresses, from a "
            f"multiple of {PAGE_BYTES}; give another base, or a smaller frame"
        )
    return load(find_core(shape.engine).gateware)(shape, preset, base)


def core_files(shape: CoreShape, preset: Preset, base: int | None, options: str) -> dict[str, str]:
    """By name. `options` says in words what the preset is."""
    core = make_core(shape, preset, base)
    return {
        f"{shape.name}.v": core_verilog(core),
        f"{shape.name}.h": c.register_header(shape, core.engine.register_map),
        f"{shape.name}_preset.h": c.preset_header(shape, preset, options),
        f"{shape.name}_preset.csv": manifest.preset_table(shape, preset),
        f"{shape.name}.md": page.register_page(shape, core.engine.register_map, preset, base, options),
        f"{shape.name}.core": manifest.fusesoc_core(shape),
    }
