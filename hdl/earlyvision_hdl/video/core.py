"""The shell that makes an engine a video core."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from amaranth import Cat, Module, ResetInserter, ResetSignal, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..engine.base import Engine
from ..engine.sequencer import add_sequenced_engine
from ..lib.resets import add_with_reset
from ..lib.streams import add_skid_buffer
from ..raster.block import set_frame
from ..spec.packets import JobState
from ..spec.registers import MemoryChannel, WriteChannel
from ..spec.video.exposure import PlaneLayout
from ..spec.video.preset import Preset
from ..spec.video.shape import BANKS, CoreShape
from ..store.arbiter import Arbiter
from ..store.bursts import Channel
from ..store.port import PortParams
from ..store.reader import Reader
from ..store.writer import Writer
from . import axi
from .bridge import Bridge
from .buffer_manager import BufferManager
from .evener import Evener
from .inlet import Inlet
from .outlet import Outlet
from .pairing import Pairing
from .register_file import ControlBus, RegisterFile, script_port

BURST_BITS = 7
_WAKING_CLOCKS = 4
_FILL, _SOLVE, _EVEN = range(3)
"""The bridge's writers. Each party has its own, and so waits only for its own writes."""

Client = tuple[wiring.PureInterface, Value]
"""A burst port, and the bank that it works in."""


@dataclass(frozen=True)
class Plane:
    """The words that a frame puts in one plane of the frame store."""

    words: stream.Interface
    burst_bits: int = BURST_BITS
    """A plane that fills slowly needs only short bursts, and so a small FIFO."""
    ahead: bool = False
    """Whether the plane lies in the next frame's bank."""


