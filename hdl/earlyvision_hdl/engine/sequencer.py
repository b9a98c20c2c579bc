"""Plays scripts from the frame store into an engine, and keeps track of the job."""

from amaranth import Const, Module, ResetInserter, ResetSignal, Signal, Value
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..lib.pipeline import Pipeline
from ..lib.resets import add_with_reset
from ..spec.job import WORD_BITS
from ..spec.packets import CYCLE_BITS, JobState
from ..spec.registers import REGISTER_ADDRESS_BITS
from ..spec.script import COUNT_BITS, Opcode
from ..store.port import BurstPort, PortParams
from .base import Engine, EngineControl

Instruction = data.StructLayout({"count": COUNT_BITS, "opcode": WORD_BITS - COUNT_BITS})

QUIET_CLOCKS = 8
"""How long the memory must be idle to end an abort. An engine can ask for a burst as its reset begins."""


class JobControl(wiring.Signature):
    """A sequencer's controls, as the link sees them. `abort` and `run` are pulses; `run` takes `entry`."""

    def __init__(self, port: PortParams) -> None:
        self.port = port
        super().__init__(
            {
                "abort": Out(1),
                "run": Out(1),
                "entry": Out(port.address_bits),
                "state": In(range(len(JobState))),
                "cycles": In(CYCLE_BITS),
            }
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, JobControl) and other.port == self.port


class _Player(wiring.Component):
    """Plays one script after each reset, from the `entry` given with `start`, fetching a word at a time."""

    start: Signal
    entry: Signal
    halted: Signal
    control: wiring.PureInterface
    memory: wiring.PureInterface

    def __init__(self, port: PortParams) -> None:
        super().__init__(
            {
                "start": In(1),
                "entry": In(port.address_bits),
                "halted": Out(1),
                "control": Out(EngineControl()),
                "memory": Out(BurstPort(port)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        command, word, registers = self.memory.command, self.memory.r, self.control.registers
        instruction = Instruction(word.payload)
        address = Signal.like(self.entry, reset_less=True)
        values_left = Signal(COUNT_BITS, reset_less=True)
        register = Signal(REGISTER_ADDRESS_BITS, reset_less=True)
        value = Signal(WORD_BITS, reset_less=True)

        fetch = command.valid.eq(1)
        m.d.comb += command.payload.address.eq(address)
        with m.If(command.valid & command.ready):
            m.d.sync += [command.valid.eq(0), address.eq(address + 1)]

        m.d.comb += [registers.payload.address.eq(register), registers.payload.value.eq(value)]
        m.d.sync += [registers.valid.eq(0), value.eq(word.payload), self.control.launch.eq(0)]
        with m.If(registers.valid):
            m.d.sync += [register.eq(register + 1), values_left.eq(values_left - 1)]

        with m.FSM():
            with m.State("IDLE"):
                m.d.sync += address.eq(self.entry)
                with m.If(self.start):
                    m.d.sync += fetch
                    m.next = "INSTRUCTION"
            with m.State("INSTRUCTION"), m.If(word.valid):
                m.d.sync += values_left.eq(instruction.count)
                with m.Switch(instruction.opcode):
                    with m.Case(Opcode.SET):
                        m.d.sync += fetch
                        m.next = "REGISTER"
                    with m.Case(Opcode.LAUNCH):
                        m.d.sync += self.control.launch.eq(1)
                        m.next = "BUSY"
                    with m.Default():
                        m.next = "HALTED"
            with m.State("REGISTER"), m.If(word.valid):
                m.d.sync += register.eq(word.payload)
                m.next = "COUNT"
            with m.State("COUNT"), m.If(~registers.valid):
                m.d.sync += fetch
                with m.If(values_left == 0):
                    m.next = "INSTRUCTION"
                with m.Else():
                    m.next = "VALUE"
            with m.State("VALUE"), m.If(word.valid):
                m.d.sync += registers.valid.eq(1)
                m.next = "COUNT"
            with m.State("BUSY"), m.If(~self.control.launch & ~self.control.busy):
                m.d.sync += fetch
                m.next = "INSTRUCTION"
            with m.State("HALTED"):
                m.d.comb += self.halted.eq(1)
        return m


class Sequencer(wiring.Component):
    """Takes a job through the states of `JobState`, and counts the clocks for which it runs.

    `run` is heeded once after each `abort`. From an abort, `stopping` resets the engine, and stays high until
    `memory_idle` has shown that nothing which the engine or the script asked for is still on its way.
    """

    job: wiring.PureInterface
    control: wiring.PureInterface
    memory: wiring.PureInterface
    memory_idle: Signal
    stopping: Signal

    def __init__(self, port: PortParams) -> None:
        self._port = port
        super().__init__(
            {
                "job": In(JobControl(port)),
                "control": Out(EngineControl()),
                "memory": Out(BurstPort(port)),
                "memory_idle": In(1),
                "stopping": Out(1),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        job = self.job
        m.submodules.player = player = ResetInserter(self.stopping)(_Player(self._port))
        wiring.connect(m, player.control, wiring.flipped(self.control))
        wiring.connect(m, player.memory, wiring.flipped(self.memory))
        m.d.comb += player.entry.eq(job.entry)

        quiet = Signal(range(QUIET_CLOCKS))
        m.d.sync += quiet.eq(0)

        with m.Switch(job.state):
            with m.Case(JobState.STOPPING), m.If(self.memory_idle):
                m.d.sync += quiet.eq(quiet + 1)
                with m.If(quiet == QUIET_CLOCKS - 1):
                    m.d.sync += [job.state.eq(JobState.OPEN), self.stopping.eq(0)]
            with m.Case(JobState.OPEN), m.If(job.run):
                m.d.comb += player.start.eq(1)
                m.d.sync += job.state.eq(JobState.RUNNING)
            with m.Case(JobState.RUNNING):
                m.d.sync += job.cycles.eq(job.cycles + 1)
                with m.If(player.halted):
                    m.d.sync += job.state.eq(JobState.DONE)

        with m.If(job.abort):
            m.d.sync += [job.state.eq(JobState.STOPPING), self.stopping.eq(1), job.cycles.eq(0)]
        return m


def add_sequenced_engine(
    m: Module, engine: Engine, script_port: PortParams, *, writing: Value | None = None, distant: bool = False
) -> Sequencer:
    """Add `engine` and the sequencer that controls it and resets it on an abort, and return the sequencer.

    If the memory does not keep reads behind writes, `writing` makes a launch last until its writes are done.
    If the sequencer may be `distant` from the engine, the register bus gets a stage to lie between them.
    """
    m.submodules.sequencer = sequencer = Sequencer(script_port)

    # An engine may fill the chip, so its reset comes straight from a register that can lie in its middle.
    stopping, resetting = (Signal(name=name, init=1, reset_less=True) for name in ("stopping", "resetting"))
    m.d.sync += [stopping.eq(sequencer.stopping | ResetSignal()), resetting.eq(stopping)]
    add_with_reset(m, "engine", engine, resetting)
    wiring.connect(m, sequencer.control, engine.control)
    if writing is not None:
        m.d.comb += sequencer.control.busy.eq(engine.control.busy | writing)
    if distant:  # the player's next launch is at least three clocks behind a write
        near, far, pipe = sequencer.control.registers, engine.control.registers, Pipeline(m, Const(1))
        m.d.comb += [
            far.payload.eq(pipe.register("register_write", near.payload.as_value())),
            far.valid.eq(pipe.valid("register_written", near.valid, 1)),
        ]
    return sequencer
