"""The testbench that comes with a core: that it passes a good one, and fails a bad one."""

import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from earlyvision import Core, FlowRecipe, StereoRecipe, SurfaceRecipe
from earlyvision.testbenches import run_frames
from earlyvision_hdl.spec.errors import BuildError

TINY = Core(SurfaceRecipe(guided=False).miniature(), name="tiny", width=3, height=2, stages=2, base=0)
"""Its built-in preset is its testbench's, so the load can be left out."""


def run(script, *words, **variables):
    command = ["sh", script, *words]
    return subprocess.run(command, cwd="/", env=os.environ | variables, stdout=subprocess.PIPE, text=True)


def replace_in(file, pattern, new):
    text, count = re.subn(pattern, new, file.read_text(), count=1, flags=re.MULTILINE)
    assert count
    file.write_text(text)


@pytest.fixture(scope="module")
def tiny_export(tmp_path_factory):
    TINY.export(folder := tmp_path_factory.mktemp("tiny"))
    return folder


@pytest.fixture
def tiny(tiny_export, tmp_path):
    folder = shutil.copytree(tiny_export, tmp_path / "tiny")
    (folder / "tiny_tb_control.hex").write_text("")
    return folder


def test_flow_passes_on_icarus_from_any_directory(exported):
    done = run(exported("flow").with_name("earlyvision_flow_test.sh"), "icarus")
    assert done.returncode == 0 and done.stdout.startswith("PASS")


def test_stereo_passes_through_fusesoc(exported, fusesoc):
    done = fusesoc(exported("stereo").parent, "sim", "earlyvision:cores:stereo")
    assert done.returncode == 0 and "PASS" in done.stdout


def test_a_surface_with_every_option_passes_on_verilator_and_is_timed(tmp_path, fusesoc, monkeypatch):
    recipe = SurfaceRecipe(nearest=300, farthest=8191, confidence=True, lines=True)
    core = Core(recipe, name="all", width=40, height=30, stages=2, memory_bits=128)
    core.export(tmp_path / "core", multipliers="ecp5")
    monkeypatch.setenv("TB_JOBS", "1")
    script, build = tmp_path / "core/all_test.sh", str(tmp_path / "core/build")
    done = run(script, "verilator", TB_BUILD=build)
    assert done.returncode == 0 and done.stdout.startswith("PASS")
    assert "%Warning" not in (tmp_path / "core/build/all_tb.log").read_text()
    assert fusesoc(tmp_path / "core", "lint", "earlyvision:surface:all").returncode == 0

    near, far = run_frames(core, tmp_path / "core", recipe.example((30, 40)) * 2, latencies=[1, 100])
    assert len(near.began) == len(near.ended) == 2
    assert 30 * 40 < near.ended[0] < near.began[0] < far.began[0]

    replace_in(tmp_path / "core/all_tb_lines.hex", r"^2(..)$", r"0\1")
    done = run(script, "verilator", TB_BUILD=build)
    assert done.returncode == 1 and "FAIL: lines, frame 0, row 0, column 7" in done.stdout


@pytest.mark.parametrize(
    ("file", "pattern", "new", "message"),
    [
        ("tiny_tb_surface.hex", r"(^2....\n.....\n).....", r"\g<1>0abcd", "row 1, column 1: expected 0xabcd"),
        ("tiny_tb_surface.hex", r".*\n\Z", "", "goes on after its last expected pixel"),
        ("tiny_tb_depth.hex", r"^2", "0", "the error pin is 1"),
        ("tiny_tb_control.hex", r"\A", "0 00000 00000001\n", "refused the write"),
        ("tiny.v", r"(assign m_axis_surface_tuser =).*;", r"\1 0;", "row 0, column 0"),
        ("tiny.v", r"(assign m_axis_surface_tdata =).*;", r"\1 16'hx;", "got 0xxxxx"),
    ],
)
def test_a_wrong_vector_or_core_fails(tiny, file, pattern, new, message):
    replace_in(tiny / file, pattern, new)
    done = run(tiny / "tiny_test.sh", "icarus")
    assert done.returncode == 1 and message in done.stdout and "PASS" not in done.stdout


def test_it_fails_when_its_time_runs_out_or_a_file_is_missing(tiny):
    done = run(tiny / "tiny_test.sh", "icarus", "+timeout=50")
    assert done.returncode == 1 and "timed out on clock 50" in done.stdout
    expected = tiny / "tiny_tb_surface.hex"
    for spoil in (lambda: expected.write_text(""), expected.unlink):
        spoil()
        done = run(tiny / "tiny_test.sh", "icarus")
        assert done.returncode == 1 and "is empty, or is not in the working directory" in done.stdout


