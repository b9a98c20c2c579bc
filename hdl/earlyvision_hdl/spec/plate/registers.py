"""The plate engine's register map."""

from .. import lattice
from ..job import MAX_STAGES
from ..lattice_registers import LatticeRegisters
from ..registers import Array, Choice, ReadChannel, Register, WriteChannel, choice, flag, number
from . import formats


class Data(Choice):
    SAMPLES = 0, "Its states, where they are not 0. Each pixel's second word has its north and west codes"
    DOWN = 1, "Its slope along each intact north bond"
    ACROSS = 2, "Its slope along each intact west bond"


class PlateRegisters(LatticeRegisters):
    coupling = Register(
        "The constants of a pass",
        data_resistance=number(lattice.DATA_RESISTANCE, "The resistance between a neuron and its sample"),
        continuity=number(formats.CONTINUITY, "How much the line processors along one edge help each other"),
        binary=flag("Each line processor is either on, with the probability V, or off"),
    )
    background = Register("The state from which a fresh field starts", lattice.STATE)
    mode = Register(
        "What a launch does",
        data=choice(Data, "What the field in `data` gives as samples"),
        fresh=flag("Start at `background` with no lines, and not from `field`"),
        seeded=flag("Start each sampled pixel at its sample, made odd, and make all other states even"),
        sloped=flag("Subtract the slopes in `down` and `across` from the difference along each bond"),
    )
    field = ReadChannel("The field to relax: a state and then four line processors for each pixel")
    data = ReadChannel("The field that gives the samples")
    down = ReadChannel("The field of slopes down the frame")
    across = ReadChannel("The field of slopes across the frame")
    results = WriteChannel("The relaxed field")
    keys = Array("The key of each stage's hash RNG, first stage first", MAX_STAGES, formats.KEY)


REGISTERS = PlateRegisters()
