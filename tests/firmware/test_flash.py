"""`flash`, with a script that prints what openFPGALoader would, and a virtual board as the flashed one."""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from serial.tools.list_ports_common import ListPortInfo

from earlyvision.cli import flash as verb
from earlyvision.cli import main
from earlyvision.link import confirm
from earlyvision_firmware import flash
from earlyvision_firmware.boards import find_board
from earlyvision_hdl.spec.errors import DeviceError, InputError
from earlyvision_sim.virtual import serve

SCRIPT = """
import json, pathlib, sys, time
words = sys.argv[1:]
with open("calls", "a") as calls:
    print(json.dumps(words), file=calls)
mode = next((word for word in words if word in ("--scan-usb", "--detect")), "write")
text, status = json.loads(pathlib.Path("replies").read_text())[mode]
print(text)
time.sleep(60) if status is None else sys.exit(status)
"""

HEADER = (
    "found 9 USB device\nBus device vid:pid       probe type      manufacturer serial               product\n"
)
ULX3S = (
    "001 012    0x0403:0x6015 ft231X          FER-RADIONA-EMARD K00219               ULX3S FPGA 85K v3.0.8\n"
)
SECOND_ULX3S = (
    "\x1b[94m000 003    0x0403:0x6015 ft231X          FER-RADIONA-EMARD K00777  ULX3S FPGA\x1b[0m\n"
)
ICEBREAKER = "001 005    0x0403:0x6010 FTDI2232        1BitSquared  ib5Xy1               iCEBreaker V1.0e\n"
UNNUMBERED = "001 006    0x0403:0x6010 FTDI2232        FTDI         none                 Dual RS232-HS\n"
UNOPENED = "Error: can't open device with vid:vid = 0x0403:0x6015. Error code -3 Access denied\n"
DETECTED = "index 0:\n\tidcode 0x{:x}\n\tmanufacturer lattice\n\tfamily ECP5\n\tirlength 8"

BAR = "\r{}: [==================================================] 100.00%\n"
ECP5_START = "Open file: DONE\nParse file: DONE\nEnable configuration: DONE\nSRAM erase: DONE\n"
RAM_LOADED = f"{ECP5_START}{BAR.format('Loading')}Done\nDisable configuration: DONE"
WRITTEN = f"{BAR.format('Writing')}Done\nVerifying write (May take time)\n{BAR.format('Read flash ')}"
FLASH_LOADED = f"{ECP5_START}flash chip unknown: use basic protection detection\n{WRITTEN}Done\nRefresh: DONE"
ICE40_START = "Can't read iSerialNumber field from FTDI: considered as empty string\nParse file DONE\n"
ICE40_LOADED = f"{ICE40_START}{WRITTEN}Done\n\x1b[94mWait for CDONE \x1b[0m\x1b[32mDONE\x1b[0m"
MISMATCH = (
    "mismatch between target's idcode and bitstream idcode\n"
    "\tbitstream has 0x41111043 hardware requires 0x21111043\nError: Failed to program FPGA: std::exception"
)
ICE = "icebreaker surface --persistent"


class Bench:
    """What the loader will print, the system's serial ports, and what was built."""

    def __init__(self, capfd):
        self.replies = {
            "--scan-usb": [HEADER + ULX3S + ICEBREAKER, 0],
            "--detect": [DETECTED.format(0x1113043), 0],
            "write": [ICE40_LOADED, 0],
        }
        self.ports, self.built, self._capfd = [], [], capfd

    def add_port(self, path, product, serial_number, location=None):
        port = ListPortInfo(path, skip_link_detection=True)
        port.vid, port.pid, port.serial_number, port.location = 0x0403, product, serial_number, location
        self.ports.append(port)

    def target(self, board, **choices):
        Path("replies").write_text(json.dumps(self.replies))
        return flash.find_target(find_board(board), **choices)

    def run(self, words, code=0):
        """What the command prints, which is one line."""
        Path("replies").write_text(json.dumps(self.replies))
        assert main(["flash", *words.split(), "-q"]) == code
        out, err = self._capfd.readouterr()
        assert (out + err).count("\n") == 1 and not (out if code else err)
        return out + err

    @property
    def writes(self):
        calls = map(json.loads, Path("calls").read_text().splitlines()) if Path("calls").exists() else []
        return [" ".join(words[:-1]) for words in calls if words[-1] == str(Path("my image.bit").absolute())]


@pytest.fixture
def bench(tmp_path, monkeypatch, capfd):
    bench = Bench(capfd)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    Path("openFPGALoader").write_text(f"#!{sys.executable} -S\n{SCRIPT}")
    Path("openFPGALoader").chmod(0o755)
    Path("my image.bit").touch()
    built = SimpleNamespace(bitstream=Path("my image.bit"))
    monkeypatch.setattr(verb, "build_image", lambda image, _: bench.built.append(image) or built)
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: bench.ports)
    monkeypatch.setattr(confirm, "RETURN_SECONDS", 0.3)
    return bench


