"""The ways in which a stage is run. What has nothing to stand on is held in the air, and then set on a floor."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..analysis import tolerances
from ..analysis.contact_symptoms import floor_beside
from ..analysis.detectors import ALL, Detector
from ..analysis.geometry import placed
from ..analysis.robot_model import Mechanism, RobotModel
from ..analysis.run import Run
from ..analysis.symptom import Kind, Symptom
from ..lint.contexts import StageContext
from ..mechanics import fixtures
from ..model.cells import Array
from ..model.repair import Repair
from ..model.scenario import Scenario

_OF_A_FLOOR = (Kind.FALL_THROUGH, Kind.SINKING, Kind.HOVERING)


class Setup(NamedTuple):
    scenario: Scenario
    changed: frozenset[str] = frozenset()  # the mechanisms that its remark is about
    judge: Callable[[Run, Symptom], Symptom | None] = lambda run, symptom: symptom  # None for one that does not count
    detectors: Sequence[Detector] = ALL
    floor: float | None = None  # the height of the ground plane that it adds, in metres


def setups_of(stage: StageContext, model: RobotModel, scenario: Scenario) -> Iterator[Setup]:
    loose = unsupported(model) if 0 < model.g < np.inf else []
    if not loose:
        yield Setup(scenario)
        return
    robots = [mechanism for mechanism in loose if mechanism.joints]
    held = replace(scenario, edits=(mounts_for(stage, robots),), remark="The base was held in the air." * bool(robots))
    yield Setup(held, frozenset(robot.name for robot in robots))
    solid = [mechanism for mechanism in loose if len(mechanism.corners)]
    if np.isfinite(lowest := min((float((mechanism.corners @ model.up).min()) for mechanism in solid), default=np.nan)):
        names = frozenset(mechanism.name for mechanism in solid)
        spared = [
            body.path for mechanism in model.mechanisms if mechanism.name not in names for body in mechanism.bodies
        ]
        floor = fixtures.floor(model.up, lowest / stage.units.meters_per_unit, spared)
        yield Setup(
            replace(scenario, edits=(floor,), remark="A ground plane was added."), names, _on_the_floor, floor=lowest
        )


def mounts_for(stage: StageContext, robots: Sequence[Mechanism]) -> Repair:
    mounts = (
        fixtures.mount(stage, robot.base.path, f"/OvstagePhysicsMount{index}") for index, robot in enumerate(robots)
    )
    return tuple(opinion for mount in mounts for opinion in mount)


def unsupported(model: RobotModel) -> list[Mechanism]:
    """The free mechanisms with nothing below them. A wall beside one, or a picture, does not hold it up."""
    upright = fixtures.frame_about(model.up, np.zeros(3))[:3, :3].T

    def box(points: Array) -> Array:
        return np.array([(points @ upright).min(axis=0), (points @ upright).max(axis=0)])

    def is_over(own: Array, below: Array) -> Array:
        return np.asarray((below[:, 0] <= own[1]).all(axis=1) & (below[:, 1, :2] >= own[0, :2]).all(axis=1))

    shapes = [shape for shape in model.fixed_shapes if shape.kind != "Plane" or abs(shape.normal @ model.up) > 0.3]
    poses = model.kinematic_poses
    grounds = np.reshape([box(placed(shape.corners, poses.get(shape.body, np.eye(4)))) for shape in shapes], (-1, 2, 3))
    widths = np.array([np.inf if shape.is_solid else shape.sides[1] for shape in shapes])
    boxes = {
        mechanism: box(np.vstack([mechanism.corners, *(body.pose[3:, :3] for body in mechanism.bodies)]))
        for mechanism in model.mechanisms
    }
    free = [
        mechanism
        for mechanism in model.mechanisms
        if not mechanism.mounts and not (is_over(boxes[mechanism], grounds) & (widths > mechanism.size)).any()
    ]
    free = [
        mechanism
        for mechanism in free
        if not floor_beside(model.fixed_shapes, mechanism.base.pose[3, :3], model.up, mechanism.size)
    ]
    held = np.reshape([boxes[mechanism] for mechanism in boxes.keys() - free], (-1, 2, 3))
    return [mechanism for mechanism in free if not is_over(boxes[mechanism], held).any()]


def _on_the_floor(run: Run, symptom: Symptom) -> Symptom | None:
    """The setup on a ground plane. Only a robot that stands on its links must carry itself: a hand just lies there."""
    mechanism = run.model.mechanism_of[symptom.mechanism]
    contacts = [contact for contact in run.outer_contacts(mechanism) if contact.other == fixtures.FLOOR]
    if symptom.kind in _OF_A_FLOOR:
        return symptom if symptom.part == fixtures.FLOOR else None
    if symptom.kind in (Kind.BLOW_UP, Kind.WHEELSPIN, Kind.OFF_COURSE, Kind.BUMPING):
        return symptom
    feet = {contact.body for contact in contacts if contact.samples[0] <= run.samples(tolerances.LANDING / 4)}
    if mechanism.base.path in feet:
        return None
    if run.is_commanded(mechanism):
        return symptom if len(feet) > 1 else None
    return symptom if symptom.kind in (Kind.OFF_TARGET, Kind.FLING) and len(feet) > 2 else None
