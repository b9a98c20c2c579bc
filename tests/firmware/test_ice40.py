"""Each pass must save what it promises, and leave a netlist that does what it did before."""

import copy
import random
from functools import cache
from itertools import count

import pytest

from earlyvision_firmware.boards.ice40.arithmetic import (
    absorb_inverters,
    fill_comparators,
    merge_counter_loads,
)
from earlyvision_firmware.boards.ice40.control_sets import merge_control_sets
from earlyvision_firmware.boards.ice40.netlist import FLIP_FLOPS, Netlist

CLOCK, RESET, ENABLE, LOAD, *DATA = INPUTS = range(2, 10)
CONTROLS = {
    "SB_DFF": "",
    "SB_DFFE": "E",
    "SB_DFFSR": "R",
    "SB_DFFSS": "S",
    "SB_DFFESR": "ER",
    "SB_DFFESS": "ES",
}

INVERT, XOR, SUM, CHOOSE = 0x5555, 0x6666, 0xC33C, 0xCACA
"""The tables of ~I0, I0 ^ I1, I1 ^ I2 ^ I3, and I1 if I2 else I0."""


class Circuit:
    """Builds a module of Yosys's JSON."""

    def __init__(self):
        self.nets, self.cells = count(INPUTS.stop), {}

    def add(self, kind, output, net=None, parameters=None, **pins):
        net = net or next(self.nets)
        connections = {pin: [each] for pin, each in (pins | {output: net}).items()}
        self.cells[f"cell_{net}"] = {"type": kind, "parameters": parameters, "connections": connections}
        return net

    def lut(self, table, *inputs):
        pins = {f"I{n}": net for n, net in enumerate([*inputs, *"000"][:4])}
        return self.add("SB_LUT4", "O", parameters={"LUT_INIT": f"{table:016b}"}, **pins)

    def flip_flop(self, kind, data, net=None):
        controls = {pin: ENABLE if pin == "E" else RESET for pin in CONTROLS[kind]}
        return self.add(kind, "Q", net, C=CLOCK, D=data, **controls)

    def adder(self, first, second, carried):
        """Return the bits of the sum, and then the carry."""
        sums = []
        for a, b in zip(first, second, strict=True):
            sums.append(self.lut(SUM, "0", a, b, carried))
            carried = self.add("SB_CARRY", "CO", I0=a, I1=b, CI=carried)
        return [*sums, carried]

    def after(self, change, outputs):
        """Check that `change` keeps the behaviour of `outputs`, and return the netlist that it leaves."""
        module = {"cells": self.cells, "netnames": {}, "ports": {"o": {"bits": outputs}}}
        netlist = Netlist(copy.deepcopy(module))
        change(netlist)
        changed = [cell.fields for cell in netlist.cells.values()]
        assert simulate(changed, outputs) == simulate(self.cells.values(), outputs)
        return netlist


def simulate(cells, outputs):
    """The outputs under random inputs, once a few clocks have given every flip-flop a value."""
    drivers = {}
    for cell in cells:
        pins = {pin: net for pin, [net] in cell["connections"].items()}
        drivers[pins.get("O") or pins.get("CO") or pins["Q"]] = cell, pins
    state, rng, trace = {net: 0 for net, (_, pins) in drivers.items() if "Q" in pins}, random.Random(0), []
    for clock in range(400):
        inputs = {net: rng.getrandbits(1) for net in INPUTS} | {RESET: int(clock % 13 == 12)}
        if clock < 3:
            inputs |= {ENABLE: 1, LOAD: clock % 2}
        value = evaluator(drivers, {"0": 0, "1": 1} | inputs | state)
        trace.append([value(net) for net in outputs])
        state = {net: following(drivers[net][1], value) for net in state}
    return trace[3:]


def evaluator(drivers, known):
    @cache
    def value(net):
        if net in known:
            return known[net]
        cell, pins = drivers[net]
        if cell["type"] == "SB_CARRY":
            return sum(value(pins[pin]) for pin in ("I0", "I1", "CI")) >> 1
        return int(cell["parameters"]["LUT_INIT"], 2) >> sum(value(pins[f"I{n}"]) << n for n in range(4)) & 1

    return value