@pytest.fixture(scope="module")
def board():
    with serve("icebreaker", "surface") as path:
        yield path


def test_loaded_is_said_once_the_second_port_answers(bench, board):
    bench.add_port(board, 0x6010, "ib5Xy1", "1-2:1.1")
    bench.add_port("first", 0x6010, "ib5Xy1", "1-2:1.0")
    assert bench.run(ICE).startswith(f"Loaded my image.bit; the board answers on {board}.")
    assert bench.writes == ["--board ice40_generic --cable-index 0 --write-flash --verify"]


def test_a_port_that_comes_back_late_is_awaited(bench, board, monkeypatch):
    bench.add_port(board, 0x6010, None)
    monkeypatch.setattr("serial.tools.list_ports.comports", iter([[], [], bench.ports]).__next__)
    monkeypatch.setattr(confirm, "RETURN_SECONDS", 30)
    assert "Loaded" in bench.run(ICE)


def test_a_board_that_keeps_another_image_is_not_loaded(bench, board):
    said = bench.run(f"{ICE} --line-width 128 --device {board}", 3)
    assert "(1 stages of 160 at 24 MHz), not surface for icebreaker (1 stages of 128" in said


def test_a_silent_board_is_not_loaded(bench):
    ends = os.openpty()
    assert "does not answer" in bench.run(f"{ICE} --device {os.ttyname(ends[1])}", 3)
    for end in ends:
        os.close(end)


def test_a_board_without_a_port_is_only_written(bench):
    assert "--device" in bench.run(ICE, 3)
    assert bench.run(f"{ICE} --no-check").startswith("Wrote")


@pytest.mark.parametrize(
    ("text", "status", "cause"),
    [
        (f"{ICE40_START}{WRITTEN}Done\nWait for CDONE FAIL", 0, "did not start from its flash"),
        (f"{ICE40_START}{WRITTEN}Fail\nVerification failed at 4\nWait for CDONE DONE", 0, "failed at 4"),
        (f"{ICE40_START}write en: Error\nWait for CDONE DONE", 0, "write en"),
        (f"{ICE40_START}Error: block protection is set\nWait for CDONE DONE", 0, "write-protected"),
        (f"{ICE40_START}flash overflow\nWait for CDONE DONE", 0, "overflow"),
        ("Parse file FAIL", 0, "Parse file"),
        (ICE40_START, 0, "after 'Parse file DONE'"),
        ("", 0, "status 0"),
        (ICE40_LOADED, 1, "status 1"),
        ("unable to open ftdi device: -4 (usb_open() failed)\nError: Failed to claim cable", 1, "udev"),
        ("unable to open ftdi device: -5 (unable to claim usb device)", 1, "close the program"),
        (ICE40_START, None, "has not finished"),
    ],
)
def test_a_failed_write_is_named_though_the_old_image_would_answer(
    bench, board, monkeypatch, text, status, cause
):
    monkeypatch.setattr(flash, "FLASH_SECONDS", 1 if status is None else 60)
    bench.replies["write"] = [text, status]
    assert cause in bench.run(f"{ICE} --device {board}", 3)


@pytest.mark.parametrize(
    ("words", "text", "options"),
    [
        ("", RAM_LOADED, "--write-sram"),
        ("--persistent --bootloader keep", FLASH_LOADED, f"--write-flash --verify --offset {0x200000}"),
        ("--persistent --bootloader overwrite", FLASH_LOADED, "--write-flash --verify --unprotect-flash"),
    ],
)
def test_the_flash_and_its_bootloader_are_written_only_on_request(bench, words, text, options):
    bench.replies["write"] = [text, 0]
    bench.run(f"ulx3s-85f surface --no-check {words}")
    assert bench.writes == [f"--board ulx3s --cable-index 0 {options}"]


