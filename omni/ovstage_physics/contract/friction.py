"""The friction between two materials."""

from collections.abc import Callable, Iterable
from operator import mul

from .effective import effective
from .view import StageView

# Of two materials' modes, PhysX takes the later.
_COMBINE: dict[str, Callable[[float, float], float]] = {
    "average": lambda first, second: (first + second) / 2,
    "min": min,
    "multiply": mul,
    "max": max,
}


def combined(modes: Iterable[str], first: float, second: float) -> float:
    return _COMBINE[max(modes, key=list(_COMBINE).index)](first, second)


def combined_friction(stage: StageView, materials: tuple[str, str]) -> tuple[float, float]:
    """The static and the dynamic coefficient. A path with no material stands for the default one."""
    first, second = map(stage.prim, materials)
    modes = [material.parsed("physxMaterial:frictionCombineMode") for material in (first, second)]
    static, dynamic = (
        combined(modes, effective(first, column), effective(second, column))
        for column in ("physics:staticFriction", "physics:dynamicFriction")
    )
    return max(static, dynamic), dynamic
