"""The audit of an ECP5's data pad, PLL and RAM, on netlists that are cut down from a routed image."""

import pytest

from earlyvision_firmware.audit import audit

NAMES = ("clock", "move", "load", "pin", "sent", "floating", "received", "delayed", "sample", "stranger")
NETS = {name: bit for bit, name in enumerate((*NAMES, "$PACKER_GND_NET", "$PACKER_VCC_NET"), 2)}
GROUND, SUPPLY = "$PACKER_GND_NET", "$PACKER_VCC_NET"


def cell(kind, parameters=(), attributes=(), **pins):
    connections = {pin: [NETS.get(net, net)] for pin, net in pins.items()}
    return {
        "type": kind,
        "parameters": dict(parameters),
        "attributes": dict(attributes),
        "connections": connections,
    }


def asked_cells():
    return {
        "pad": cell("TRELLIS_IO", B="pin", I="sent", T="floating", O="received"),
        "out": cell("ODDRX1F", SCLK="clock", RST="0", Q="sent"),
        "turn": cell("TRELLIS_FF", {}, {"ioff_dir": "output"}, CLK="clock", CE="1", LSR="0", Q="floating"),
        "delay": cell("DELAYF", A="received", Z="delayed", LOADN="load", MOVE="move", DIRECTION="0"),
        "in": cell("IDDRX1F", SCLK="clock", RST="0", D="delayed", Q0="sample"),
        "pll": cell("EHXPLLL", CLKFB="clock", RST="0"),
        "ram": cell("DP16KD", CLKA="clock", CSA0="0"),
    }


def routed_cells():
    multiplexers = {"CLKIMUX": "CLK", "CLKOMUX": "CLK", "LSRIMUX": "LSRMUX", "LSROMUX": "LSRMUX"}
    multiplexers |= {"LSRMUX": "LSR", "CEMUX": "CE", "CEOMUX": "CEMUX"}
    delay = {"LOADN": "load", "MOVE": "move", "DIRECTION": GROUND}
    return {
        "pad$IOL": cell("IOLOGIC", multiplexers, CLK="clock", CE=SUPPLY, LSR=GROUND, **delay),
        "pll": cell("EHXPLLL", CLKFB="clock", RST=GROUND),
        "ram": cell("DP16KD", {"CSA0MUX": "INV"}, CLKA="clock"),
    }


def findings(asked, routed):
    names = {name: {"bits": [bit]} for name, bit in NETS.items()}
    designs = ({"modules": {"top": {"netnames": names, "cells": cells}}} for cells in (asked, routed))
    return audit("nextpnr-ecp5", *designs, {}, [])


def test_a_sound_design_has_no_finding():
    assert findings(asked_cells(), routed_cells()) == []


@pytest.mark.parametrize(
    ("name", "pin", "owner"),
    [
        *(("pad$IOL", pin, "DELAYF delay") for pin in ("LOADN", "MOVE", "DIRECTION")),
        *(("pll", pin, "EHXPLLL pll") for pin in ("RST", "ENCLKOP", "PHASEDIR", "PHASESEL0")),
        ("ram", "CSB2", "DP16KD ram"),
    ],
)
def test_a_control_on_another_net_is_a_finding(name, pin, owner):
    routed = routed_cells()
    routed[name]["connections"][pin] = [NETS["stranger"]]
    [finding] = findings(asked_cells(), routed)
    assert finding.startswith(f"{owner} takes its {pin} from stranger, not")


@pytest.mark.parametrize(
    ("multiplexer", "choice", "misled", "source"),
    [
        ("CLKIMUX", "INV", ["in"], "the inverse of clock"),
        ("CLKOMUX", "0 ", ["out", "turn"], "0"),
        ("CEOMUX", "0 ", ["turn"], "0"),
        ("LSRIMUX", "unheard of", ["in"], "nothing"),
    ],
)
def test_each_direction_of_a_pad_has_its_own_multiplexers(multiplexer, choice, misled, source):
    routed = routed_cells()
    routed["pad$IOL"]["parameters"][multiplexer] = choice
    found = findings(asked_cells(), routed)
    assert [finding.split()[1] for finding in found] == misled
    assert all(f"from {source}, not" in finding for finding in found)


def test_a_pad_register_may_ask_for_the_falling_edge():
    asked, routed = asked_cells(), routed_cells()
    del asked["out"]
    asked["turn"]["parameters"]["CLKMUX"] = routed["pad$IOL"]["parameters"]["CLKOMUX"] = "INV"
    assert findings(asked, routed) == []
