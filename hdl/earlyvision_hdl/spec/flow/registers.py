"""The flow engine's register map."""

from ..lattice_registers import LatticeRegisters
from ..raster import CUT
from ..registers import Array, Choice, ReadChannel, Register, Table, WriteChannel, choice, flag
from . import formats


class Anchor(Choice):
    STORED = 0, "The `anchors` channel holds this level"
    UPSAMPLED = 1, "The `anchors` channel holds the next coarser level"
    ZERO = 2, "There is no flow yet"


class FlowRegisters(LatticeRegisters):
    mode = Register(
        "What a launch does",
        downsample=flag("Halve the `first` frame, instead of making a trip through the stages"),
        anchor=choice(Anchor, "Where the flow that warps the second frame comes from"),
        resumed=flag("The stages start from `states`, and not from the anchor"),
        median=flag("Take the 3×3 median of the result"),
        lines_only=flag("Write only u, and only for the pixels of colour 0"),
    )
    anchors = ReadChannel("The flow to warp by: u and then v for each pixel")
    states = ReadChannel("The flow that the last trip left")
    first = ReadChannel("The first frame, two pixels to a word, low byte first")
    second = ReadChannel("The second frame, likewise")
    results = WriteChannel("The new flow, or the halved frame")
    seed_taps = Array("The highest tap of the difference's filter, and then of the sum's", 2, formats.TAP)
    change_taps = Array(
        "The other taps of the difference's filter, highest first", formats.BLURS, formats.TAP
    )
    sum_taps = Array("The other taps of the sum's filter, highest first", formats.BLURS, formats.TAP)
    biases = Table("What each code of a bond adds to U", CUT + 1, formats.BIAS)
    corrections = Table(
        "The size of the move towards the constraint, for each code of the residual",
        formats.CORRECTION_ENTRIES,
        formats.CORRECTION,
    )
    gains = Table(
        "The constraint's gain, for each code of the squared gradient", formats.GAIN_ENTRIES, formats.GAIN
    )


REGISTERS = FlowRegisters()
