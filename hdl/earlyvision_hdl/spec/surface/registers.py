"""The surface engine's register map."""

from .. import lattice
from ..job import MAX_STAGES
from ..lattice_registers import LatticeRegisters
from ..registers import Array, Choice, ReadChannel, Register, Table, WriteChannel, choice, flag, number
from . import formats


class Source(Choice):
    STORED = 0, "The `states` channel holds this level"
    UPSAMPLED = 1, "The `states` channel holds the next coarser level"
    BACKGROUND = 2, "Every pixel starts at `background`"


class Seeding(Choice):
    NONE = 0, "Every pixel keeps its state"
    TRUSTED = 1, "A sample that is neither lone nor mixed replaces a state that disagrees with it"
    ALL = 2, "Every sample, made odd, replaces its state, and all other states are made even"


class SurfaceRegisters(LatticeRegisters):
    data_resistances = Array(
        "The resistance between a neuron and its sample in each stage's step, before doubt and release",
        MAX_STAGES,
        lattice.DATA_RESISTANCE,
    )
    releases = Table(
        "What the outlier neuron adds to that resistance for each half-octave of |d − f|: first for samples "
        "at or before the surface, and then for those behind it",
        2 * formats.MISFITS,
        formats.RELEASE,
    )
    doubts = Table(
        "The doubt of a sample, at 8 times the number of nearer neighbours plus the number that agree",
        1 << 2 * formats.COUNT.bits,
        **{
            name: number(formats.DOUBT, f"If it is {name.replace('_', ' ')}") for name in formats.DOUBT_FIELDS
        },
    )
    credits = Table(
        "The confidence of a level, sampled pixel, for each quarter-octave of its state's high byte",
        formats.RANGES,
        formats.CREDIT,
    )
    coupling = Register(
        "The constants of a round's bonds",
        sample_bias=number(formats.SAMPLE_BIAS, "What a sample at either end of a bond takes from U"),
        eta=number(formats.ETA, "The slope's weight in the strain: 0, ¼, ½ or 1"),
    )
    offsets = Register(
        "What is added to a step's threshold for some bonds",
        nearer=number(formats.OFFSET, "For a bond to a neighbour whose state is no lower"),
        vertical=number(formats.OFFSET, "For a bond to the north or the south"),
    )
    tolerance = Register("Two values agree if they differ by no more than this", lattice.STATE)
    screening = Register(
        "What the screen does to the states",
        seeding=choice(Seeding, "Which pixels start at their samples"),
        masking=flag("Make a void of each pixel that has no sample in its 3×3 window"),
    )
    penalties = Register(
        "What a pixel's confidence loses",
        unsampled=number(formats.PENALTY, "If it has no sample"),
        gap_shift=number(formats.GAP_SHIFT, "It also loses its squared distance from one, over 2^n"),
    )
    background = Register("The state from which the coarsest level starts", lattice.STATE)
    mode = Register(
        "What a launch does",
        downsample=flag("Halve the frame of `samples`, instead of making a trip through the stages"),
        measure=flag("While halving, find the least and the greatest sample"),
        source=choice(Source, "Where the trip's states come from"),
        sampled=flag("Read `samples`. Otherwise no pixel has a sample"),
        guided=flag("Read `bonds`. Otherwise every bond's code is 0"),
        clip=flag("Keep the results, other than voids, between the least and the greatest sample"),
        assess=flag("Write `confidences`"),
        even_only=flag("Write only the pixels of colour 0"),
    )
    states = ReadChannel("The states, a word for each pixel, where 0 is a void")
    samples = ReadChannel("The samples, a word for each pixel, where 0 is missing")
    bonds = ReadChannel("A byte for each pixel: its north bond's code, and above that its west bond's")
    results = WriteChannel("The new states, or the halved frame")
    confidences = WriteChannel("A byte for each pixel, which is 0 in a void")


REGISTERS = SurfaceRegisters()
