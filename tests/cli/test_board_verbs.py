"""`selftest`, `bench`, `build` and `flash`, as a user types them."""

import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import earlyvision
from earlyvision.cli import main
from earlyvision.diagnostics import benchmark
from earlyvision.link import transfers
from earlyvision.networks.surface import bench
from earlyvision_firmware import build
from earlyvision_hdl.spec.surface.job import SurfaceJob
from earlyvision_sim import scenes

SMALL = "--board icebreaker --engine surface -q"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def selftest(capfd, code, words=SMALL):
    assert main(f"selftest --json {words}".split()) == code
    out, err = capfd.readouterr()
    return json.loads(out)["checks"], err


def failures(checks):
    return [(check["part"], check["name"]) for check in checks if not check["passed"]]


def test_a_sound_board_passes_every_part(capfd):
    checks, _ = selftest(capfd, 0)
    assert not failures(checks)
    assert {check["part"] for check in checks} == {"link", "memory", "surface"}


def test_an_absent_port_fails_the_link(capfd):
    checks, err = selftest(capfd, 3, "--device absent")
    assert failures(checks) == [("link", "identity")]
    assert "the link failed" in err and "does not exist" in err


def test_a_stuck_data_line_fails_the_memory(capfd, monkeypatch):
    writes = transfers.plain_writes
    monkeypatch.setattr(transfers, "plain_writes", lambda at, words: writes(at, words | 0x0400))
    checks, err = selftest(capfd, 3)
    assert failures(checks)[0] == ("memory", "data lines")
    assert checks[-1]["part"] == "memory"
    assert "in bits 0x0400" in err and "--safe" in err


def test_a_stuck_address_line_fails_the_memory(capfd, monkeypatch):
    writes = transfers.plain_writes
    monkeypatch.setattr(transfers, "plain_writes", lambda at, words: writes(at & ~0x800, words))
    checks, _ = selftest(capfd, 3)
    assert failures(checks)[0] == ("memory", "address lines")


def test_a_wrong_result_fails_the_engine(capfd, monkeypatch):
    compile_job = SurfaceJob.compile
    monkeypatch.setattr(
        SurfaceJob,
        "compile",
        lambda job, limits: compile_job(replace(job, samples=job.samples ^ 256), limits),
    )
    checks, err = selftest(capfd, 3)
    assert {part for part, _ in failures(checks)} == {"surface"}
    assert "the surface failed" in err


@pytest.mark.parametrize("verb", ["selftest", "bench"])
def test_the_model_is_no_board(capfd, verb):
    assert main([verb, "--device", "model"]) == 2
    assert "virtual" in capfd.readouterr().err


@pytest.fixture
def small_bench(monkeypatch):
    monkeypatch.setattr(bench, "_WINDOW", np.s_[200:248, 300:364])
    monkeypatch.setattr(benchmark, "_PEER_SECONDS", 0.01)


def test_bench_keeps_engine_and_link_time_apart(capfd, small_bench):
    assert main(f"bench --json {SMALL}".split()) == 0
    sparse, _ = json.loads(capfd.readouterr().out)["results"]
    quick, full, *peers = sparse["timings"]
    assert quick["seconds"] == quick["cycles"] / sparse["clock_hz"] < full["seconds"]
    [serial] = quick["links"].values()
    assert serial["board_seconds"] > quick["seconds"] + 2 * 2 * 48 * 64 * 10 / 3e6
    assert serial["host_seconds"] > 0
    assert len(peers) == 2 and all(not peer["links"] and peer["error"] > 0 for peer in peers)

    whole = scenes.motorcycle()
    scene = scenes.Scene(whole.truth[bench._WINDOW], whole.guide[bench._WINDOW])
    samples = scene.measure(share=0.05, noise=0.25).astype(np.float32)
    assert full["error"] == pytest.approx(scene.error(earlyvision.surface(samples, scene.guide).depth))


def test_bench_times_both_links(capfd, small_bench, monkeypatch):
    sparse, _ = bench.benchmarks()
    monkeypatch.setattr(bench, "benchmarks", lambda: [replace(sparse, ours={"quick": sparse.ours["quick"]})])
    assert main(["bench", "--json", "--board=ulx3s-12f"]) == 0
    quick = json.loads(capfd.readouterr().out)["results"][0]["timings"][0]
    serial, ethernet = (quick["links"][link]["board_seconds"] for link in ("serial", "ethernet"))
    assert quick["seconds"] < ethernet < quick["seconds"] + (serial - quick["seconds"]) / 4


def test_selftest_reports_the_links_rate_and_errors(capfd):
    assert main(["selftest", "--json", "--board=ulx3s-12f", "--link=ethernet"]) == 0
    [rate] = [
        check["figures"] for check in json.loads(capfd.readouterr().out)["checks"] if check["name"] == "rate"
    ]
    assert (rate["link"], rate["frames_damaged"], rate["datagrams_refused"]) == ("ethernet", 0, 0)
    assert 9e6 < rate["bytes_per_second"] < 12.5e6


def test_bench_without_opencv_names_the_extra(capfd, small_bench, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert main(f"bench {SMALL}".split()) == 0
    out, err = capfd.readouterr()
    assert "earlyvision quick" in out and "no physical board" in out
    assert "earlyvision[bench]" in err


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("build ulx3s surface", 2, "choose from ulx3s-85f"),
        ("build ulx3s-85f surface --clock 101", 2, "101 MHz"),
        ("build ulx3s-85f surface --clock 90", 2, "25, 37.5, 50, 62.5, 75, 87.5, 100, 112.5, 125 MHz"),
        ("flash ulx3s-85f surface --clock 87.5", 5, "openFPGALoader"),
        ("flash icebreaker surface", 2, "--persistent"),
        ("flash ulx3s-85f surface", 5, "openFPGALoader"),
    ],
)
def test_what_cannot_work_is_refused_before_a_build(capfd, tmp_path, monkeypatch, words, code, cause):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(words.split()) == code
    assert cause in capfd.readouterr().err
    assert not list(tmp_path.iterdir())


def test_flash_loads_what_build_leaves(tmp_path, monkeypatch):
    built = []

    def record(image, folder, progress, seed):
        built.append((image.clock_hz, image.vendor_cells, image.limits.line_width, seed))
        (folder / "image.bit").touch()
        return build.BuildReport(image.board.name, image.engine, 1, 1, 1, 1, {}, folder / "image.bit")

    monkeypatch.setattr(build, "build", record)
    monkeypatch.setenv("PATH", str(tmp_path))
    said = ["001 004 0x0403:0x6015 ft231X", "idcode 0x1112043", "Disable configuration: DONE"]
    Path("openFPGALoader").write_text(
        f'#!/bin/sh\necho "$@" > arguments\nprintf "%s\\n" {shlex.join(said)}\n'
    )
    Path("openFPGALoader").chmod(0o755)
    assert (
        main(["flash", "ulx3s-45f", "surface", "--safe", "--line-width=1920", "--seed=4", "--no-check"]) == 0
    )
    assert built == [(50_000_000, False, 1920, 4)]
    folder = tmp_path / "build" / "ulx3s-45f-surface-safe"
    assert Path("arguments").read_text().endswith(f" --write-sram {folder / 'image.bit'}\n")
