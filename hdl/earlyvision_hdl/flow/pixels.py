"""The fields of a pixel at each point of the flow engine's pipeline."""

from amaranth.lib import data

from ..lib.fixed import shape
from ..raster.scanner import BOND_CODES
from ..spec import lattice
from ..spec.flow import formats

LANES = ("u", "v")

VECTOR = data.StructLayout(dict.fromkeys(LANES, shape(formats.FLOW)))

WARPED = data.StructLayout(
    {
        **VECTOR.members,
        "second": shape(formats.WARPED),  # the second frame, where the flow points
        "seen": 1,  # that is in the frame, and within the warp's reach
    }
)
PAIRED = data.StructLayout({**WARPED.members, "first": shape(formats.GREY), **BOND_CODES})

FILTERED = data.StructLayout(
    {
        **VECTOR.members,
        "seen": 1,
        **dict.fromkeys(["filtered_change", "filtered_sum"], shape(formats.FILTERED)),
        **BOND_CODES,
    }
)
CHANNELS = ("change", "sum")
FILTERING = data.StructLayout({**FILTERED.members, **dict.fromkeys(CHANNELS, shape(formats.CHANNEL))})

TERMS = data.StructLayout(
    {
        **VECTOR.members,
        **{f"normal_{lane}": shape(formats.NORMAL) for lane in LANES},
        "offset": shape(formats.OFFSET),
    }
)
CONSTRAINED = data.StructLayout({**TERMS.members, **BOND_CODES})
RELAXED = data.StructLayout({**VECTOR.members, **BOND_CODES})

LINES = data.StructLayout({f"{side}_line": shape(lattice.LINE) for side in BOND_CODES})
OUTLINED = data.StructLayout(
    {**LINES.members, **{f"{side}_drive": shape(formats.LINE_DRIVE) for side in BOND_CODES}, **BOND_CODES}
)
