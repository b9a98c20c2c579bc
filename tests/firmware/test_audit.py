"""The audit, on a small design that really goes through Yosys and nextpnr with faults in it."""

import copy
import json

import pytest
from amaranth import (
    Cat,
    ClockDomain,
    ClockSignal,
    Elaboratable,
    Instance,
    Module,
    ResetSignal,
    Signal,
    signed,
)
from amaranth.build import Pins, Resource
from amaranth.lib import io, memory

from earlyvision_firmware.audit import audit
from earlyvision_firmware.audit.logs import audit_log
from earlyvision_firmware.boards import find_board
from earlyvision_firmware.toolchain import find_toolchain
from earlyvision_hdl.lib.multiplier import Multiplier

DSP_BLOCKS = 7
"""Of the smallest ECP5. With more enables than that, two must share a block."""


class Design(Elaboratable):
    """Multipliers that each stall by themselves, two kinds of RAM, a registered pad and a bare one."""

    def elaborate(self, platform):
        m = Module()
        m.domains.sync = ClockDomain()
        m.submodules.clock = clock = io.Buffer("i", platform.request("clk25", dir="-"))
        bus = platform.request("bus", dir="-")
        m.submodules.registered = registered = io.DDRBuffer("io", bus[0])
        m.submodules.bare = bare = io.Buffer("io", bus[1])
        bits = Signal(32)
        m.d.comb += [ClockSignal().eq(clock.i), ResetSignal().eq(bare.i)]
        m.d.sync += bits.eq(Cat(registered.i[0] ^ bare.i, bits))

        results = []
        for number in range(DSP_BLOCKS + 1):
            m.submodules[f"ours_{number}"] = ours = Multiplier(signed(2), signed(2))
            m.d.comb += [Cat(ours.a, ours.b).eq(bits[number + 1 :]), ours.advance.eq(bits[number])]
            results += [ours.product.xor(), Signal()]
            m.submodules[f"enabled_{number}"] = Instance(
                "MULT18X18D",
                p_REG_OUTPUT_CLK="CLK0",
                i_CLK0=ClockSignal(),
                i_CE0=bits[number],
                i_RST0=0,
                i_A0=bits[30],
                i_B0=bits[31],
                o_P0=results[-1],
            )
        for name, depth in (("small", 16), ("large", 1024)):
            m.submodules[name] = ram = memory.Memory(shape=8, depth=depth, init=[])
            write, read = ram.write_port(), ram.read_port()
            m.d.comb += [
                Cat(write.en, write.addr, write.data).eq(bits),
                Cat(read.en, read.addr).eq(bits[20:]),
            ]
            results.append(read.data.xor())
        result = Signal()
        m.d.sync += result.eq(Cat(results).xor())
        for pad in (registered, bare):
            m.d.comb += [Cat(pad.o).eq(result), pad.oe.eq(bits[9])]
        return m


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    platform = find_board("ulx3s-12f").platform(vendor_cells=True)
    platform.add_resources([Resource("bus", 0, Pins("J16 L18"))])
    plan = platform.prepare(Design(), nextpnr_opts="--write routed.json")
    plan.extract(folder)
    commands = json.loads(plan.files["build_top.json"])["commands"][:2]
    tools = find_toolchain([name for name, *_ in commands])
    for name, *arguments in commands:
        tools[name].run(arguments, folder)
    netlists = [json.loads((folder / f"{name}.json").read_text()) for name in ("top", "routed")]
    return *netlists, {name: (folder / name).read_text() for name in ("top.rpt", "top.tim")}


def test_what_the_audit_finds(built):
    asked, routed, logs = built
    findings = audit("nextpnr-ecp5", asked, routed, logs, ["bus"])
    remapped = {line.split("'")[1] for line in findings if "remapped to CE" in line}
    misled = {line.split()[1] for line in findings if "takes its REG_OUTPUT_CE from" in line}
    pads = {line for line in findings if "its pad" in line}
    assert remapped == misled != set()
    assert pads == {
        f"the {path} of bus_0__io[1] has no register in its pad"
        for path in ("input", "output", "output enable")
    }
    assert len(findings) == 2 * len(misled) + len(pads)

    # Our own multipliers all ask for the same enable, so none of them can be given another's.
    ours = [cell for name, cell in asked["modules"]["top"]["cells"].items() if name.endswith(".block.dsp")]
    assert [cell["connections"]["CE0"] for cell in ours] == [["1"]] * (DSP_BLOCKS + 1)

    # Each kind of control is really compared: move one, and there is a finding more.
    before = set(audit("nextpnr-ecp5", asked, routed, {}, []))
    stranger = routed["modules"]["top"]["cells"]["bare.buf.buf0"]["connections"]["I"]
    for kind, pin in [
        *(("TRELLIS_FF", pin) for pin in ("CLK", "CE", "LSR")),
        *(("DP16KD", pin) for pin in ("CLKA", "CEB", "WEA")),
        *(("TRELLIS_COMB", pin) for pin in ("WCK", "WRE")),
        *(("IOLOGIC", pin) for pin in ("CLK", "CE", "LSR")),
        *(("MULT18X18D", pin) for pin in ("CLK0", "RST0")),
    ]:
        changed = copy.deepcopy(routed)
        cells = changed["modules"]["top"]["cells"].values()
        cell = next(cell for cell in cells if cell["type"] == kind and cell["connections"].get(pin))
        cell["connections"][pin] = stranger
        new = set(audit("nextpnr-ecp5", asked, changed, {}, [])) - before
        assert new and all("from bare.o, not" in line for line in new), (kind, pin)

    changed = copy.deepcopy(routed)
    cell = next(cell for cell in changed["modules"]["top"]["cells"].values() if cell["type"] == "TRELLIS_FF")
    cell["parameters"]["CLKMUX"] = "INV"
    [new] = set(audit("nextpnr-ecp5", asked, changed, {}, [])) - before
    assert "takes its CLK from the inverse of" in new
    assert "no pad belongs to ethernet" in audit("nextpnr-ecp5", asked, routed, {}, ["ethernet"])


@pytest.mark.parametrize(
    "line",
    [
        r"Warning: Wire top.\x is used but has no driver.",
        r"Warning: multiple conflicting drivers for top.\x:",
        r"top.v:12: Warning: Identifier `\x' is implicitly declared.",
        r"Latch inferred for signal `\top.\x' from process `\top.$proc$1': $auto$2",
        "Info:     Derived VCO frequency 900.0 MHz of PLL 'pll' is out of legal range [400MHz, 800MHz]",
        "Info:         no route found, general routing will be used.",
        "Warning: net 'clk' does not exist in design, ignoring clock constraint",
        "Warning: something that no version of the tools says yet",
    ],
)
def test_a_line_that_changes_the_meaning_is_a_finding(line):
    harmless = "Found and reported 0 problems.\nWarning: Max frequency for clock 'clk': 91.00 MHz (FAIL)\n"
    assert list(audit_log("log", f"{harmless}{line}\n{line}\n")) == [f"log says: {line}"]
