"""The ways in which a stage is run. One that has nothing to stand on is held in the air, and then set on a floor."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..analysis.observation import Observation
from ..analysis.symptom import Kind, Symptom
from ..contract.derived import gravity
from ..contract.scene import simulated_scenes
from ..lint.subject import Evidence
from ..mechanics import fixtures
from ..mechanics.mechanism import Mechanism, mechanisms_of
from ..mechanics.obstacle import obstacles_of, phantoms_of
from ..model.cells import Array
from ..model.repair import Repair

_OF_A_FLOOR = (Kind.FALL_THROUGH, Kind.SINKING, Kind.HOVERING)


class Setup(NamedTuple):
    fixtures: Repair
    counts: Callable[[Observation, Symptom], bool]
    remark: str  # for the findings of the mechanisms below
    changed: frozenset[str] = frozenset()


def setups_of(stage: Evidence) -> Iterator[Setup]:
    pull = np.array(gravity(stage, next(iter(simulated_scenes(stage.rows)), None)))
    mechanisms = list(mechanisms_of(stage, stage.poses().paths))
    free = [mechanism for mechanism in mechanisms if not mechanism.mounts]
    if not free or not 0 < np.linalg.norm(pull) < np.inf or any(obstacles_of(stage)) or any(phantoms_of(stage)):
        yield Setup((), lambda run, symptom: True, "")
        return
    robots = [mechanism for mechanism in free if mechanism.joints]
    mounts = (
        fixtures.mount(stage, robot.base.path, f"/OvstagePhysicsMount{index}") for index, robot in enumerate(robots)
    )
    held = tuple(opinion for mount in mounts for opinion in mount)
    on_floor = _on_a_floor(mechanisms, -pull / np.linalg.norm(pull))
    yield Setup(
        held, lambda run, symptom: True, "The base was held in the air.", frozenset(robot.name for robot in robots)
    )
    yield from on_floor


def _on_a_floor(mechanisms: list[Mechanism], up: Array) -> list[Setup]:
    solid = [mechanism for mechanism in mechanisms if not mechanism.mounts and len(mechanism.corners)]
    lowest = min((float((mechanism.corners @ up).min()) for mechanism in solid), default=np.nan)
    if not np.isfinite(lowest):
        return []
    spared = [body.path for mechanism in mechanisms if mechanism.mounts for body in mechanism.bodies]
    names = frozenset(mechanism.name for mechanism in solid)
    return [
        Setup(
            fixtures.floor(up, lowest, spared),
            _is_about_the_floor,
            "The stage has no floor, so it was lent one.",
            names,
        )
    ]


def _is_about_the_floor(run: Observation, symptom: Symptom) -> bool:
    """A hand or a gripper lies there any old how. Only what stands on three links or more should carry itself."""
    mechanism = run.mechanism_of[symptom.mechanism]
    if symptom.kind in _OF_A_FLOOR:
        return symptom.part == fixtures.FLOOR
    if symptom.kind in (Kind.BLOW_UP, Kind.WHEELSPIN, Kind.BUMPING):
        return True
    feet = {one.body for one in run.outer_pressings(mechanism) if one.other == fixtures.FLOOR and one.samples[0] <= 3}
    return symptom.kind in (Kind.OFF_TARGET, Kind.FLING) and len(feet) > 2 and mechanism.base.path not in feet
