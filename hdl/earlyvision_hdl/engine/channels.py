"""Joins an engine's readers and writers to its memory ports, its registers and its launch."""

from collections.abc import Sequence

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring

from ..store.bursts import Channel
from .base import Engine
from .registers import Registers

_REGISTERS_A_CHANNEL = 4


def add_channels(
    m: Module, engine: Engine, first_register: int, channels: Sequence[Channel], busy: Value
) -> Signal:
    """Each channel has the registers of `layout.extent_registers`, in turn from `first_register`.

    Returns the pulse that starts them all. The engine is busy until they have finished and `busy` is low.
    """
    registers, start = Registers(m, engine.control.registers), Signal()
    for number, (channel, port) in enumerate(zip(channels, engine.memory, strict=True)):
        name, first = f"channel_{number}", first_register + _REGISTERS_A_CHANNEL * number
        m.submodules[name] = channel
        wiring.connect(m, channel.memory, wiring.flipped(port))
        m.d.comb += [
            channel.address.eq(registers.register(f"{name}_address", first, channel.address.shape())),
            channel.length.eq(registers.register(f"{name}_length", first + 2, channel.length.shape())),
            channel.start.eq(start),
        ]
    launch = engine.control.launch
    m.d.sync += [
        start.eq(launch),
        engine.control.busy.eq(Cat(launch, start, busy, *(channel.busy for channel in channels)).any()),
    ]
    return start
