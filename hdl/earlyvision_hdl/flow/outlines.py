"""The network that finds the lines of a finished flow, with the memo's term for their continuity."""

from collections.abc import Sequence

from amaranth import Const, Module, Mux, Signal, Value

from ..engine.registers import Registers
from ..lattice.line_processor import logarithm
from ..lib.fixed import saturate
from ..lib.pipeline import Pipeline
from ..raster.filter import Filter
from ..raster.neighbourhood import Neighbourhood
from ..spec import lattice
from ..spec.flow import formats
from ..spec.flow.registers import REGISTERS
from .distance import DISTANCE_LATENCY, distance
from .pixels import LANES, LINES, OUTLINED, RELAXED


def _activate(drive: Value) -> Value:
    return saturate(drive + formats.LINE_HALF, lattice.LINE)


class LineDrive(Filter):
    """Gives the drive of a pixel's north and west bonds, and the lines that those alone would make.

    A drive is the logarithm of the bond's strain over a threshold, which rises with the pixel's speed.
    """

    takes, gives = RELAXED, OUTLINED
    top_fields = LANES
    lag = Neighbourhood.row_age + DISTANCE_LATENCY + 8

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe, own, neighbours = around.pipe, [], {"north": list[Value](), "west": list[Value]()}
        for lane in LANES:
            above, middle, _ = around.column(lane)
            left, centre, _ = around.row(lane, middle)
            own.append(centre)
            neighbours["north"].append(pipe.delay_to(f"north_{lane}", above, pipe.age(centre)))
            neighbours["west"].append(left)

        speed = distance(pipe, "speed", own, (0, 0), lattice.STRAIN)
        limit = registers[REGISTERS.line_threshold] + speed[formats.SPEED_DROPPED_BITS :]
        limit = pipe.register("limit", limit | Const(0, lattice.STRAIN.bits))
        limit = pipe.register("limit_code", logarithm(pipe, limit))
        fields: dict[str, Value] = {}
        for side, neighbour in neighbours.items():
            code = logarithm(pipe, distance(pipe, side, own, neighbour, lattice.STRAIN))
            over = pipe.register(f"{side}_over", pipe.delay_to(f"{side}_code", code, pipe.age(limit)) - limit)
            drive = pipe.register(f"{side}_drive", saturate(over, formats.LINE_DRIVE))
            fields |= {f"{side}_drive": drive, f"{side}_line": _activate(drive)}
        return fields


def _strongest(pipe: Pipeline, name: str, lines: Sequence[Value]) -> Value:
    return pipe.reduce(name, lines, lambda a, b: Mux(a > b, a, b))


class Continuity(Filter):
    """One step of the line processors. Each is rewarded for the strongest line at each of its two ends.

    So a faint stretch of an outline switches on from both sides, whether it runs straight or turns.
    """

    takes = gives = OUTLINED
    top_fields = tuple(LINES.members)
    lag = Neighbourhood.row_age + 7

    def filter(self, m: Module, around: Neighbourhood, registers: Registers) -> dict[str, Value]:
        pipe = around.pipe
        north, west = (_padded(around, name) for name in LINES.members)
        ends = {
            "north": ([north[0, -1], west[-1, 0], west[0, 0]], [north[0, 1], west[-1, 1], west[0, 1]]),
            "west": ([west[-1, 0], north[0, -1], north[0, 0]], [west[1, 0], north[1, -1], north[1, 0]]),
        }
        fields = {}
        for side, (near, far) in ends.items():
            both = _strongest(pipe, f"{side}_near", near) + _strongest(pipe, f"{side}_far", far)
            rewards = registers.table(REGISTERS.rewards, f"{side}_rewards")
            reward = pipe.read(rewards, pipe.register(f"{side}_ends", both[1:]))
            drive = around.later([f"{side}_drive"], pipe.age(reward))[f"{side}_drive"]
            fields[f"{side}_line"] = _activate(pipe.register(f"{side}_input", drive + reward))
            fields[f"{side}_drive"] = pipe.register(f"{side}_drive", drive)
        return fields


def _padded(around: Neighbourhood, field: str) -> dict[tuple[int, int], Signal]:
    """Return a field of the whole window, by row and column. Synthesis drops what is unused."""
    return {
        (down, right): value
        for down, row in enumerate(around.padded_column(field), -1)
        for right, value in enumerate(around.padded_row(f"{field}_{down + 1}", row, 1), -1)
    }
