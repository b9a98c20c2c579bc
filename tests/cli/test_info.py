"""`earlyvision info`."""

import json

from serial.tools.list_ports_common import ListPortInfo

from earlyvision.cli import main


def command(line):
    return main(line.split())


def test_info_names_tools_and_boards(capfd):
    assert command("info") == 0
    out = capfd.readouterr().out
    assert all(word in out for word in ("verilator", "ulx3s-85f", "icebreaker"))
    assert command("info --device virtual --board icebreaker --json") == 0
    assert json.loads(capfd.readouterr().out)["identity"]["board"] == "icebreaker"


def test_info_names_the_link_or_why_it_is_serial(capfd):
    assert command("info --device virtual --board ulx3s-12f --link ethernet --json") == 0
    link = json.loads(capfd.readouterr().out)["link"]
    assert (link["link"], link["bits_per_second"], link["frames_damaged"]) == ("ethernet", 10**8, 0)
    assert link["address"].startswith("fe80::")
    assert command("info --device virtual --board ulx3s-12f") == 0
    assert "serial at 3,000,000 baud, because a virtual board" in capfd.readouterr().out
    assert command("info --device virtual --board icebreaker --link ethernet") == 3
    assert "has no Ethernet" in capfd.readouterr().err


def test_info_lists_likely_boards_and_opens_no_port(capfd, monkeypatch):
    ports = [ListPortInfo(name, skip_link_detection=True) for name in ("./ulx3s", "./modem", "./built-in")]
    (ports[0].vid, ports[0].pid), (ports[1].vid, ports[1].pid) = (0x0403, 0x6015), (0x1234, 0x6015)
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: ports)
    monkeypatch.setattr("serial.Serial", None)
    assert command("info") == 0
    assert "may be ulx3s (USB 0403:6015" in capfd.readouterr().out
    assert command("info --json") == 0
    assert [port["port"] for port in json.loads(capfd.readouterr().out)["ports"]] == ["./ulx3s"]