@pytest.mark.parametrize(
    ("words", "replies", "code", "cause"),
    [
        ("icebreaker surface", {}, 2, "only from its flash"),
        ("ulx3s-85f surface --persistent", {}, 2, "--bootloader keep"),
        ("ulx3s-85f surface --bootloader keep", {}, 2, "is for --persistent"),
        ("ulx3s-85f surface", {"--scan-usb": [HEADER + ICEBREAKER, 0]}, 3, "no ulx3s-85f is plugged in"),
        ("ulx3s-85f surface", {"--scan-usb": [HEADER + UNOPENED, 0]}, 3, "udev"),
        ("ulx3s-85f surface", {"--scan-usb": [HEADER + ULX3S + SECOND_ULX3S, 0]}, 2, "0:3 (FER-RADIONA"),
        ("ulx3s-85f surface", {"--scan-usb": [HEADER + ULX3S + UNOPENED, 0]}, 2, "--adapter"),
        ("ulx3s-85f surface --adapter K00", {}, 3, "no adapter K00; choose from 1:12"),
        ("ulx3s-85f surface", {"--scan-usb": ["Error parsing options: scan-usb", 1]}, 5, "0.10 or later"),
        ("ulx3s-45f surface", {}, 3, "wrong size, an LFE5U-85F and not the ulx3s-45f's LFE5U-45F"),
        ("ulx3s-85f surface", {"--detect": [DETECTED.format(0x1111043), 0]}, 3, "ulx3s-12f or ulx3s-25f"),
        ("ulx3s-25f surface", {"--detect": [DETECTED.format(0x21111043), 0]}, 3, "the board ulx3s-12f\n"),
        ("ulx3s-85f surface", {"--detect": [DETECTED.format(0x362D093), 0]}, 3, "IDCODE 0x0362d093"),
        ("ulx3s-85f surface", {"--detect": ["", 0]}, 3, "no FPGA answers"),
        ("ulx3s-85f surface", {"--detect": ["JTAG init failed with: TDO is stuck at 0", 1]}, 3, "stuck"),
    ],
)
def test_what_cannot_work_is_refused_before_a_build(bench, words, replies, code, cause):
    bench.replies |= replies
    assert cause in bench.run(words, code)
    assert not bench.built and not bench.writes


def test_a_12f_is_told_from_a_25f_by_the_write(bench):
    bench.replies |= {"--detect": [DETECTED.format(0x1111043), 0], "write": [MISMATCH, 1]}
    assert "wrong size, an LFE5U-12F and not the ulx3s-25f's" in bench.run("ulx3s-25f surface", 3)


@pytest.mark.parametrize(("name", "index"), [("K00219", 0), ("001:012", 0), ("K00777", 1), ("0:3", 1)])
@pytest.mark.parametrize(
    "scan",
    [
        HEADER + ICEBREAKER + ULX3S + SECOND_ULX3S + UNOPENED,
        UNOPENED + HEADER + ICEBREAKER + ULX3S + SECOND_ULX3S,
    ],
    ids=["in the bus's order", "with the errors first"],
)
def test_the_adapter_that_is_named_is_written(bench, scan, name, index):
    bench.replies |= {"--scan-usb": [scan, 0], "write": [RAM_LOADED, 0]}
    bench.run(f"ulx3s-85f surface --no-check --adapter {name}")
    assert bench.writes == [f"--board ulx3s --cable-index {index} --write-sram"]


@pytest.mark.parametrize(
    "channels",
    [
        [("ttyUSB7", "ib5Xy1", "1-2:1.0"), ("ttyUSB1", "ib5Xy1", "1-2:1.1")],
        [("cu.usbserial-ib5Xy10", "ib5Xy1", "20-1"), ("cu.usbserial-ib5Xy11", "ib5Xy1", "20-1")],
        [("COM10", "ib5Xy1A", None), ("COM9", "ib5Xy1B", None)],
    ],
    ids=["Linux", "macOS", "Windows"],
)
def test_only_the_chosen_adapters_second_port_is_taken(bench, channels):
    bench.replies["--scan-usb"] = [HEADER + ICEBREAKER + UNNUMBERED, 0]
    for name, *details in [*channels, ("zz", None, "9-9:1.1")]:
        bench.add_port(name, 0x6010, *details)
    assert confirm.find_port(bench.target("icebreaker", adapter="ib5Xy1", persistent=True)) == channels[1][0]
    with pytest.raises(DeviceError, match="--device"):
        confirm.find_port(bench.target("icebreaker", adapter="1:6", persistent=True))


def test_an_absent_bitstream_is_named(bench):
    with pytest.raises(InputError, match="no bitstream"):
        flash.flash(bench.target("ulx3s-85f"), Path("absent.bit"))


ARTY = f"{Path(__file__).parents[2] / 'examples' / 'arty_a7.py'}:ArtyA7 surface --no-check"
XILINX_SENT = f"Open file DONE\nParse file DONE\nload program\n{BAR.format('Load SRAM')}Done\n"
XILINX_STATUS = "Shift IR 35\nir: 1 isc_done {0} isc_ena 0 init 1 done {0}"


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        (XILINX_SENT, 0, "Wrote"),
        (XILINX_SENT + XILINX_STATUS.format(1), 0, "Wrote"),
        (XILINX_SENT + XILINX_STATUS.format(0), 3, "the FPGA did not start"),
        ("Open file DONE\nParse file DONE", 3, "after 'Parse file DONE'"),
    ],
)
def test_a_plug_in_board_of_another_make_is_loaded(bench, text, code, said):
    bench.replies["write"] = [text, 0]
    assert said in bench.run(ARTY, code)
    assert bench.writes == ["--board arty_a7_35t --cable-index 0 --write-sram"]
