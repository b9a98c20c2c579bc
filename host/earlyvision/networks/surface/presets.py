"""The surface network's constants: what each means, and how far `earlyvision fit` may move it."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from ...choices import Effort
from ...fitting.constants import Constant, Constants
from .summary import Sampling


def _fitted(low: float, high: float, step: float, sets: str = "*") -> Any:
    return field(default=0.0, metadata={"constant": Constant("", low, high, step, sets)})


@dataclass(frozen=True)
class Law:
    """The constants of one round. The symbols are those of docs/guides/surface.md.

    Resistances are in octaves. Scales are in octaves over the samples' σ, or for the guide over a grey level.
    """

    first_scale: float = _fitted(-12, 12, 0.2)  # t
    last_scale: float = _fitted(-12, 12, 0.2)
    bulge: float = _fitted(-6, 6, 0.15)  # what t gains half way through
    first_resistance: float = _fitted(-20, 16, 0.2)  # R_d
    last_resistance: float = _fitted(-20, 16, 0.2)
    omega: float = _fitted(0.8, 1.9375, 0.03)
    power: float = _fitted(0, 4, 0.04)  # a
    rest: float = _fitted(-8, 8, 0.2)  # u0
    sample_bias: float = _fitted(-7.75, 7.75, 0.15)  # s
    eta: float = _fitted(-3, 0, 0.15)  # log2 η, rounded, of which −3 stands for no η
    lean: float = _fitted(-2, 1.9, 0.1, "*/[!s]*")  # k, which `sparse` and `spiky` sets lack
    skew: float = _fitted(-1.9, 1.9, 0.1, "*/lines*")  # what t gains across scan lines, and loses along them
    near_scale: float = _fitted(-6, 12, 0.2)  # the outlier neuron's t, for a sample before the surface
    near_power: float = _fitted(0, 8, 0.1)
    far_scale: float = _fitted(-6, 12, 0.2)
    far_power: float = _fitted(0, 8, 0.1)
    tolerance: float = _fitted(-2, 16, 0.15)  # θ
    agreeing: float = _fitted(-3, 3, 0.03)  # the doubt for each neighbour that agrees
    nearer: float = _fitted(-3, 3, 0.06)
    lone: float = _fitted(-12, 12, 0.3)
    mixed: float = _fitted(-12, 12, 0.3)
    guide_gain: float = _fitted(0, 8, 0.1, "*-guided")  # g
    guide_knee: float = _fitted(-1, 8, 0.15, "*-guided")  # g0

    @classmethod
    def of(cls, constants: Constants, part: str) -> Self:
        return cls(**{each.name: constants.get(f"{part}.{each.name}", 0.0) for each in fields(cls)})

    def raised(self, scale: float, resistance: float) -> Self:
        """Return the law with all its scales of depth, and its data resistance, so many octaves higher."""
        scales = "first_scale", "last_scale", "near_scale", "far_scale", "tolerance"
        gains = dict.fromkeys(scales, scale) | dict.fromkeys(
            ["first_resistance", "last_resistance"], resistance
        )
        return replace(self, **{name: getattr(self, name) + gain for name, gain in gains.items()})

    def two_sided(self) -> Self:
        """Return the law without its preference for near or far, which heights do not have."""
        scale, power = min(self.near_scale, self.far_scale), max(self.near_power, self.far_power)
        return replace(
            self, lean=0, nearer=0, near_scale=scale, far_scale=scale, near_power=power, far_power=power
        )


def _part(part: str) -> list[Constant]:
    return [each.metadata["constant"]._replace(name=f"{part}.{each.name}") for each in fields(Law)]


CONSTANTS = [
    *_part("coarse"),  # levels 2 and up
    Constant("coarse.scale_growth", -3, 3, 0.15),
    Constant("coarse.resistance_growth", -6, 3, 0.15),
    *_part("middle"),  # level 1
    *_part("fine"),  # level 0
    # The second round of level 0 has the first one's bond codes.
    *(each._replace(sets=f"full{each.sets}") for each in _part("polish") if "guide" not in each.name),
]


def set_name(effort: Effort, sampling: Sampling, guided: bool) -> str:
    return f"{effort}/{sampling}{'-guided' if guided else ''}"
