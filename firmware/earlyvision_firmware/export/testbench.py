"""A core's self-checking testbench, the script that runs it, and the vectors that it reads."""

from collections.abc import Iterable, Mapping, Sequence
from textwrap import fill

import numpy as np
from numpy.typing import NDArray

from earlyvision_hdl.spec.video.registers import registers
from earlyvision_hdl.spec.video.shape import ADDRESS_BITS, CoreShape
from earlyvision_hdl.video.core import VideoCore

from ..boards.ecp5 import OPERAND_BITS
from .ports import Port, buses
from .templates import fill_in

StreamData = Mapping[str, Sequence[NDArray[np.int64]]]
"""The `tdata` of each frame, by the name of the input or output."""
Writes = Sequence[tuple[int, int]]
"""The offset and the value of each."""

_TIMEOUT, _SILENCE = 1_000_000, 50_000
"""In clocks: for the whole of a small scene, and for a spell in which no bus moves, in the smallest core."""
_SILENCE_A_COLUMN = 128
"""Stereo may work on a few whole lines, at up to 16 clocks a pixel, with nothing to read or to write."""
_WRITE, _AWAIT = range(2)
"""The kinds of step that the testbench's processor takes."""


def bench_files(core: VideoCore, multipliers: str) -> dict[str, str]:
    """Return the testbench, its script and any model of a multiplier, by the names of their files."""
    name, models = core.shape.name, model_files(core.shape.name, multipliers)
    return models | {
        f"{name}_tb.v": _bench(core),
        f"{name}_test.sh": fill_in(
            "testbench.sh", name=name, sources=" ".join([f"{name}_tb.v", f"{name}.v", *models])
        ),
    }


def model_files(name: str, multipliers: str) -> dict[str, str]:
    """Return the models of the vendor's cells that a core has, which simulation and lint need."""
    if multipliers != "ecp5":
        return {}
    widths = dict.fromkeys("ABC", OPERAND_BITS) | {"P": 2 * OPERAND_BITS}
    pins = {
        bus: _wrapped((f"{bus}{n}" for n in reversed(range(bits))), 80).lstrip()
        for bus, bits in widths.items()
    }
    return {f"{name}_tb_ecp5.v": fill_in("ecp5.v", name=name, **pins)}


def vector_files(
    shape: CoreShape, base: int | None, streams: StreamData, writes: Writes = ()
) -> dict[str, str]:
    """Return the `.hex` files by name. Without a preset's `writes`, the core keeps its built-in one."""
    steps = "".join(f"{kind} {at:05x} {value:08x}\n" for kind, at, value in _steps(shape, base, writes))
    return {_hex_name(shape, "control"): steps} | {
        _hex_name(shape, each.name): _pixels(streams[each.name], each.bits)
        for each in (*shape.inputs, *shape.outputs)
    }


def hex_names(shape: CoreShape) -> list[str]:
    streams = (each.name for each in (*shape.inputs, *shape.outputs))
    return [_hex_name(shape, what) for what in ("control", *streams)]


def _hex_name(shape: CoreShape, what: str) -> str:
    return f"{shape.name}_tb_{what}.hex"


def _base(shape: CoreShape, base: int | None) -> int:
    """Unless the core has a `base` of its own, the frame store lies at the very top of the addresses."""
    return (1 << ADDRESS_BITS) - shape.memory_bytes if base is None else base


def _steps(shape: CoreShape, base: int | None, writes: Writes) -> list[tuple[int, int, int]]:
    """A core that starts by itself, and keeps its preset, is left alone."""
    if not writes and base is not None:
        return []
    at = {name: each.offset for name, each in registers(shape).items()}
    return [
        (_WRITE, at["CONTROL"], 0),
        (_AWAIT, at["STATUS"], 0),
        *((_WRITE, *each) for each in writes),
        (_WRITE, at["BASE"], _base(shape, base)),
        (_WRITE, at["CONTROL"], 1),
    ]


def _pixels(frames: Sequence[NDArray[np.int64]], bits: int) -> str:
    words = np.array(frames, np.int64)
    words[:, 0, 0] |= 1 << bits
    words[:, :, -1] |= 2 << bits
    digits = -(-(bits + 2) // 4)
    return "".join(f"{word:0{digits}x}\n" for word in words.ravel().tolist())


def _bench(core: VideoCore) -> str:
    shape, ports = core.shape, buses(core)
    name, limits, every = shape.name, shape.limits, [port for bus in ports.values() for port in bus]

    def part(kind: str, bus: str, parameters: Mapping[str, object], **pins: str) -> str:
        wires = {"aclk": "aclk", **pins} | {port.signal: port.name for port in ports[bus]}
        return f"    {name}_tb__{kind} #(\n{_named(parameters)}\n    ) {bus} (\n{_named(wires)}\n    );"

    def stream(called: str, bits: int) -> dict[str, object]:
        return {"FILE": f'"{_hex_name(shape, called)}"', "STREAM": f'"{called}"', "BITS": bits}

    pins = ["aclk", "aresetn", "error", *(port.name for port in every)]
    control = {"FILE": f'"{_hex_name(shape, "control")}"', "ADDRESS_BITS": ports["s_axi"][0].bits}
    memory = {
        "BITS": shape.memory_bits,
        "BASE": f"32'h{_base(shape, core.base):x}",
        "BYTES": f"32'h{shape.memory_bytes:x}",
    }
    instances = [
        f"    {name} core (\n{_named({pin: pin for pin in pins})}\n    );",
        part("processor", "s_axi", control, aresetn="aresetn", done="configured"),
        part("memory", "m_axi", memory, aresetn="aresetn", latency="latency"),
        *(
            part("source", f"s_axis_{it.name}", stream(it.name, it.bits), start="configured")
            for it in shape.inputs
        ),
        *(
            part(
                "sink",
                f"m_axis_{it.name}",
                stream(it.name, it.bits),
                aresetn="aresetn",
                done=f"finished[{n}]",
            )
            for n, it in enumerate(shape.outputs)
        ),
    ]
    return fill_in(
        "testbench.v",
        name=name,
        timeout=_TIMEOUT,
        silence=_SILENCE
        + 2 * shape.script_words
        + (2 * limits.stages + _SILENCE_A_COLUMN) * limits.line_width,
        outputs=len(shape.outputs),
        wires="\n".join(["    wire error;", *map(_wire, every)]),
        instances="\n\n".join(instances),
    )


def _wire(port: Port) -> str:
    return f"    wire {f'[{port.bits - 1}:0] ' if port.bits > 1 else ''}{port.name};"


def _named(values: Mapping[str, object]) -> str:
    return _wrapped(f".{name}({value})" for name, value in values.items())


def _wrapped(items: Iterable[str], width: int = 110) -> str:
    indent = " " * 8
    return fill(
        ", ".join(items), width, initial_indent=indent, subsequent_indent=indent, break_long_words=False
    )
