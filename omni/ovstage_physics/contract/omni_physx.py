"""Measured differences between how ovphysx 0.7 and omni.physx 110.0 read a stage, which NVIDIA does not record."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..model import names
from .effective import NEWTON_SEEDS
from .scene import DEFAULT_RATE, steps_per_second
from .view import PrimView

EXTERNAL_FORCES, RATE = "physxScene:enableExternalForcesEveryIteration", "physxScene:timeStepsPerSecond"


class Divergence(NamedTuple):
    column: str
    ours: Any
    theirs: Any  # None where it reads no such column
    text: str


def divergences(prim: PrimView) -> Iterator[Divergence]:
    if prim.type_name == names.SCENE:
        is_physx = names.PHYSX_SCENE in prim.schemas
        if not (is_physx and (prim.is_authored(EXTERNAL_FORCES) or prim.parsed("physxScene:solverType") != "TGS")):
            yield UNAUTHORED_EXTERNAL_FORCES
        if (ours := steps_per_second(prim.row)) != (theirs := rate_of(prim)):
            text = f"only ovphysx reads newton:timeStepsPerSecond: it runs at {ours} Hz, not {theirs}"
            yield Divergence(RATE, ours, theirs, text)
    elif prim.type_name in names.JOINT_TYPES:
        for seed in dict.fromkeys(NEWTON_SEEDS.values()):
            if value := prim.number(seed):
                yield Divergence(seed, value, None, f"only ovphysx reads {seed}, and omni.physx 110.0 does not")


def rate_of(scene: PrimView) -> int:
    """The step rate of omni.physx, in Hz."""
    return int(scene.parsed(RATE)) if names.PHYSX_SCENE in scene.schemas and scene.parsed(RATE) >= 1 else DEFAULT_RATE


UNAUTHORED_EXTERNAL_FORCES = Divergence(
    EXTERNAL_FORCES,
    True,
    False,
    "the default of enableExternalForcesEveryIteration is true in ovphysx, and false in omni.physx",
)
