"""Faults of a configuration that show only in the built robot."""

from collections.abc import Iterator

import numpy as np

from ..analysis.geometry import Shape, placed
from ..analysis.robot_model import Mechanism
from ..lint.contexts import StageContext
from ..lint.repairs import with_value
from ..lint.rule import Hit
from ..lint.wording import number, quantity
from ..mechanics.model_reader import ModelReader
from ..model.axis import Axis
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.control import Dynamics
from ..model.finding import Finding
from ..rules import RULES
from ..simulation.pipeline import Pipeline
from .overrides import Overrides

_STABLE = 4.0
_MARGIN = 2.0
_DEEP = 0.02  # of the robot's size


def built_slips(pipeline: Pipeline, overrides: Overrides) -> list[Finding]:
    """Of a pipeline that has not been stepped. They stand at USD's columns until they are located."""
    stage = pipeline.diagnosis.stage_context()
    model, explicit, found = (
        ModelReader(stage).model(),
        {actuator.joint for actuator in overrides.actuators},
        list[Finding](),
    )
    for robot in pipeline.robots.robots(pipeline.engine):
        if not explicit.isdisjoint(robot.built.axes):
            masses = pipeline.engine.dynamics((robot.built.key,), Dynamics.MASS_MATRIX)
            own = {axis.name: axis for joint in model.mechanism_of[robot.built.links[0]].joints for axis in joint.axes}
            found += _unstable(stage, [own[name] for name in robot.axes], masses, explicit, 1 / pipeline.rate)
    placed_robots = (
        mechanism
        for mechanism in model.mechanisms
        if any((body.path, "xformOpOrder") in overrides.origins for body in mechanism.bodies)
    )
    return found + [finding for robot in placed_robots for finding in _in_the_floor(stage, robot, overrides)]


def _unstable(stage: StageContext, axes: list[Axis], masses: Array, explicit: set[str], dt: float) -> Iterator[Finding]:
    """An effort that is held through a step is stable while each eigenvalue of M^-1 (kp dt^2 + 2 kd dt) is below 4.

    What the solver computes, as a drive or viscous friction, adds to M.
    """
    size, units = round(masses.size**0.5), stage.units
    base = size - len(axes)
    scales = np.sqrt(
        [
            units.si_factor(Quantity.ARMATURE, turns)
            for turns in (*[False] * (base // 2), *[True] * (base // 2), *(axis.is_angular for axis in axes))
        ]
    )
    is_explicit = np.array([axis.joint in explicit for axis in axes])
    springs, dampers = np.array([(axis.stiffness * dt**2, 2 * axis.damping * dt) for axis in axes]).T
    added = [axis.armature + axis.viscous_friction * dt for axis in axes] + (springs + dampers / 2) * ~is_explicit
    inertia = masses.reshape(size, size) * np.outer(scales, scales) + np.diag(np.pad(added, (base, 0)))
    roots = np.sqrt(((springs + dampers) * is_explicit).clip(min=0))
    if not np.isfinite(inertia).all() or not np.isfinite(roots).all():
        return
    values, modes = np.linalg.eigh(np.linalg.pinv(inertia)[base:, base:] * np.outer(roots, roots))
    if values[-1] <= _STABLE:
        return
    worst = int(np.abs(modes[:, -1]).argmax())
    name, axis, share = "damping" if dampers[worst] > springs[worst] else "stiffness", axes[worst], _STABLE / values[-1]
    alike = [other for other in axes if other.joint in explicit and getattr(other, name) == getattr(axis, name)]
    value = getattr(axis, name) * share / _MARGIN / units.si_factor(Quantity.STIFFNESS, axis.is_angular)
    proposal = (
        opinion
        for other in alike
        for opinion in with_value(stage.prim(other.joint), other.drive_column(name), float(value))
    )
    message = (
        f"Its actuator computes an effort once in each step of {number(dt)} s, and its gains are {number(1 / share)} "
        "times the most that is stable for that step and its inertia. It will buzz between its effort limits."
    )
    prims = tuple(dict.fromkeys([axis.joint, *(other.joint for other in alike)]))
    yield RULES["actuator-unstable"].finding(
        Hit(message, axis.drive_column(name), prims=prims, proposal=tuple(proposal))
    )


def _in_the_floor(stage: StageContext, robot: Mechanism, overrides: Overrides) -> Iterator[Finding]:
    """Isaac Lab's ground is at a height of 0."""
    lows = [(_lowest(shape, body.pose), body.path) for body in robot.bodies for shape in body.colliders]
    if not robot.mounts and lows and (low := min(lows))[0] < -_DEEP * robot.size:
        moved = next(body.path for body in robot.bodies if (body.path, "xformOp:transform") in overrides.origins)
        depth = quantity(-low[0] / stage.units.meters_per_unit, "length", stage.units)
        hit = Hit(f"In its starting pose, {low[1]} is {depth} below the ground.", "xformOp:transform", prims=(moved,))
        yield RULES["start-in-the-floor"].finding(hit)


def _lowest(shape: Shape, pose: Array) -> float:
    """Of what is not a box, the ellipsoid within its box, which is never too low."""
    frame, half = shape.frame @ pose, (shape.high - shape.low) / 2
    if shape.kind == "Cube":
        return float(placed(shape.corners, pose)[:, 2].min())
    return float(placed(shape.low + half, frame)[2] - np.linalg.norm(frame[:3, 2] * half))
