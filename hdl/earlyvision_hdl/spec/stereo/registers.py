"""The stereo engine's register map."""

from ..formats import Format
from ..raster import CUT, ChainRegisters
from ..registers import ReadChannel, Register, Table, WriteChannel, number
from .formats import CAPS, GATES, MAX_DISPARITIES, PENALTIES


class StereoRegisters(ChainRegisters):
    last_disparity = Register("The greatest disparity to try", Format((MAX_DISPARITIES - 1).bit_length()))
    caps = Register(
        "The limits on the parts of a matching cost",
        census=number(CAPS["census"], "The limit on the census distance"),
        colour=number(CAPS["colour"], "The limit on the difference of colour"),
        slope=number(CAPS["slope"], "The limit on the difference of horizontal gradient"),
        outside=number(CAPS["outside"], "The whole cost where the match would lie off the right picture"),
    )
    penalties = Register(
        "The cost of a change of one disparity between neighbours",
        across=number(PENALTIES["across"], "Along a row"),
        down=number(PENALTIES["down"], "From the row above"),
    )
    left = ReadChannel("The left picture, a word for each pixel")
    right = ReadChannel("The right picture, likewise")
    results = WriteChannel("Each pixel's disparity, and above it the occlusion flag")
    gates = Table(
        "The cost of any greater change, for each code of a bond. The last entry, for a cut bond, is 0",
        CUT + 1,
        across=number(GATES["across"], "Along a row"),
        down=number(GATES["down"], "From the row above"),
    )


REGISTERS = StereoRegisters()
