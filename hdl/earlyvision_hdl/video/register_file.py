"""A core's registers and script, behind AXI4-Lite."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..spec.job import WORD_BITS
from ..spec.registers import RegisterMap
from ..spec.video.preset import Preset
from ..spec.video.registers import (
    CONTRASTS,
    GUIDE_TABLES,
    REGISTER_BYTES,
    SCRIPT,
    Access,
    first_values,
    registers,
)
from ..spec.video.scaling import Curve
from ..spec.video.shape import PAGE_BYTES, CoreShape
from ..store.port import BurstPort, PortParams
from . import axi

_LOW_BITS = exact_log2(REGISTER_BYTES)

ControlBus = axi.lite(exact_log2(2 * SCRIPT))


def table_writes(tables: int) -> stream.Signature:
    """Return the signature of the writes to a preset's `tables`. Their number has at least one bit."""
    layout = data.StructLayout(
        {"entry": range(CONTRASTS), "table": range(max(2, tables)), "value": WORD_BITS}
    )
    return stream.Signature(layout, always_ready=True)


def script_port(shape: CoreShape) -> PortParams:
    return PortParams(exact_log2(shape.script_words), burst_bits=0)


class RegisterFile(wiring.Component):
    """Has a port for each register, by its name in lower case. `faults` are pulses that set `errors`.

    It holds `preset` from power-up, and a reset leaves that, or what has replaced it, alone. If `base` is
    given, a reset enables the core, unless the preset has been written. A write is refused with SLVERR if it
    is not of a whole word, goes to nothing writable, is out of range, or is a setting while those are in use.
    """

    bus: wiring.PureInterface
    script: wiring.PureInterface
    tables: stream.Interface
    faults: Signal

    def __init__(self, shape: CoreShape, engine: RegisterMap, preset: Preset, base: int | None) -> None:
        self._shape, self._preset = shape, preset
        self._registers = registers(shape)
        self._first = first = first_values(shape, engine, preset, base)
        ports = {
            name.lower(): In(each.bits)
            if each.access == Access.READ
            else Out(each.bits, init=first.get(name, 0) * (each.access == Access.SETTING))
            for name, each in self._registers.items()
            if each.access != Access.CONSTANT
        }
        super().__init__(
            {
                "bus": In(ControlBus),
                "script": In(BurstPort(script_port(shape))),
                "tables": Out(table_writes(len(preset.tables))),
                "faults": In(self._registers["ERRORS"].bits),
                **ports,
            }
        )

    def __getitem__(self, name: str) -> Value:
        constant = self._registers[name].access == Access.CONSTANT
        return Const(self._first[name], axi.DATA_BITS) if constant else getattr(self, name.lower())

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.script = script = memory.Memory(
            shape=WORD_BITS,
            depth=self._shape.script_words,
            init=self._preset.script.tolist(),
            attrs={"no_rw_check": 1},
        )
        self._take_writes(m, script.write_port())
        self._answer_reads(m)

        fetch, fetched = script.read_port(), Signal()
        m.d.comb += [self.script.command.ready.eq(1), fetch.addr.eq(self.script.command.payload.address)]
        m.d.sync += [
            fetched.eq(self.script.command.valid),
            self.script.r.valid.eq(fetched),
            self.script.r.payload.eq(fetch.data),
        ]
        return m

    def _take_writes(self, m: Module, script: memory.WritePort) -> None:
        bus, taken = self.bus, Signal()
        index, value, whole = (
            Signal(len(bus.awaddr) - _LOW_BITS),
            Signal.like(bus.wdata, name="value"),
            Signal(),
        )
        m.d.comb += bus.wready.eq(bus.awready)
        m.d.sync += [
            bus.awready.eq(bus.awvalid & bus.wvalid & ~Cat(bus.awready, taken, bus.bvalid).any()),
            taken.eq(bus.awready),
        ]
        with m.If(bus.awready):
            m.d.sync += [index.eq(bus.awaddr[_LOW_BITS:]), value.eq(bus.wdata), whole.eq(bus.wstrb.all())]

        in_range = {
            "BASE": value[: exact_log2(PAGE_BYTES)] == 0,
            "WIDTH": (value != 0) & (value <= self._shape.limits.line_width),
            "HEIGHT": value != 0,
            "CURVE": value <= max(Curve),
        }
        obeyed, writing = Signal(), taken & whole
        setting = writing & ~self["CONTROL"] & ~self["STATUS"]
        m.d.sync += self["ERRORS"].eq(self["ERRORS"] | self.faults)
        rewritten, just_reset = Signal(reset_less=True), Signal(init=1)
        m.d.sync += just_reset.eq(0)
        with m.If(just_reset & ~rewritten):
            m.d.sync += self["CONTROL"].eq(self._first["CONTROL"])
        for name, register in self._registers.items():
            here, port = index == register.offset >> _LOW_BITS, self[name]
            here &= ~value[register.bits :].any() | (register.access == Access.CLEAR)
            if name in self._preset.settings:
                port = Signal.like(port, name=f"kept_{name.lower()}", reset_less=True)
                m.d.comb += self[name].eq(port)
            if register.access == Access.SETTING:
                with m.If(setting & here & in_range.get(name, 1)):
                    m.d.sync += [port.eq(value), rewritten.eq(rewritten | (name != "BASE"))]
                    m.d.comb += obeyed.eq(1)
            elif register.access in (Access.WRITE, Access.CLEAR):
                with m.If(writing & here):
                    m.d.sync += port.eq(
                        value if register.access == Access.WRITE else port & ~value | self.faults
                    )
                    m.d.comb += obeyed.eq(1)

        in_script = index[-1] & ~index[len(script.addr) : -1].any()
        m.d.comb += [script.addr.eq(index), script.data.eq(value), script.en.eq(setting & in_script)]
        entry = self.tables.payload.entry
        m.d.comb += [entry.eq(index), self.tables.payload.value.eq(value)]
        for number, name in enumerate(self._preset.tables):
            with m.If(setting & (index[len(entry) :] == GUIDE_TABLES[name] >> _LOW_BITS + len(entry))):
                m.d.comb += [self.tables.valid.eq(1), self.tables.payload.table.eq(number)]

        with m.If(script.en | self.tables.valid):
            m.d.sync += rewritten.eq(1)
        with m.If(taken):
            done = obeyed | script.en | self.tables.valid
            m.d.sync += [bus.bvalid.eq(1), bus.bresp.eq(Mux(done, axi.OKAY, axi.SLAVE_ERROR))]
        with m.Elif(bus.bready):
            m.d.sync += bus.bvalid.eq(0)

    def _answer_reads(self, m: Module) -> None:
        """Tables, the script and unused addresses read as 0."""
        bus, asked, index = self.bus, Signal(), Signal(len(self.bus.araddr) - _LOW_BITS, name="read_index")
        m.d.comb += bus.arready.eq(~asked & ~bus.rvalid)
        m.d.sync += asked.eq(bus.arvalid & bus.arready)
        with m.If(bus.arvalid & bus.arready):
            m.d.sync += index.eq(bus.araddr[_LOW_BITS:])
        with m.If(asked):
            m.d.sync += [bus.rvalid.eq(1), bus.rdata.eq(0)]
            with m.Switch(index):
                for name, register in self._registers.items():
                    with m.Case(register.offset >> _LOW_BITS):
                        m.d.sync += bus.rdata.eq(self[name])
        with m.Elif(bus.rready):
            m.d.sync += bus.rvalid.eq(0)
