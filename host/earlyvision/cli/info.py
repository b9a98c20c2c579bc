"""Show the version, the tools and likely boards; with --device, what that board says of itself."""

import json
import platform
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from typing import TYPE_CHECKING

from earlyvision_hdl.spec.networks import NETWORKS

from .options import add_device_options, chosen_device, print_table

if TYPE_CHECKING:
    from earlyvision_firmware.boards import Board
    from earlyvision_hdl.spec.packets import Identity

_TOOLS = {
    "verilator": "the virtual board",
    "make": "the virtual board",
    "c++": "the virtual board",
    "iverilog": "the test suite",
    "openFPGALoader": "`flash`",
}


def configure(parser: ArgumentParser) -> None:
    add_device_options(parser, default=None)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: Namespace) -> None:
    from earlyvision_firmware.boards import BOARDS, plugins

    from ..devices.board import BoardDevice
    from ..diagnostics.link_state import LinkState

    identity = link = None
    if arguments.device:
        with chosen_device(arguments, None) as device:
            if isinstance(device, BoardDevice):
                identity, link = device.driver.identity, LinkState.of(device.driver.connection)
    versions = {"earlyvision": version("earlyvision"), "python": platform.python_version()}
    tools = {name: shutil.which(name) for name in _TOOLS}
    installed = list(plugins())
    boards = BOARDS | {plugin.name: plugin.board for plugin in installed if plugin.board}
    ports = _likely_ports(boards.values())

    if arguments.json:
        said = {"identity": identity and asdict(identity), "link": link and asdict(link)}
        listed = [{"name": each.name, "source": each.source, "error": each.error} for each in installed]
        known = {"boards": list(boards), "plugins": listed, "engines": list(NETWORKS), "ports": ports}
        print(json.dumps({"versions": versions, "tools": tools, **known, **said}))
        return
    rows = versions | {name: path or f"not found; {_TOOLS[name]} needs it" for name, path in tools.items()}
    rows |= {"boards": ", ".join(boards), "engines": ", ".join(NETWORKS)}
    rows |= {f"plug-in {plugin.name}": plugin.error or plugin.source for plugin in installed}
    rows |= {port["port"]: "may be {board} (USB {usb_id}, {description})".format(**port) for port in ports}
    if not ports:
        rows["ports"] = "none has the USB id of a board"
    if arguments.device:
        rows["device"] = arguments.device
    if identity and link:
        rows |= _describe(identity) | {"link": link.summary, "link errors": link.errors}
    print_table(rows)


def _likely_ports(boards: "Iterable[Board]") -> list[dict[str, str]]:
    """From the system's list of USB devices. No port is opened."""
    from serial.tools import list_ports

    from earlyvision_firmware.boards import BOARDS

    families: dict[object, set[str]] = {}
    for board in boards:
        name = board.name.partition("-")[0] if board.name in BOARDS else board.name
        families.setdefault(board.usb_id, set()).add(name)
    return [
        {
            "port": port.device,
            "board": " or ".join(sorted(family)),
            "usb_id": f"{port.vid:04x}:{port.pid:04x}",
            "description": port.description,
        }
        for port in sorted(list_ports.comports())
        if (family := families.get((port.vid, port.pid)))
    ]


def _describe(identity: "Identity") -> dict[str, str]:
    limits = identity.limits
    return {
        "image": f"{identity.engine} on {identity.board}",
        "stages": f"{limits.stages}, at {identity.clock_hz / 1e6:g} MHz",
        "frames": f"up to {limits.line_width} wide, in {limits.memory_words:,} words of memory",
    }
