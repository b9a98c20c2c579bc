"""The shell that makes an engine a video core."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from amaranth import Cat, Module, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..engine.base import Engine
from ..engine.sequencer import add_sequenced_engine
from ..raster.block import set_frame
from ..spec.packets import JobState
from ..spec.video.preset import Preset
from ..spec.video.shape import BANKS, CoreShape
from ..store.arbiter import add_arbiter
from ..store.bursts import Channel
from ..store.port import BurstPort, PortParams
from ..store.reader import Reader
from ..store.writer import Writer
from . import axi
from .bridge import Bridge
from .buffer_manager import BufferManager
from .inlet import Inlet
from .outlet import Outlet
from .pairing import add_pairing
from .register_file import ControlBus, RegisterFile, script_port

BURST_BITS = 7


@dataclass(frozen=True)
class Plane:
    """The words that a frame puts in one plane of the frame store."""

    words: stream.Interface
    burst_bits: int = BURST_BITS
    """A plane that fills slowly needs only short bursts, and so a small FIFO."""
    ahead: bool = False
    """Whether the plane lies in the next frame's bank."""


class VideoCore(wiring.Component):
    """Stores each frame, plays the preset's script over it, and streams the result out, all three at once.

    A subclass names its engine, and says how pixels become planes and how the result becomes pixels. It
    pulses the signals in `own_faults`. `docs/guides/cores.md` has the ports and their rules.
    """

    engine_class: ClassVar[type[Engine]]

    s_axi: wiring.PureInterface
    m_axi: wiring.PureInterface
    error: Signal

    def __init__(self, shape: CoreShape, preset: Preset, base: int | None = None) -> None:
        self.shape, self.preset = shape, preset

        self._port = PortParams(shape.limits.address_bits, BURST_BITS)
        self.engine = self.engine_class(shape.limits, self._port)
        self.control = RegisterFile(shape, self.engine.register_map, preset, base)
        self.own_faults = {name: Signal(name=name.lower()) for name in shape.own_faults}
        super().__init__(
            {
                **{f"s_axis_{each.name}": In(axi.video(each.bits)) for each in shape.inputs},
                f"m_axis_{shape.output.name}": Out(axi.video(shape.output.bits)),
                "s_axi": In(ControlBus),
                "m_axi": Out(axi.full()),
                "error": Out(1),
            }
        )

    @abstractmethod
    def planes(self, m: Module, inlets: Sequence[Inlet], too_far: Signal) -> list[Plane]:
        """Return the planes in the order of the preset's. `too_far` is a pulse for the error of that name."""

    def pixels(self, m: Module, words: stream.Interface) -> stream.Interface:
        """Return the stream of output pixels, given the words of the result."""
        return words

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.control = control = self.control
        wiring.connect(m, wiring.flipped(self.s_axi), control.bus)
        inlets, too_far = self._add_inlets(m), Signal()
        planes = self.planes(m, inlets, too_far)
        m.submodules.buffers = buffers = BufferManager(ahead=any(plane.ahead for plane in planes))
        clients = [
            *self._fill(m, buffers, inlets, planes),
            *((port, buffers.solve.bank) for port in self._solve(m, buffers.solve)),
            (self._send(m, buffers.send), buffers.send.bank),
        ]

        # Each client sees only its own bank.
        banked = PortParams(self._port.address_bits + exact_log2(BANKS), BURST_BITS)
        m.submodules.bridge = bridge = Bridge(banked)
        add_arbiter(m, bridge.port, [self._in_bank(m, port, bank, banked) for port, bank in clients])
        wiring.connect(m, bridge.bus, wiring.flipped(self.m_axi))
        m.d.comb += [
            bridge.base.eq(control["BASE"]),
            control["STATUS"].eq(buffers.busy | bridge.writing),
            control.faults.eq(
                Cat(bridge.fault, too_far, *(inlet.faults for inlet in inlets), *self.own_faults.values())
            ),
        ]
        m.d.sync += self.error.eq(control["ERRORS"].any())
        return m

    @staticmethod
    def _in_bank(
        m: Module, client: wiring.PureInterface, bank: Value, banked: PortParams
    ) -> wiring.PureInterface:
        """Return a client's port with `bank` above its addresses."""
        port = BurstPort(banked).create(path=("banked",))
        asked, command = client.command.payload, port.command.payload
        wiring.connect(m, client.w, wiring.flipped(port.w))
        wiring.connect(m, wiring.flipped(port.r), client.r)
        m.d.comb += [
            command.address.eq(Cat(asked.address, bank)),
            command.extra.eq(asked.extra),
            command.write.eq(asked.write),
            port.command.valid.eq(client.command.valid),
            client.command.ready.eq(port.command.ready),
        ]
        return port

    def _add_inlets(self, m: Module) -> list[Inlet]:
        inlets = []
        for each in self.shape.inputs:
            m.submodules[f"{each.name}_inlet"] = inlet = Inlet(self.shape.limits.line_width, each.bits)
            bus = getattr(self, f"s_axis_{each.name}")
            m.d.comb += [
                inlet.i.payload.eq(Cat(bus.tdata, bus.tuser, bus.tlast)),
                inlet.i.valid.eq(bus.tvalid),
                bus.tready.eq(inlet.i.ready),
            ]
            inlets.append(inlet)
        return inlets

    def _fill(
        self, m: Module, buffers: BufferManager, inlets: Sequence[Inlet], planes: Sequence[Plane]
    ) -> list[tuple[wiring.PureInterface, Value]]:
        control, lease, writers = self.control, buffers.fill, []
        for inlet in inlets:
            set_frame(m, inlet, control["WIDTH"], control["HEIGHT"], lease.start)
            m.d.comb += inlet.drop.eq(~control["CONTROL"])
        if len(inlets) == 2:
            joining = Signal(init=1)
            m.d.sync += joining.eq(~control["CONTROL"] | (joining & ~lease.done))
            add_pairing(m, inlets[0], inlets[1], joining)
        for number, plane in enumerate(planes):
            writer = Writer(PortParams(self._port.address_bits, plane.burst_bits))
            self._add_channel(m, f"PLANE{number}", writer, lease.start)
            wiring.connect(m, plane.words, writer.i)
            writers.append(writer)

        # A plane that the last frame wrote is good only if that frame was, and came just before this one.
        spoiled, primed = Cat(inlet.spoiled for inlet in inlets).any(), Signal()
        with m.If(lease.done):
            m.d.sync += [primed.eq(~spoiled), control["DROPPED"].eq(control["DROPPED"] + spoiled)]
        with m.Elif(~control["CONTROL"] & ~buffers.busy):
            m.d.sync += primed.eq(0)
        m.d.comb += [
            buffers.wanted.eq(control["CONTROL"] & Cat(inlet.waiting for inlet in inlets).any()),
            buffers.good.eq(~spoiled & (primed if any(plane.ahead for plane in planes) else 1)),
            lease.busy.eq(Cat((inlet.busy for inlet in inlets), (writer.busy for writer in writers)).any()),
        ]
        return [
            (writer.memory, lease.bank + plane.ahead) for writer, plane in zip(writers, planes, strict=True)
        ]

    def _solve(self, m: Module, lease: wiring.PureInterface) -> list[wiring.PureInterface]:
        sequencer = add_sequenced_engine(m, self.engine, script_port(self.shape))
        wiring.connect(m, sequencer.memory, self.control.script)
        job = sequencer.job
        m.d.comb += [
            sequencer.memory_idle.eq(1),  # the last script ran to its end
            job.abort.eq(lease.start),
            job.run.eq(1),
            lease.busy.eq(job.state != JobState.DONE),
        ]
        with m.If(lease.done):
            m.d.sync += self.control["CYCLES"].eq(job.cycles)
        return list(self.engine.memory)

    def _send(self, m: Module, lease: wiring.PureInterface) -> wiring.PureInterface:
        control, output, reader = self.control, self.shape.output, Reader(self._port)
        m.submodules.outlet = outlet = Outlet(self.shape.limits.line_width, output.bits)
        self._add_channel(m, "RESULT", reader, lease.start)
        set_frame(m, outlet, control["WIDTH"], control["HEIGHT"], lease.start)
        wiring.connect(m, self.pixels(m, reader.o), outlet.i)
        bus = getattr(self, f"m_axis_{output.name}")
        m.d.comb += [
            Cat(bus.tdata, bus.tuser, bus.tlast).eq(outlet.o.payload),
            bus.tvalid.eq(outlet.o.valid),
            outlet.o.ready.eq(bus.tready),
            lease.busy.eq(reader.busy | outlet.busy),
        ]
        with m.If(lease.done):
            m.d.sync += control["FRAMES"].eq(control["FRAMES"] + 1)
        return reader.memory

    def _add_channel(self, m: Module, name: str, channel: Channel, start: Value) -> None:
        m.submodules[name.lower()] = channel
        m.d.comb += [
            channel.address.eq(self.control[f"{name}_ADDRESS"]),
            channel.length.eq(self.control[f"{name}_LENGTH"]),
            channel.start.eq(start),
        ]
