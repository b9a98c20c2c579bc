"""The surface engine's register map."""

from .. import lattice
from ..lattice_registers import LatticeRegisters
from ..registers import Choice, ReadChannel, Register, WriteChannel, choice, flag, number
from . import formats


class Source(Choice):
    STORED = 0, "The `states` channel holds this level"
    UPSAMPLED = 1, "The `states` channel holds the next coarser level"
    BACKGROUND = 2, "Every pixel starts at `background`"


class SurfaceRegisters(LatticeRegisters):
    coupling = Register(
        "The constants of a level",
        data_resistance=number(lattice.DATA_RESISTANCE, "The resistance between a neuron and its sample"),
        sample_bias=number(formats.SAMPLE_BIAS, "What a sample at either end of a bond takes from U"),
        eta_shift=number(formats.ETA_SHIFT, "The slope's weight in the strain is 2^−n, or 0 for n = 0"),
    )
    background = Register("The state from which the coarsest level starts", lattice.STATE)
    mode = Register(
        "What a launch does",
        downsample=flag("Halve the frame of `samples`, instead of making a trip through the stages"),
        source=choice(Source, "Where the trip's states come from"),
        seeded=flag("Start each sampled pixel at its sample, made odd, and make all other states even"),
        sampled=flag("Read `samples`. Otherwise no pixel has a sample"),
        guided=flag("Read `bonds`. Otherwise every bond's code is 0"),
        even_only=flag("Write only the pixels of colour 0"),
    )
    states = ReadChannel("The states, a word for each pixel")
    samples = ReadChannel("The samples, a word for each pixel, where 0 is missing")
    bonds = ReadChannel("A byte for each pixel: its north bond's code, and above that its west bond's")
    results = WriteChannel("The new states, or the halved frame")


REGISTERS = SurfaceRegisters()
