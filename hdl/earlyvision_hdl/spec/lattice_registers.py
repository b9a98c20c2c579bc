"""The registers that every lattice engine has."""

from . import lattice
from .job import MAX_STAGES
from .raster import ChainRegisters
from .registers import Array, Table, number
from .steps import STEP


class LatticeRegisters(ChainRegisters):
    sigmoid = Table(
        "A line processor's outputs for each input U, from the lowest up",
        lattice.SIGMOID_ENTRIES,
        excess=number(lattice.EXCESS, "The bond's resistance R, less max(U, 0)"),
        line=number(lattice.LINE, "The line processor's value V"),
    )
    drives = Table(
        "The strain's part of U, by how far the strain's code lies above the step's threshold",
        lattice.DRIVE_ENTRIES,
        lattice.DRIVE,
    )
    steps = Array("The step that each stage makes, first stage first", MAX_STAGES, **STEP)
