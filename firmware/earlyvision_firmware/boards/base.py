"""What an image needs from a board."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from amaranth import Module, Value
from amaranth.build import Platform
from amaranth.lib import io

from earlyvision_hdl.store.base import Store
from earlyvision_hdl.system import System


@dataclass(frozen=True)
class Board(ABC):
    """A subclass describes a family, and an instance one of its sizes."""

    name: str
    platform_class: type[Platform] = field(repr=False)

    clock_hz: ClassVar[int]
    safe_clock_hz: ClassVar[int]
    """For a board that fails its self-test at the usual clock."""
    clocks_hz: ClassVar[Sequence[int]]
    """All that its PLL can make and its memory can take."""
    memory_words: ClassVar[int]
    fifo_bytes: ClassVar[int] = 1024
    """Room for requests that wait their turn. More of it hides a USB adapter's latency."""
    coded: ClassVar[bool] = False
    """Whether there is room for the link's codec."""

    registered_pads: ClassVar[Sequence[str]] = ()
    """The resources whose timing relies on a register in every pad. The audit checks that each has one."""

    bitstream_suffix: ClassVar[str]
    toolchain_options: ClassVar[Mapping[str, str]] = {}
    """Overrides for Amaranth's build templates, such as `synth_opts`."""
    loader_name: ClassVar[str]
    """openFPGALoader's name for the board."""
    usb_id: ClassVar[tuple[int, int]]
    """The vendor and the product of its serial adapter, which other devices may have too."""
    loads_to_ram: ClassVar[bool] = True
    bootloader_bytes: ClassVar[int] = 0
    """The start of its flash that a bootloader may hold. That bootloader starts the image which follows."""

    @property
    def part(self) -> str:
        """The FPGA's part number, if its platform gives one."""
        return getattr(self.platform_class, "device", "")

    def platform(self, *, vendor_cells: bool) -> Platform:
        """A fresh platform. With `vendor_cells`, it may swap portable cells for the FPGA's own."""
        return self.platform_class()

    @abstractmethod
    def store(self, words: int, clock_hz: int) -> Store:
        """The frame store."""

    @abstractmethod
    def clock(self, m: Module, platform: Platform, clock_hz: int) -> Value:
        """Drive the `sync` clock. The design is held in reset until the value returned is high."""

    @abstractmethod
    def attach(self, m: Module, platform: Platform, system: System) -> None:
        """Connect the LEDs and the memory's pins."""


def button(m: Module, platform: Platform, name: str) -> Value:
    """High while the button `name` is pressed."""
    m.submodules[name] = pad = io.Buffer("i", platform.request(name, dir="-"))
    return pad.i


def light(m: Module, platform: Platform, name: str, number: int, lit: Value) -> None:
    """Show `lit` on an LED."""
    m.submodules[f"{name}_{number}"] = pad = io.Buffer("o", platform.request(name, number, dir="-"))
    m.d.sync += pad.o.eq(lit)
