"""Whatever happens to the cache, a build gives the right files or a one-line error."""

import errno
import gzip
import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from earlyvision.cli import main
from earlyvision_firmware import build, cache
from earlyvision_firmware.flows import nextpnr
from earlyvision_firmware.images import find_image
from earlyvision_firmware.toolchain import Tool
from earlyvision_hdl.spec.errors import InputError

FILES = {"program": b"\x7fELF and so on", "logs/routing.log": b"routed"}


def flip_a_bit(path):
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "flipped": flip_a_bit,
    "deleted": lambda path: path.unlink(),
    "a folder": lambda path: (path.unlink(), path.mkdir()),
    "a broken link": lambda path: (path.unlink(), path.symlink_to("absent")),
}


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache_path", lambda *_: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def fetch():
    def make(folder):
        fetch.builds += 1
        (folder / "logs").mkdir()
        for name, content in FILES.items():
            (folder / name).write_bytes(content)
        (folder / "program").chmod(0o755)

    def fetch():
        entry = cache.cached("design", [], make)
        assert {name: (entry / name).read_bytes() for name in FILES} == FILES
        assert (entry / "program").stat().st_mode & 0o100
        return entry

    fetch.builds = 0
    return fetch


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", [*FILES, "manifest"])
def test_a_damaged_file_is_rebuilt_once(fetch, name, damage):
    entry = fetch()
    DAMAGE[damage](entry / name if name in FILES else entry.with_suffix(".manifest"))
    assert fetch() == fetch() == entry
    assert fetch.builds == 2


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        lambda entry: (shutil.rmtree(entry), entry.touch()),
        lambda entry: (entry / "program").chmod(0o644),
        lambda entry: shutil.rmtree(entry.parent),
    ],
    ids=["deleted", "a file", "not executable", "no cache"],
)
def test_a_damaged_entry_is_rebuilt(fetch, damage):
    damage(fetch())
    fetch()
    assert fetch.builds == 2


@pytest.fixture
def no_tools(monkeypatch):
    """An image, the files that its build caches, and a list that grows with each build."""
    routed = json.dumps({"fmax": {"clk": {"achieved": 50, "constraint": 24}}, "utilization": {}})
    products = {"top.bin": b"bits", "top.rpt": b"log", "top.tim": b"log", "routing.json": routed.encode()}
    products |= dict.fromkeys(["top.gz", "routed.gz"], gzip.compress(b"{}"))
    builds = []

    def in_place_of_the_tools(work):
        builds.append(work)
        for name, content in products.items():
            (work / name).write_bytes(content)

    image = find_image("icebreaker", "surface")
    plan = nextpnr._plan(image, 1)
    monkeypatch.setattr(nextpnr, "_plan", lambda *_: plan)
    monkeypatch.setattr(nextpnr, "audit", lambda *_: [])
    monkeypatch.setattr(
        nextpnr, "cached", lambda name, key, _: cache.cached(name, key, in_place_of_the_tools)
    )
    return image, products, builds


def test_a_full_disk_leaves_no_part_of_a_bitstream(no_tools, tmp_path, monkeypatch):
    def write_bytes(path, content, write=Path.write_bytes):
        if "surface.bin" not in path.name:
            return write(path, content)
        write(path, content[:2])
        raise OSError(errno.ENOSPC, "No space left on device")

    image, *_ = no_tools
    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    with pytest.raises(InputError, match="is full"):
        build.build(image, tmp_path / "out")
    assert not list((tmp_path / "out").glob("*.bin*"))


def test_each_file_of_a_cached_bitstream_is_checked(no_tools, root, tmp_path):
    image, products, builds = no_tools
    build.build(image, tmp_path)
    for name in products:
        for damage in (flip_a_bit, DAMAGE["deleted"]):
            damage(next(root.glob(f"*/{name}")))
            assert build.build(image, tmp_path).bitstream.read_text() == "bits"
    assert len(builds) == 1 + 2 * len(products)


def test_a_sound_entry_needs_no_writing_and_ignores_hidden_files(fetch, monkeypatch):
    (fetch() / ".DS_Store").touch()
    monkeypatch.setattr(cache, "FileLock", lambda _: pytest.fail("the cache was written to"))
    fetch()
    assert fetch.builds == 1


def test_a_folder_that_cannot_be_made_is_named(fetch, root):
    root.touch()
    with pytest.raises(InputError, match=f"{root}: File exists; make that a writable folder"):
        fetch()
    assert not fetch.builds


def test_an_export_names_the_cache_that_yosys_cannot_make(tmp_path, monkeypatch, capfd):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert main(["export", "surface", "-q", "-o", str(tmp_path / "core")]) == 2
    assert f"cannot make its cache folder {tmp_path / 'file'}" in capfd.readouterr().err


def leave_free(monkeypatch, free):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))


def test_a_full_disk_is_refused_before_the_build(fetch, monkeypatch):
    leave_free(monkeypatch, 2_000_000)
    with pytest.raises(InputError, match="is full"):
        fetch()
    assert not fetch.builds


def test_a_disk_that_fills_leaves_no_entry(root):
    def make(folder):
        (folder / "half").touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(InputError, match="No space left on device"):
        cache.cached("design", [], make)
    assert {path.suffix for path in root.iterdir()} <= {".lock"}


@pytest.mark.parametrize(
    ("program", "free"),
    [("pass", 0), ("print('Error 1'); exit('as: No space left on device')", 10**9)],
    ids=["silently", "after deleting its output"],
)
def test_a_tool_that_fills_the_disk_is_noticed(tmp_path, monkeypatch, program, free):
    leave_free(monkeypatch, free)
    with pytest.raises(InputError, match="is full"):
        Tool("packer", (sys.executable, "-c", program), "1").run([], tmp_path)
