# amaranth: UnusedElaboratable=no
"""The rules that keep the gateware's shared parts shared."""

import ast
import re
from functools import partial
from importlib.util import resolve_name
from pathlib import Path

import pytest
from amaranth import Module
from amaranth.hdl import Fragment
from amaranth.lib import wiring
from amaranth_boards.icebreaker import ICEBreakerPlatform

import earlyvision_hdl
from earlyvision_hdl.copies import add_copies
from earlyvision_hdl.lib.streams import SkidBuffer
from earlyvision_hdl.spec.networks import NETWORKS
from earlyvision_hdl.verilog import to_rtlil


def imported_names(folder):
    """Every part of every module path that the folder's files import from."""
    for path in (Path(earlyvision_hdl.__file__).parent / folder).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), f"earlyvision_hdl.{folder}")
                yield from [*module.split("."), *(alias.name for alias in node.names)]


@pytest.mark.parametrize("folder", ["lib", "engine", "raster", "lattice", "store", "link", "video"])
def test_shared_gateware_imports_nothing_from_a_network(folder):
    names = set(imported_names(folder))
    assert "amaranth" in names and not names & set(NETWORKS)


def test_the_raster_knows_nothing_of_neurons():
    assert not set(imported_names("raster")) & {"lattice", "lattice_registers", "steps"}


class Namesakes(wiring.Component):
    """Two groups of copies that ask for one name, but differ in width."""

    def __init__(self):
        super().__init__({})

    def elaborate(self, platform):
        m = Module()
        for bits in (3, 5):
            m.submodules[f"group_{bits}"] = group = Module()
            add_copies(group, platform, "buffer", partial(SkidBuffer, bits), 2)
        return m


def payload_bits(module):
    return int(re.search(r"wire width (\d+) input \d+\s+\\i__payload", module)[1])


def test_copies_of_one_name_get_modules_of_their_own_in_verilog():
    design = to_rtlil(Namesakes(), "top")
    modules = dict(re.findall(r"^module \\(\S+)\n(.*?)^end", design, re.DOTALL | re.MULTILINE))
    used = [re.findall(r"cell \\(\w+)", modules[f"top.group_{bits}"]) for bits in (3, 5)]
    assert [[payload_bits(modules[name]) for name in names] for names in used] == [[3, 3], [5, 5]]


def test_copies_of_one_name_get_files_of_their_own_on_a_board():
    platform = ICEBreakerPlatform()
    Fragment.get(Namesakes(), platform)
    assert {name: payload_bits(text) for name, text in platform.extra_files.items()} == {
        "buffer.il": 3,
        "buffer_v2.il": 5,
    }
