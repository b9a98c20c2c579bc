"""`earlyvision export`, what it refuses, and its files in the linter and the C compiler."""

import csv
import re
import subprocess
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import earlyvision
from earlyvision.choices import EFFORTS
from earlyvision.cli import main
from earlyvision.networks.surface.recipe import SurfaceRecipe
from earlyvision_firmware.export import fit_shape


def test_it_passes_verilators_lint_through_fusesoc(verilog, fusesoc):
    subprocess.run(["verilator", "--lint-only", "--default-language", "1364-2005", verilog], check=True)
    assert fusesoc(verilog.parent, "lint", f"earlyvision:cores:{verilog.stem.split('_')[1]}").returncode == 0
    assert re.findall(r"lint_off (\w+)", verilog.read_text()) == ["WIDTH"]


LOADER = """
#include <stdio.h>
#include "NAME_preset.h"
static uint32_t core[1 << 16];
int main(void)
{
    int i;
    core[PREFIX_LINE_WIDTH / 4] = core[PREFIX_BANK_WORDS / 4] = core[PREFIX_SCRIPT_WORDS / 4] = 1 << 15;
    printf("%d\\n", NAME_load(core, 0x1000, 1 << 18));
    core[PREFIX_ID / 4] = PREFIX_ID_VALUE;
    printf("%d %d\\n", NAME_load(core, 0x1800, 1 << 18), NAME_load(core, 0x1000, 1 << 17));
    core[PREFIX_STATUS / 4] = PREFIX_STATUS_BUSY;
    printf("%d\\n", NAME_load(core, 0x1000, 1 << 18));
    core[PREFIX_STATUS / 4] = 0;
    printf("%d\\n", NAME_load(core, 0x1000, 1 << 18));
    printf("%u %u\\n", core[PREFIX_BASE / 4], core[PREFIX_CONTROL / 4]);
    for (i = 0; i < 1 << 16; i++)
        printf("%u\\n", core[i]);
    return 0;
}
"""


def test_the_c_loader_writes_the_preset_at_the_pages_offsets(verilog, tmp_path):
    name = verilog.stem
    (tmp_path / "load.c").write_text(LOADER.replace("NAME", name).replace("PREFIX", name.upper()))
    flags = ["-x", "c", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-I", verilog.parent]
    subprocess.run(["c++", *flags, "load.c", "-o", "load"], check=True, cwd=tmp_path)
    printed = [*map(int, subprocess.check_output(tmp_path / "load").split())]
    assert printed[:7] == [-1, -3, -3, -2, 0, 0x1000, 1]
    with verilog.with_name(f"{name}_preset.csv").open() as file:
        writes = [(int(row["offset"], 0), int(row["value"], 0)) for row in csv.DictReader(file)]
    assert len(writes) > 40 and all(printed[7 + offset // 4] == value for offset, value in writes)

    listed = re.findall(r"^\| (0x\w+) \| `(\w+)`", verilog.with_suffix(".md").read_text(), re.M)
    defined = re.findall(
        rf"^#define {name.upper()}_(\w+) (0x\w+)u$", verilog.with_suffix(".h").read_text(), re.M
    )
    # The engine's entries are in lower case on the page. The header also has the parts of each.
    names = {(f"SCRIPTED_{entry.upper()}" if entry.islower() else entry, offset) for offset, entry in listed}
    parts = r"ID_VALUE|SCRIPTED_\w+_(MASK|ADDRESS|LENGTH)"
    assert names == {it for it in defined if not re.fullmatch(parts, it[0])}
    assert ("SCRIPTED_WIDTH", "0x000") in names


def test_the_manuals_integration_compiles(tmp_path, monkeypatch):
    text = (Path(__file__).parents[2] / "docs/guides/cores.md").read_text(encoding="utf-8")
    found = re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    blocks = dict(found)
    monkeypatch.chdir(tmp_path)
    assert main(blocks["sh"].split()[1:]) == 0
    exec("".join(block for language, block in found if language == "python"), {})
    top = (
        Path("core/earlyvision_surface.v")
        .read_text()
        .split("module earlyvision_surface(")[1]
        .split("endmodule")[0]
    )
    buses = re.findall(r"^  (?:input|output)( .*_axi_.*;)", top, re.MULTILINE)
    wires = ["[15:0] depth, filled;", "[7:0] red, green, blue;", *buses]
    Path("design.sv").write_text(
        f"module example;{''.join(f' wire {it}' for it in wires)}\n{blocks['verilog']}endmodule"
    )
    subprocess.run(
        ["iverilog", "-g2012", "-o", "design", "design.sv", "core/earlyvision_surface.v"], check=True
    )
    Path("start.c").write_text(blocks["c"])
    subprocess.run(["c++", "-Wall", "-Werror", "-Icore", "-c", "start.c"], check=True)


@pytest.mark.parametrize("effort", EFFORTS)
def test_a_surface_core_has_room_for_every_pyramid(effort):
    usual = SurfaceRecipe(effort)
    recipes = [usual, usual.largest(), replace(usual, density=0.004), replace(usual, masking_level=9)]
    presets = [each.preset((130, 140), 24) for each in recipes]
    assert earlyvision.Core(usual, width=140, height=130).shape == fit_shape(
        "surface", 24, 140, presets[::-1], streams=usual.streams
    )
    for preset in presets:
        extents = sorted([*preset.planes, *preset.results], key=lambda each: each.address)
        assert len(preset.planes) == len(presets[0].planes)
        assert all(each.address + each.length <= after.address for each, after in pairwise(extents))
        assert extents[-1].address + extents[-1].length <= preset.words


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("match", "invalid choice"),
        ("surface --stages 0", "at least 1"),
        ("surface --stages 65", "64 stages at most"),
        ("stereo --stages 3", "lanes"),
        ("stereo --stages 2 --disparities 33", "up to 32 disparities"),
        ("surface --size 640x480 --line-width 320", "lengthen them, to 640"),
        ("surface --size 8000x8000", "over the limit"),
        ("surface --size 640", "no size"),
        ("surface --base 0x800", "multiple of 4096"),
        ("surface --base 0xfffff000", "another base"),
        ("surface --noise nan", "over 0"),
        ("surface --nearest 0", "over 0"),
        ("surface --nearest 900 --farthest 800", "under the farthest"),
        ("surface --nearest 300 --kind height", "leave out --nearest"),
        ("surface --noise-at 2000", "add --nearest"),
        ("surface --nearest 300 --noise-at 0", "over 0"),
        ("flow --name ../up", "cannot be called"),
        ("flow --memory-bits 16", "invalid choice"),
        ("stereo --lines", "no other outputs"),
        ("flow --noise 3", "--noise is not for flow"),
        ("surface --like metres.npy", "whole depths"),
    ],
)
def test_what_cannot_be_exported_is_refused(capfd, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    np.save("metres.npy", np.linspace(1, 2, 400).reshape(20, 20))
    assert main(f"export {words} -o core -q".split()) == 2
    assert cause in capfd.readouterr().err
    assert not Path("core").exists()


def test_a_script_that_is_too_long_is_refused(refusal, tmp_path, monkeypatch):
    """No shipped plan comes near the limit, so this lowers it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("earlyvision_firmware.export.MAX_SCRIPT_WORDS", 4096)
    assert "more stages" in refusal("export flow --stages 1 -o core -q", 2)
