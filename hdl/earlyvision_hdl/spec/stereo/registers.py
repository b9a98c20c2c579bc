"""The stereo engine's register map."""

from ..layout import SIDE
from ..raster import CUT, ChainRegisters
from ..registers import ReadChannel, Register, Table, WriteChannel, number
from . import formats


class StereoRegisters(ChainRegisters):
    cell_pitch = Register("What `pitch` would be for a frame of half the width, rounded up", SIDE)
    min_disparity = Register("The least disparity to try", formats.OFFSET)
    last_disparity = Register("The greatest disparity to try, less the least", formats.WHOLE)
    blur = Register(
        f"The weight of each neighbour in the pictures' blur, from 0 to {formats.MAX_BLUR} sixteenths",
        across=number(formats.BLUR, "Along a row"),
        down=number(formats.BLUR, "Along a column"),
    )
    gains = Register(
        "What the luma's horizontal gradients are multiplied by",
        slope=number(formats.GAIN, "The fine gradient, in 64ths"),
        shading=number(formats.GAIN, "The broad gradient, in 256ths"),
    )
    texture = Register("A pixel has texture if its two gradients add up to more than this", formats.TEXTURE)
    caps = Register(
        "The limits on the parts of a matching cost",
        census=number(formats.CAPS["census"], "The limit on the census distance"),
        colour=number(formats.CAPS["colour"], "The limit on the difference of colour"),
        slope=number(formats.CAPS["slope"], "The limit on the difference of the fine gradient"),
        shading=number(formats.CAPS["shading"], "The limit on the difference of the broad gradient"),
    )
    outside = Register("The whole cost of a match that would lie off the right picture", formats.OUTSIDE)
    memory = Register("The weight of the message from the row above, in 128ths of [1 3 1]", formats.MEMORY)
    penalties = Register(
        "The cost of a change of one disparity between neighbours",
        across=number(formats.PENALTIES["across"], "Along a row"),
        down=number(formats.PENALTIES["down"], "From the row above"),
    )
    support = Register(
        "A match is trusted if enough of its neighbours agree with it",
        tolerance=number(formats.TOLERANCE, "The greatest difference that agrees, in 16ths of a pixel"),
        share=number(formats.SHARE, "The least share of the neighbours, in 32nds"),
    )
    bridge = Register(
        "A gap is one surface if its ends differ by no more than this, in 16ths of a pixel", formats.TOLERANCE
    )
    faint_edge = Register("A contrast from which a neighbour's weight in a median halves", formats.CONTRAST)
    plain_edge = Register("A contrast from which it halves again", formats.CONTRAST)
    strong_edge = Register("A contrast from which it halves a third time", formats.CONTRAST)
    left = ReadChannel("The left picture, a word for each pixel")
    right = ReadChannel("The right picture, likewise")
    results = WriteChannel("Each pixel's disparity less the least, its occlusion flag and its confidence")
    gates = Table(
        "The cost of any greater change, for each code of a bond. The last entry, for a cut bond, is 0",
        CUT + 1,
        across=number(formats.GATES["across"], "Along a row"),
        down=number(formats.GATES["down"], "From the row above"),
    )


REGISTERS = StereoRegisters()
EDGE_REGISTERS = [REGISTERS.faint_edge, REGISTERS.plain_edge, REGISTERS.strong_edge]
