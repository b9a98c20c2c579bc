"""Places and routes an exported core's Verilog by itself, to find the clock that it meets."""

from pathlib import Path

from amaranth import Cat, ClockDomain, ClockSignal, Elaboratable, Instance, Module, Signal
from amaranth.build import Platform
from amaranth.lib import io, wiring

from earlyvision_hdl.video.core import VideoCore

from ..boards.base import Board
from ..flows import nextpnr
from ..flows.report import Usage
from .ports import wires


class Harness(Elaboratable):
    """Puts a register at each of a core's ports, and needs only a board's clock and its UART's two pins.

    The inputs are one shift register, and the outputs are folded into another. So synthesis can remove no
    part of the core, and every path into it and out of it is timed.
    """

    def __init__(self, core: VideoCore, board: Board) -> None:
        self._core, self._board = core, board

    def elaborate(self, platform: Platform) -> Module:
        m = Module()
        m.domains.sync = ClockDomain(reset_less=True)
        self._board.clock(m, platform, self._board.clock_hz)
        serial = platform.request("uart", dir="-")
        m.submodules.rx = rx = io.Buffer("i", serial.rx)
        m.submodules.tx = tx = io.Buffer("o", serial.tx)

        # The reset reaches the whole chip, so its register is tied to no other and can lie in the middle.
        resets = Signal(3)
        ports = {
            f"{'i' if member.flow == wiring.In else 'o'}_{name}": Signal(len(wire))
            for name, (member, wire) in wires(self._core).items()
        }
        m.submodules.core = Instance(
            self._core.shape.name, i_aclk=ClockSignal(), i_aresetn=~resets[-1], **ports
        )
        inputs, outputs = (Cat(it for name, it in ports.items() if name[0] == way) for way in "io")
        m.d.sync += resets.eq(Cat(inputs[-1], resets))
        folded = Signal(len(outputs))
        m.d.sync += [inputs.eq(Cat(rx.i, inputs)), folded.eq(folded << 1 ^ outputs), tx.o.eq(folded[-1])]
        return m


def route_core(
    core: VideoCore, verilog: Path, board: Board, folder: Path, *, seed: int = 1, **options: str
) -> tuple[int, dict[str, Usage]]:
    """Return the fastest clock that `core` meets, as exported to `verilog`, and the cells that it uses.

    `options`, such as `synth_opts`, are added to the board's. The logs are left in `folder`. A design that
    does not fit, or fails the audit, raises `BuildError`.
    """
    platform, name = board.platform(vendor_cells=False), core.shape.name
    platform.add_file(verilog.name, verilog.read_bytes())
    plan = nextpnr.prepare(board, platform, Harness(core, board), seed, **options)
    routed = nextpnr.route(name, board, plan, folder, progress=False)
    routed.audit(name, (), folder)
    return routed.figures()
