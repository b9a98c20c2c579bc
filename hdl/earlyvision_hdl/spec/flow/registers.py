"""The flow engine's register map."""

from ..formats import Format
from ..lattice_registers import LatticeRegisters
from ..layout import SIDE
from ..raster import CUT
from ..registers import Array, Choice, ReadChannel, Register, Table, WriteChannel, choice, flag, number
from . import formats, search


class Task(Choice):
    HALVE = 0, "Halve the `first` frame into `results`, and the `second` into `extras`. Either may be idle"
    SEARCH = 1, "Find each block's match, for `results`, and its confidence, for `extras`"
    RELAX = 2, "Make a trip through the stages"
    OUTLINE = 3, "Find the lines of the anchor"


class Anchor(Choice):
    STORED = 0, "The `anchors` channel holds this level"
    UPSAMPLED = 1, "The `anchors` channel holds the next coarser level"
    ZERO = 2, "There is no flow yet"


class FlowRegisters(LatticeRegisters):
    gains = Table(
        "The constraint's gain, for every two codes of the squared gradient",
        formats.GAIN_ENTRIES,
        formats.GAIN,
    )
    probes = Table("The probes that each block makes, in order", search.MAX_PROBES, **search.PROBE)
    mode = Register(
        "What a launch does",
        task=choice(Task, "Which part of the engine works"),
        anchor=choice(Anchor, "Where the flow so far comes from"),
        seeded=flag("The blocks that `matches` marks start from their match, and not from the anchor"),
        resumed=flag("The stages start from `states`"),
        median=flag("Take the 3×3 median of the result"),
        dead_zone=number(formats.DEAD_ZONE, "An anchor whose u and v are no larger than this becomes 0"),
    )
    anchors = ReadChannel("The flow so far: u and then v for each pixel")
    states = ReadChannel("The flow that the last trip left")
    first = ReadChannel("The first frame, two pixels to a word, low byte first")
    second = ReadChannel("The second frame, likewise")
    matches = ReadChannel(
        "For each block, u in bits 7:0, v in 14:8, and in bit 15 whether they are to be used"
    )
    results = WriteChannel("The first run of the result. The lines are a word a pixel: north, and then west")
    extras = WriteChannel("The second result of a launch that has two")
    runs = Register("How many runs `results` writes, each of its `length`", SIDE)
    stride = Register("The number of words from the start of one run to the start of the next", SIDE)
    strip_left = Register("The first of the frame's columns that go through the chains", SIDE)
    strip_width = Register("How many columns go through the chains. `pitch` is for this width", SIDE)
    kept_left = Register("The first of the strip's columns that are written", SIDE)
    kept_width = Register("How many columns are written", SIDE)
    reach = Register("How many rows up or down the second frame is read, from 1", formats.REACH)
    block_pitch = Register("The pitch of a row of blocks", SIDE)
    probing = Register(
        "How a search looks",
        last_probe=number(Format((search.MAX_PROBES - 1).bit_length()), "The number of probes, less 1"),
        threshold=number(search.THRESHOLD, "A feature is a change of more grey levels than this"),
    )
    misfits = Register(
        "The limits of a match's misfit",
        kept=number(search.MISFIT, "Below this, the match becomes the block's vector"),
        good=number(search.MISFIT, "Below this, it may also replace the flow"),
    )
    replacing = Register(
        "What else a match needs to replace the flow",
        margin=number(search.MARGIN, "It is cheaper than the prior by more than this"),
        max_disagreement=number(search.DISAGREEMENT, "It disagrees with its neighbours by no more than this"),
    )
    line_threshold = Register("The strain at which a line is half on, at rest", formats.LINE_THRESHOLD)
    seed_taps = Array("The highest tap of the difference's filter, and then of the sum's", 2, formats.TAP)
    change_taps = Array(
        "The other taps of the difference's filter, highest first", formats.BLURS, formats.TAP
    )
    sum_taps = Array("The other taps of the sum's filter, highest first", formats.BLURS, formats.TAP)
    penalties = Array(
        "A candidate's penalties for its distance from the prior, from rest and from a neighbour",
        len(search.Penalties._fields),
        slope=number(search.SLOPE, f"The penalty for a pixel, with {search.SLOPE_FRACTION} bits of fraction"),
        cap=number(search.CAP, "The greatest penalty"),
    )
    corrections = Table(
        "The size of the move towards the constraint, for each code of the residual",
        formats.CORRECTION_ENTRIES,
        formats.CORRECTION,
    )
    biases = Table("What each code of a bond adds to U", CUT + 1, formats.BIAS)
    rewards = Table(
        "What a line gains from the mean strength of those that it meets at its ends",
        formats.REWARD_ENTRIES,
        formats.REWARD,
    )


REGISTERS = FlowRegisters()