def following(pins, value):
    if not value(pins.get("E", "1")):
        return value(pins["Q"])
    return value(pins["D"]) & ~value(pins.get("R", "0")) | value(pins.get("S", "0"))


@pytest.mark.parametrize("kind", FLIP_FLOPS)
@pytest.mark.parametrize("inputs", [0, 1, 4])
def test_a_flip_flop_is_made_plain_in_as_few_luts_as_will_do(kind, inputs):
    circuit = Circuit()
    data = circuit.lut(0x6995, *DATA[:inputs]) if inputs else DATA[0]
    netlist = circuit.after(merge_control_sets, [circuit.flip_flop(kind, data)])
    assert len(netlist.of_type("SB_DFF")) == 1
    assert len(netlist.of_type("SB_LUT4")) == 1 + (inputs == 4 and kind != "SB_DFF")


def test_a_counter_keeps_its_control_set():
    circuit = Circuit()
    sums = circuit.adder(DATA, "0000", "1")[:-1]
    netlist = circuit.after(merge_control_sets, [circuit.flip_flop("SB_DFFSR", each) for each in sums])
    assert len(netlist.of_type("SB_DFFSR")) == len(DATA)


@pytest.mark.parametrize("step", ["0000", "1111", "1010"])
@pytest.mark.parametrize("loads_when_high", [True, False])
@pytest.mark.parametrize("carry_is_used", [False, True])
def test_a_counters_load_joins_its_adder_unless_its_carry_is_used(step, loads_when_high, carry_is_used):
    circuit = Circuit()
    bits = [next(circuit.nets) for _ in DATA]
    *sums, carry = circuit.adder(bits, step, ENABLE)
    for bit, counted, loaded in zip(bits, sums, DATA, strict=True):
        choices = (counted, loaded) if loads_when_high else (loaded, counted)
        circuit.flip_flop("SB_DFF", circuit.lut(CHOOSE, *choices, LOAD), bit)
    netlist = circuit.after(merge_counter_loads, bits + [carry] * carry_is_used)
    inverters = str(int(loads_when_high)) in step
    assert len(netlist.of_type("SB_LUT4")) == (2 * len(bits) if carry_is_used else len(bits) + inverters)


@pytest.mark.parametrize("kind", FLIP_FLOPS)
def test_a_subtracted_register_is_stored_inverted(kind):
    circuit = Circuit()
    bits = [circuit.flip_flop(kind, data) for data in (circuit.lut(XOR, *DATA[:2]), *DATA[1:])]
    difference = circuit.adder(DATA, [circuit.lut(INVERT, bit) for bit in bits], "1")
    others = [circuit.lut(XOR, bits[0], LOAD), circuit.flip_flop("SB_DFF", bits[1]), bits[3]]
    netlist = circuit.after(absorb_inverters, difference + others)
    operands = [netlist.driver(carry.pins["I1"], *FLIP_FLOPS) for carry in netlist.of_type("SB_CARRY")]
    assert [bool(each) for each in operands] == [True, True, True, False]  # a port cannot be inverted


def test_flip_flops_of_one_control_set_move_into_a_comparator():
    circuit = Circuit()
    bits = [circuit.flip_flop("SB_DFFE", data) for data in DATA]
    stranger, carried = circuit.flip_flop("SB_DFFSR", LOAD), "0"
    for a, b in zip(DATA, bits, strict=True):
        carried = circuit.add("SB_CARRY", "CO", I0=a, I1=b, CI=carried)
    netlist = circuit.after(fill_comparators, [stranger, carried])
    luts = {cell.pins["Q"]: netlist.own_lut(cell) for cell in netlist.of_type(*FLIP_FLOPS)}
    assert {net for net, lut in luts.items() if lut and netlist.is_in_chain(lut)} == set(bits[1:])
