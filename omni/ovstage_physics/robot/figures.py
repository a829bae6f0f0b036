"""Each axis's figures, from the engine's own masses and dynamics."""

import math
from collections.abc import Iterator

import numpy as np

from ..contract.axes import axes_of
from ..model.cells import FLT_MAX, Array, unbounded
from ..model.changeset import Quantity
from ..model.control import Dynamics
from ..model.data_sheet import JointSheet
from ..simulation.robot_layout import axis_names
from .rig import Rig

_NO_DRIVE, _ACCELERATION_DRIVE = 0, 2
_NUDGE = 0.01  # radians
_SLOWEST = 0.02  # Hz. Below it, what seems to pull an axis back is rounding


def joint_sheets(rig: Rig) -> Iterator[JointSheet]:
    robot, count = rig.robot, len(rig.start)
    if not count:
        return
    sways = _gravity_stiffness(rig)
    rig.pipeline.command(rig.at_rest_in(rig.start))
    size = len(loads := _dynamics(rig, Dynamics.GRAVITY))
    armatures = np.pad(rig.read(Quantity.ARMATURE), (size - count, 0))
    masses = _dynamics(rig, Dynamics.MASS_MATRIX).reshape(size, size) + np.diag(armatures)
    inertias = masses.diagonal()[-count:]
    levers = np.linalg.norm(_dynamics(rig, Dynamics.JACOBIAN).reshape(-1, 6, size)[:, :3, -count:], axis=1).max(axis=0)
    kinds, effort_limits = rig.read(Quantity.DRIVE_TYPE), rig.read(Quantity.MAX_FORCE)
    # PhysX scales an acceleration drive by what the axis moves while the others are free.
    responses = np.linalg.pinv(np.nan_to_num(masses)).diagonal()[-count:]
    scales = np.where(kinds == _ACCELERATION_DRIVE, 1 / responses.clip(1 / FLT_MAX), kinds != _NO_DRIVE)
    stiffnesses, dampings = (scales * rig.read(gain) for gain in (Quantity.STIFFNESS, Quantity.DAMPING))
    for index, ((joint, instance), name) in enumerate(zip(robot.axes, axis_names(robot), strict=True)):
        inertia, per_radian = float(inertias[index]), math.degrees(1) if instance != "linear" else 1
        spring = stiffnesses[index] * per_radian + sways[index]
        rate = math.sqrt(spring / inertia) if spring > 0 and inertia > 0 else 0.0
        swings = rate > math.tau * _SLOWEST
        low, high = unbounded(rig.limits[index]).tolist()
        yield JointSheet(
            joint,
            instance,
            label=name,
            start=float(rig.start[index]),
            limits=(low, high),
            stiffness=float(stiffnesses[index]),
            damping=float(dampings[index]),
            effort_limit=float(unbounded(effort_limits[index])) if kinds[index] != _NO_DRIVE else 0.0,
            gravity_effort=float(loads[index - count]),
            inertia=inertia,
            lever=float(levers[index]),
            natural_frequency=rate / math.tau if swings else None,
            damping_ratio=float(dampings[index] * per_radian / (2 * inertia * rate)) if swings else None,
            mimic=next((axis.mimic for axis in axes_of(robot.stage.prim(joint)) if axis.instance == instance), None),
        )


def _gravity_stiffness(rig: Rig) -> Array:
    """How each hinge's load grows as it turns, for a radian. It is what makes a pendulum swing."""
    count = len(rig.start)
    sways = np.zeros(count)
    for index in (index for index, axis in enumerate(rig.robot.axes) if axis.is_angular):
        for sign in (1, -1):
            rig.pipeline.command(rig.at_rest_in(rig.start + sign * math.degrees(_NUDGE) * np.eye(count)[index]))
            sways[index] += sign * _dynamics(rig, Dynamics.GRAVITY)[index - count] / (2 * _NUDGE)
    return sways


def _dynamics(rig: Rig, which: Dynamics) -> Array:
    values: Array = rig.pipeline.engine.dynamics((rig.robot.built.key,), which)[0]
    return values