def test_run_frames_raises_if_the_core_differs_from_the_model(tiny):
    with pytest.raises(BuildError, match="FAIL: surface, frame 0"):
        other = Core(
            SurfaceRecipe("quick", guided=False, nearest=900), name="tiny", width=3, height=2, base=0
        )
        run_frames(other, tiny, [[np.full((2, 3), 500, np.uint16)]], simulator="icarus")


@pytest.mark.parametrize("stages", [1, 2])
def test_a_core_that_fills_voids_follows_the_model_through_an_empty_frame(stages, tmp_path):
    recipe = SurfaceRecipe("quick", guided=False, fill_voids=True, confidence=True)
    core = Core(recipe, width=3, height=2, stages=stages, base=0)
    core.export(tmp_path)
    lone = np.array([[0, 0, 0], [0, 0, 900]], np.uint16)
    [run] = run_frames(core, tmp_path, [[0 * lone], [lone]], simulator="icarus")
    assert len(run.began) == 2


@pytest.mark.slow
def test_it_waits_while_stereo_works_on_a_wide_frames_last_lines(tmp_path):
    recipe = StereoRecipe(disparities=32)
    core = Core(recipe, width=1920, height=8, stages=2, base=0)
    core.export(tmp_path)
    [run] = run_frames(core, tmp_path, recipe.example((8, 1920)))
    assert len(run.began) == 1


MEMORY_BENCH = """
module tiny_tb;
    reg clk = 0;
    integer now = 0;
    always #5 clk = !clk;
    always @(posedge clk) now <= now + 1;
    wire bvalid, rvalid;
    wire [63:0] rdata;
    tiny_tb__memory #(.BITS(64)) memory (
        .aclk(clk), .aresetn(1'b1), .latency(10), .bready(1'b1), .rready(1'b1),
        .awid(1'b0), .awaddr(8), .awlen(8'd0), .awsize(3'd3), .awburst(2'd1), .awvalid(now == 2 || now == 3),
        .wdata({2{now}}), .wstrb(now == 5 ? 8'hff : 8'hf0), .wlast(1'b1), .wvalid(now == 5 || now == 6),
        .arid(1'b0), .araddr(8), .arlen(8'd0), .arsize(3'd3), .arburst(2'd1), .arvalid(now >= 5 && now <= 7),
        .bvalid(bvalid), .rvalid(rvalid), .rdata(rdata)
    );
    always @(posedge clk) begin
        if (bvalid) $display("%0d written", now);
        if (rvalid) $display("%0d %0h", now, rdata);
        if (now == 30) $finish;
    end
    task fail; $finish; endtask
endmodule
"""


def test_the_memory_is_pipelined_and_changes_only_with_a_response(tiny):
    [memory] = re.findall(r"(?ms)^module tiny_tb__memory.*?^endmodule", (tiny / "tiny_tb.v").read_text())
    (tiny / "memory.v").write_text(MEMORY_BENCH + memory)
    subprocess.run(["iverilog", "-o", "memory", "memory.v"], cwd=tiny, check=True)
    printed = subprocess.check_output(["vvp", "memory"], cwd=tiny, text=True).splitlines()
    assert printed[:5] == ["15 written", f"15 {'x' * 16}", "16 written", "16 500000005", "17 600000005"]


@pytest.mark.parametrize(
    "recipe",
    [SurfaceRecipe(nearest=300, farthest=8191), FlowRecipe(), StereoRecipe(min_disparity=100)],
    ids=lambda recipe: recipe.engine,
)
def test_the_scenes_have_varied_results_and_come_in_any_size(recipe):
    small = recipe.miniature()

    def result(frame):
        pictures = [picture for moment in small.example(frame) for picture in moment]
        return small.expected(*pictures)[small.streams.outputs[0].name]

    assert all(result(frame).shape == frame for frame in [(1, 1), (1, 2), (5, 1)])
    usual = result(recipe.example_frame)
    assert np.unique(usual).size > 20
    assert recipe.engine != "surface" or not usual.all(), "it must have a void"


@pytest.mark.parametrize(
    "recipe", [SurfaceRecipe(), FlowRecipe(), StereoRecipe(disparities=8)], ids=lambda recipe: recipe.engine
)
def test_no_result_depends_on_the_zeros_that_synthesis_leaves_out(recipe, tmp_path):
    Core(recipe, name="wide", width=8, height=6, line_width=600, stages=2).export(tmp_path)
    verilog = tmp_path / "wide.v"
    assert not re.search(r"(?<!script)\[599\] = ", verilog.read_text())
    noisy, count = re.subn(r"\[word\] = 0;", "[word] = {4{$random}};", verilog.read_text())
    assert count > 5
    verilog.write_text(noisy)
    done = run(tmp_path / "wide_test.sh", "icarus")
    assert done.returncode == 0 and done.stdout.startswith("PASS")
