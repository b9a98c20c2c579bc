"""What an image needs from a board."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from amaranth import ClockSignal, Const, Module, Value
from amaranth.build import Platform, ResourceError
from amaranth.lib import io

from earlyvision_hdl.spec.networks import NETWORKS, Size
from earlyvision_hdl.store.base import Store
from earlyvision_hdl.store.port import PortParams
from earlyvision_hdl.store.ram import RamStore
from earlyvision_hdl.system import System

_BITSTREAM_SUFFIXES = {
    **dict.fromkeys(["IceStorm", "LSE-iCECube2", "Synplify-iCECube2"], ".bin"),
    **dict.fromkeys(["Quartus", "Mistral"], ".rbf"),
    **dict.fromkeys(["Gowin", "Apicula"], ".fs"),
}
"""By Amaranth's name for the toolchain. The others write `.bit`."""


class Board:
    """A subclass gives `platform_class`, `memory_words` and `sizes`. Everything else has a default.

    A plain class attribute overrides any of the properties. A family of boards may instead be one subclass,
    with an instance for each name and platform.
    """

    name: str
    """Its name in an image's identity and in file names. The default is the class's, in lower case."""
    platform_class: type[Platform]
    """An Amaranth platform with a `uart` resource."""
    memory_words: ClassVar[int]
    """The size of the frame store, in 16-bit words."""
    sizes: ClassVar[Mapping[str, Size | Sequence[Size]]] = {}
    """For each engine that it holds: the usual size, alone or followed by any with longer lines."""

    fifo_bytes: ClassVar[int] = 1024
    """Room for requests that wait their turn. More of it hides a USB adapter's latency."""
    coded: ClassVar[bool] = False
    """Whether there is room for the link's codec. That needs a store with bursts, and 2048 `fifo_bytes`."""
    ethernet: ClassVar[bool] = False
    """Whether `attach` connects the system's `phy` to a LAN8720, by a resource `rmii`. It needs `coded`."""

    registered_pads: ClassVar[Sequence[str]] = ()
    """The resources whose timing relies on a register in every pad. The audit checks that each has one."""
    toolchain_options: ClassVar[Mapping[str, str]] = {}
    """Overrides for Amaranth's build templates, such as `synth_opts`."""

    loader_name: ClassVar[str | None] = None
    """openFPGALoader's name for the board. `flash` needs it, and `usb_id`."""
    usb_id: ClassVar[tuple[int, int] | None] = None
    """The vendor and the product of its USB adapter, which other devices may have too."""
    loads_to_ram: ClassVar[bool] = True
    bootloader_bytes: ClassVar[int] = 0
    """The start of its flash that a bootloader may hold. That bootloader starts the image which follows."""

    def __init__(self, name: str | None = None, platform_class: type[Platform] | None = None) -> None:
        self.name = name or getattr(self, "name", type(self).__name__.lower())
        if platform_class is not None:
            self.platform_class = platform_class
        self.reference = self.name
        """What a command line calls it: its name, or the `module:Class` that it was loaded from."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    @property
    def clock_hz(self) -> int:
        """The usual clock. The default is the frequency of the platform's oscillator."""
        return round(self.platform(vendor_cells=False).default_clk_frequency)

    @property
    def clocks_hz(self) -> Sequence[int]:
        """All that `clock` can make and the memory can take."""
        return (self.clock_hz,)

    @property
    def safe_clock_hz(self) -> int:
        """For a board that fails its self-test. The default is the nearest to half the usual clock."""
        half = self.clock_hz / 2
        return min(self.clocks_hz, key=lambda hz: abs(hz - half))

    @property
    def part(self) -> str:
        """The FPGA's part number, if its platform gives one."""
        return getattr(self.platform_class, "device", "")

    @property
    def toolchain(self) -> str:
        """Amaranth's name for the tools that its platform builds with."""
        return self.platform(vendor_cells=False).toolchain

    @property
    def bitstream_suffix(self) -> str:
        return _BITSTREAM_SUFFIXES.get(self.toolchain, ".bit")

    def sizes_of(self, engine: str) -> Sequence[Size]:
        """The board's own `sizes` for `engine`, or else those that the network lists for it, or none."""
        sizes = self.sizes.get(engine, NETWORKS[engine].sizes.get(self.name, ()))
        return [sizes] if isinstance(sizes, Size) else sizes

    def platform(self, *, vendor_cells: bool) -> Platform:
        """A fresh platform. With `vendor_cells`, it may swap portable cells for the FPGA's own."""
        return self.platform_class()

    def store(self, words: int, clock_hz: int) -> Store:
        """The frame store. The default is in the FPGA's own RAM."""
        return RamStore(PortParams(address_bits=(words - 1).bit_length(), burst_bits=4), words)

    def clock(self, m: Module, platform: Platform, clock_hz: int) -> Value:
        """Drive the `sync` clock. The design is held in reset until the value returned is high.

        The default takes the clock straight from the platform's oscillator.
        """
        if clock_hz != round(platform.default_clk_frequency):
            raise ValueError(f"its oscillator is not {clock_hz / 1e6:g} MHz, so it needs a `clock` method")
        m.submodules.oscillator = pad = io.Buffer("i", platform.request(platform.default_clk, dir="-"))
        m.d.comb += ClockSignal().eq(pad.i)
        return Const(1)

    def attach(self, m: Module, platform: Platform, system: System) -> None:
        """Connect the LEDs and the memory's pins. The default lights as many of four `led`s as there are."""
        shown = [system.memory_fault, system.running, system.memory_ready, ~system.memory_idle]
        for number, lit in enumerate(shown):
            with suppress(ResourceError):
                light(m, platform, "led", number, lit)

    def routed_fmax_hz(self, project: Path) -> int | None:
        """The fastest clock that the routed design meets, from the reports in the folder `project`.

        Only a board whose toolchain's reports `build` cannot read needs this. It reads nextpnr's for an ECP5
        or an iCE40, and Vivado's.
        """
        return None


def button(m: Module, platform: Platform, name: str) -> Value:
    """High while the button `name` is pressed."""
    m.submodules[name] = pad = io.Buffer("i", platform.request(name, dir="-"))
    return pad.i


def light(m: Module, platform: Platform, name: str, number: int, lit: Value) -> None:
    """Show `lit` on an LED."""
    m.submodules[f"{name}_{number}"] = pad = io.Buffer("o", platform.request(name, number, dir="-"))
    m.d.sync += pad.o.eq(lit)
