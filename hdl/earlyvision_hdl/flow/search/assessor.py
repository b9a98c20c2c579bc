"""Judges each block's match by how far its neighbours' lie from it."""

from amaranth import Module, Value

from ...engine.registers import Registers
from ...lib.multiplier import Multiplier
from ...raster.filter import Filter
from ...raster.neighbourhood import Neighbourhood
from ...spec.flow import search
from ...spec.flow.registers import REGISTERS
from ..distance import DISTANCE_LATENCY, distance
from ..pixels import LANES
from .blocks import ASSESSED, CHOSEN

_DISAGREEMENT_AGE = Neighbourhood.row_age + DISTANCE_LATENCY + 3


class Assessor(Filter):
    """Gives each of a frame of blocks its confidence, and keeps a lone match from replacing the flow."""

    takes, gives = CHOSEN, ASSESSED
    top_fields = LANES
    pitch_register = REGISTERS.block_pitch
    lag = _DISAGREEMENT_AGE + Multiplier.latency + 4

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe = around.pipe
        us, vs = (
            [each for n, row in enumerate(around.column(lane)) for each in around.row(f"{lane}_{n}", row)]
            for lane in LANES
        )
        neighbours = [*zip(us, vs, strict=True)]
        own = neighbours.pop(len(neighbours) // 2)
        distances = [
            distance(pipe, f"apart_{number}", own, other, search.NEIGHBOUR_DISTANCE)
            for number, other in enumerate(neighbours)
        ]
        disagreement = pipe.check(pipe.add_up("disagreement", distances), _DISAGREEMENT_AGE)

        late = around.later(["misfit", "replacing"], _DISAGREEMENT_AGE)
        agreement = pipe.register("agreement", pipe.look_up("agreements", search.AGREEMENTS, disagreement))
        fit = pipe.register("fit", pipe.look_up("fits", search.FITS, late["misfit"]))
        confidence = pipe.multiply("confidence", agreement, fit)
        supported = disagreement <= registers[REGISTERS.replacing].max_disagreement
        return {
            "confidence": confidence[search.FIT_FRACTION :],
            "replacing": pipe.delay_to("replacing", late["replacing"] & supported, pipe.age(confidence)),
        }