class VideoCore(wiring.Component):
    """Stores each frame, plays the preset's script over it, and streams the results out, all three at once.

    A subclass names its engine, and says how pixels become planes and how results become pixels. It pulses
    the signals in `own_faults`. `docs/guides/cores.md` has the ports and their rules.
    """

    engine_class: ClassVar[type[Engine]]
    read_first: ClassVar[Sequence[MemoryChannel]]
    """The channels that a script reads while the last result leaves. They have one of the bridge's two
    readers to themselves."""
    pair: ClassVar[PlaneLayout | None] = None
    """If its two planes are pictures, their layout. Their exposures are then evened out before the script."""

    s_axi: wiring.PureInterface
    m_axi: wiring.PureInterface
    error: Signal

    def __init__(self, shape: CoreShape, preset: Preset, base: int | None = None) -> None:
        self.shape, self.preset, self.base = shape, preset, base

        self._port = PortParams(shape.limits.address_bits, BURST_BITS)
        self.engine = self.engine_class(shape.limits, self._port)
        self.control = RegisterFile(shape, self.engine.register_map, preset, base)
        self.own_faults = {name: Signal(name=name.lower()) for name in shape.own_faults}
        super().__init__(
            {
                **{f"s_axis_{each.name}": In(axi.video(each.bits)) for each in shape.inputs},
                **{f"m_axis_{each.name}": Out(axi.video(each.bits)) for each in shape.outputs},
                "s_axi": In(ControlBus),
                "m_axi": Out(axi.full(shape.memory_bits)),
                "error": Out(1),
            }
        )

    @abstractmethod
    def planes(self, m: Module, inlets: Sequence[Inlet], too_far: Signal) -> list[Plane]:
        """Return the planes in the order of the preset's. `too_far` is a pulse for the error of that name.

        Whatever is added to `m` is reset when a frame is dropped.
        """

    def pixels(self, m: Module, name: str, words: stream.Interface, outlet: Outlet) -> stream.Interface:
        """Return the pixels of the output `name`, given its plane's words. `outlet` has the frame's size."""
        return words

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.control = control = self.control
        wiring.connect(m, wiring.flipped(self.s_axi), control.bus)
        banked = PortParams(self._port.address_bits + exact_log2(BANKS), BURST_BITS)
        m.submodules.bridge = bridge = Bridge(
            banked, self.shape.memory_bits, readers=2, writers=2 + bool(self.pair)
        )
        wiring.connect(m, bridge.bus, wiring.flipped(self.m_axi))

        storing, inlets, too_far = Module(), self._add_inlets(m), Signal()
        planes = self.planes(storing, inlets, too_far)
        m.submodules.buffers = buffers = BufferManager(ahead=any(plane.ahead for plane in planes))
        self._fill(m, storing, bridge, buffers, inlets, planes)
        others = [*self._even(m, bridge, buffers.even), *self._solve(m, bridge, buffers.solve)]
        _share(m, "other_reads", bridge.readers[1], [*others, *self._send(m, buffers.send)])

        m.d.comb += [
            bridge.base.eq(control["BASE"]),
            control.faults.eq(
                Cat(bridge.fault, too_far, *(inlet.faults for inlet in inlets), *self.own_faults.values())
            ),
        ]
        m.d.sync += [
            control["STATUS"].eq(buffers.busy | buffers.wanted),
            self.error.eq(control["ERRORS"].any()),
        ]
        return m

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
        self,
        m: Module,
        storing: Module,
        bridge: Bridge,
        buffers: BufferManager,
        inlets: Sequence[Inlet],
        planes: Sequence[Plane],
    ) -> None:
        control, lease, abandoned = self.control, buffers.fill, buffers.abandoned
        m.submodules.pairing = pairing = Pairing(len(inlets))
        m.d.comb += [
            pairing.width.eq(control["WIDTH"]),
            pairing.height.eq(control["HEIGHT"]),
            buffers.wanted.eq(control.running & pairing.wanted),
        ]
        for inlet, gate in zip(inlets, pairing.gates, strict=True):
            set_frame(m, inlet, control["WIDTH"], control["HEIGHT"], lease.start)
            wiring.connect(m, inlet.gate, gate)
            m.d.comb += [inlet.abandon.eq(abandoned), inlet.stored.eq(lease.done)]

        writers, clients = [], []
        for number, plane in enumerate(planes):
            writers.append(writer := Writer(PortParams(self._port.address_bits, plane.burst_bits)))
            self._add_channel(storing, f"PLANE{number}", writer, lease.start)
            wiring.connect(storing, add_skid_buffer(storing, f"plane{number}_buffer", plane.words), writer.i)
            clients.append((writer.memory, lease.bank + plane.ahead))
        arbiter = _share(m, "fill_writes", bridge.writers[_FILL], clients)

        # A frame is dropped at once, by a reset, so that its bank is free before a camera's FIFO overflows.
        resetting, working = Signal(init=1, reset_less=True), Signal()
        m.d.sync += resetting.eq(abandoned | ResetSignal())
        add_with_reset(m, "storing", storing, resetting)
        spoiled = Cat(inlet.spoiled | (inlet.due & ~control.running) for inlet in inlets).any()
        m.d.sync += abandoned.eq((abandoned | spoiled) & ~lease.done)
        busy = Cat(lease.start, (it.busy for it in inlets), (it.busy for it in writers), ~arbiter.idle)
        m.d.sync += working.eq(busy.any() | bridge.writing[_FILL] | (abandoned & ~resetting))
        m.d.comb += lease.busy.eq(working)
        with m.If(lease.done & abandoned):
            m.d.sync += control["DROPPED"].eq(control["DROPPED"] + 1)

        # A plane that the last frame wrote is good only if that frame was, and came just before this one.
        primed = Signal()
        with m.If(lease.start):
            m.d.sync += [primed.eq(1), buffers.good.eq(primed | (not any(plane.ahead for plane in planes)))]
        with m.If(abandoned | pairing.lost | ~control.running):
            m.d.sync += primed.eq(0)

    def _even(self, m: Module, bridge: Bridge, lease: wiring.PureInterface) -> list[Client]:
        """Return the evener's reader, if the core has one."""
        if not self.pair:
            return []
        m.submodules.evener = evener = Evener(self._port, self.pair)
        control, pixels = self.control, self.pair.pixels_per_word
        padding = control["WIDTH"][0] & control["HEIGHT"][0] & (pixels == 2)
        m.d.sync += [
            evener.pixels.eq((control["PLANE0_LENGTH"] << exact_log2(pixels)) - padding),
            lease.busy.eq(lease.start | evener.busy | bridge.writing[_EVEN]),
        ]
        m.d.comb += [
            evener.start.eq(lease.start),
            evener.first.eq(control["PLANE0_ADDRESS"]),
            evener.second.eq(control["PLANE1_ADDRESS"]),
        ]
        _share(m, "even_writes", bridge.writers[_EVEN], [(evener.writes, lease.bank)])
        return [(evener.reads, lease.bank)]

    def _solve(self, m: Module, bridge: Bridge, lease: wiring.PureInterface) -> list[Client]:
        """Return the engine's readers, other than those that it reads first."""
        writing = bridge.writing[_SOLVE]
        sequencer = add_sequenced_engine(
            m, self.engine, script_port(self.shape), writing=writing, distant=True
        )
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

        first, later, writers = list[Client](), list[Client](), list[Client]()
        for entry, port in zip(self.engine.register_map.channels, self.engine.memory, strict=True):
            readers = first if entry in self.read_first else later
            (writers if isinstance(entry, WriteChannel) else readers).append((port, lease.bank))
        _share(m, "first_reads", bridge.readers[0], first)
        _share(m, "solve_writes", bridge.writers[_SOLVE], writers)
        return later

    def _send(self, m: Module, lease: wiring.PureInterface) -> list[Client]:
        """Each output has a reader of its own, so that they may be taken in step or one after another."""
        control, clients, busy = self.control, [], [lease.start]
        for output, plane in zip(self.shape.outputs, self.shape.results, strict=True):
            reader, outlet = Reader(self._port), Outlet(self.shape.limits.line_width, output.bits)
            m.submodules[f"{output.name}_outlet"] = outlet
            self._add_channel(m, plane, reader, lease.start)
            set_frame(m, outlet, control["WIDTH"], control["HEIGHT"], lease.start)
            words = add_skid_buffer(m, f"{output.name}_words", reader.o)
            pixels, bus = self.pixels(m, output.name, words, outlet), getattr(self, f"m_axis_{output.name}")
            m.d.comb += [
                outlet.i.payload.eq(pixels.payload),
                outlet.i.valid.eq(pixels.valid),
                pixels.ready.eq(outlet.i.ready),
                Cat(bus.tdata, bus.tuser, bus.tlast).eq(outlet.o.payload),
                bus.tvalid.eq(outlet.o.valid),
                outlet.o.ready.eq(bus.tready),
            ]
            clients.append((reader.memory, lease.bank))
            busy += [reader.busy, outlet.busy]
        m.d.sync += lease.busy.eq(Cat(busy).any())
        with m.If(lease.done):
            m.d.sync += control["FRAMES"].eq(control["FRAMES"] + 1)
        return clients

    def _add_channel(self, m: Module, name: str, channel: Channel, start: Value) -> None:
        m.submodules[name.lower()] = channel
        m.d.comb += [
            channel.address.eq(self.control[f"{name}_ADDRESS"]),
            channel.length.eq(self.control[f"{name}_LENGTH"]),
            channel.start.eq(start),
        ]


def _share(m: Module, name: str, memory: wiring.PureInterface, clients: Sequence[Client]) -> Arbiter:
    """Add an arbiter that shares `memory` among `clients`, each of which sees only its own bank."""
    # Some clients' resets come late. After a short reset, the arbiter would take their stale commands.
    waking = Signal(_WAKING_CLOCKS, name=f"{name}_waking", init=(1 << _WAKING_CLOCKS) - 1)
    m.d.sync += waking.eq(waking >> 1)
    m.submodules[name] = arbiter = ResetInserter(waking[0])(Arbiter(memory.signature.params, len(clients)))
    wiring.connect(m, arbiter.memory, memory)
    for (client, bank), port in zip(clients, arbiter.clients, strict=True):
        asked, command = client.command.payload, port.command.payload
        wiring.connect(m, client.w, port.w)
        wiring.connect(m, port.r, client.r)
        m.d.comb += [
            command.address.eq(Cat(asked.address, bank)),
            command.extra.eq(asked.extra),
            command.write.eq(asked.write),
            port.command.valid.eq(client.command.valid),
            client.command.ready.eq(port.command.ready),
        ]
    return arbiter
