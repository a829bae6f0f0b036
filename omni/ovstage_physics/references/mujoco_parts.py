"""The bodies, joints and geoms of a compiled MJCF, with their partners in the stage and their built values."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ..analysis.geometry import placed
from ..analysis.robot_model import RobotModel
from ..lint.contexts import StageContext
from ..model.cells import Array
from ..model.control import AxisName
from ..model.errors import InputError
from ..model.extras import install_command
from ..model.paths import name_of
from ..model.transforms import compose
from .values import BuiltValues

_Z_UP_TO_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
_UNLIMITED = (-math.inf, math.inf)


class Parts(NamedTuple):
    """MuJoCo's index for each of our paths."""

    bodies: dict[str, int]
    axes: dict[AxisName, int]
    geoms: dict[str, int]
    ours_alone: list[str]
    theirs_alone: list[str]
    world: Array  # from MuJoCo's frame to ours, in metres


class Actuator(NamedTuple):
    """At its joint, its effort is gain * control + offset - stiffness * qpos - damping * qvel."""

    column: int  # of the controls
    gain: float
    offset: float
    stiffness: float
    damping: float
    controls: tuple[float, float]
    efforts: tuple[float, float]

    def control_for(self, effort: Array) -> Array:
        return np.asarray((effort - self.offset) / self.gain)


def mujoco_module() -> Any:
    try:
        import mujoco
    except ImportError:
        raise InputError(f"MuJoCo is not installed. Run: {install_command('mujoco')}") from None
    return mujoco


def parts_of(model: Any, stage: StageContext, ours: RobotModel) -> Parts:
    mujoco = mujoco_module()
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    kinds = (mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE)
    their_bodies = {model.body(index).name or f"body {index}": index for index in range(1, model.nbody)}
    their_joints = {model.joint(index).name or f"joint {index}": index for index in range(model.njnt)}
    their_joints = {name: index for name, index in their_joints.items() if model.jnt_type[index] in map(int, kinds)}
    own_bodies = {body.path: body for mechanism in ours.mechanisms for body in mechanism.bodies}
    own_joints = {
        joint.path: joint for mechanism in ours.mechanisms for joint in mechanism.joints if len(joint.axes) == 1
    }
    bodies, joints = _by_name(stage, own_bodies, their_bodies), _by_name(stage, own_joints, their_joints)
    poses = compose(np.ones(3), data.xquat[:, [1, 2, 3, 0]], data.xpos)
    world = _Z_UP_TO_Y_UP if stage.units.up_axis == "Y" else np.eye(4)
    if fixed := next((path for path, body in bodies.items() if not model.body_weldid[body]), None):
        world = np.linalg.inv(poses[bodies[fixed]]) @ own_bodies[fixed].pose
    # What has no name is known by where it is.
    for path, body in own_bodies.items():
        there = np.flatnonzero(np.abs(poses @ world - body.pose).max(axis=(1, 2)) < 1e-4).tolist()
        free = [index for index in there if index and not model.body(index).name and index not in bodies.values()]
        bodies |= {path: free[0]} if free and path not in bodies else {}
    for path, joint in own_joints.items():
        own = [index for index in their_joints.values() if model.jnt_bodyid[index] == bodies.get(joint.ends[1])]
        joints |= {path: own[0]} if len(own) == 1 and not model.joint(own[0]).name and path not in joints else {}
    moving = {name: index for name, index in their_bodies.items() if model.body_weldid[index]}
    return Parts(
        bodies,
        {own_joints[path].axes[0].name: joint for path, joint in joints.items()},
        _geoms(model, placed(data.geom_xpos, world), ours, bodies),
        sorted({*own_bodies, *own_joints} - {*bodies, *joints}),
        [
            name
            for named, matched in ((moving, bodies), (their_joints, joints))
            for name, index in named.items()
            if index not in matched.values()
        ],
        world,
    )


def actuators_on(model: Any, joint: int) -> list[Actuator]:
    """Those whose effort is linear in their control and in the joint's state."""
    mujoco, found = mujoco_module(), []
    for index in range(model.nu):
        actuator = model.actuator(index)
        is_on_it = actuator.trntype[0] == mujoco.mjtTrn.mjTRN_JOINT.value and actuator.trnid[0] == joint
        is_linear = (
            actuator.gaintype[0] == mujoco.mjtGain.mjGAIN_FIXED.value
            and actuator.biastype[0] <= mujoco.mjtBias.mjBIAS_AFFINE.value
        )
        is_direct = actuator.dyntype[0] != mujoco.mjtDyn.mjDYN_INTEGRATOR.value
        if is_on_it and is_linear and is_direct and (gear := actuator.gear[0]) and actuator.gainprm[0]:
            offset, slope, drag = actuator.biasprm[:3] * bool(actuator.biastype[0]) * gear
            controls = tuple(actuator.ctrlrange) if actuator.ctrllimited[0] else _UNLIMITED
            low, high = sorted(actuator.forcerange * gear) if actuator.forcelimited[0] else _UNLIMITED
            gain = actuator.gainprm[0] * gear
            found.append(Actuator(index, gain, offset, -slope * gear, -drag * gear, controls, (low, high)))
    return found


def built_values(model: Any, data: Any, parts: Parts) -> BuiltValues:
    bodies = {}
    for path, body in parts.bodies.items():
        if model.body_weldid[body]:  # the mass of what is fixed to the world plays no part
            turn = compose(np.ones(3), model.body_iquat[body][[1, 2, 3, 0]], np.zeros(3))[:3, :3]
            bodies[path] = {
                "mass": float(model.body_mass[body]),
                "centre": model.body_ipos[body],
                "inertia": turn.T @ np.diag(model.body_inertia[body]) @ turn,
                "has_gravity": bool(model.body_gravcomp[body] != 1),
                "dampings": (0.0, 0.0),
            }
    return BuiltValues(bodies, {axis: _joint_values(model, data, joint) for axis, joint in parts.axes.items()})


def _joint_values(model: Any, data: Any, joint: int) -> dict[str, Any]:
    """Its servos and its spring are one drive. Positions count from the pose that USD authors."""
    address, dof, actuators = model.jnt_qposadr[joint], model.jnt_dofadr[joint], actuators_on(model, joint)
    zero, spring = model.qpos0[address], float(np.ravel(model.jnt_stiffness[joint])[0])
    values: dict[str, Any] = {
        "limits": tuple(model.jnt_range[joint] - zero) if model.jnt_limited[joint] else _UNLIMITED,
        "armature": model.dof_armature[dof],
        "friction": model.dof_frictionloss[dof],
        "viscous_friction": float(np.ravel(model.dof_damping[dof])[0]),
        "speed_limit": math.inf,
    }
    if len(actuators) != np.count_nonzero(model.actuator_trnid[:, 0][model.actuator_trntype == 0] == joint):
        return values
    servos = [actuator for actuator in actuators if actuator.stiffness or actuator.damping]
    stiffness, damping = spring + sum(servo.stiffness for servo in servos), sum(servo.damping for servo in servos)
    constant = spring * model.qpos_spring[address]
    constant += sum(servo.gain * np.clip(data.ctrl[servo.column], *servo.controls) + servo.offset for servo in servos)
    values |= {"stiffness": stiffness, "damping": damping}
    if stiffness or damping:
        values |= {"target": constant / stiffness - zero} if stiffness else {"target_velocity": constant / damping}
    if actuators and not spring:
        reaches = (
            actuator.efforts
            if actuator in servos
            else np.clip(sorted(actuator.gain * np.array(actuator.controls)), *actuator.efforts)
            for actuator in actuators
        )
        bounds = tuple(model.jnt_actfrcrange[joint]) if model.jnt_actfrclimited[joint] else _UNLIMITED
        values["effort_limit"] = float(np.abs(np.clip(np.sum(list(reaches), axis=0), *bounds)).max())
    return values


def _by_name(stage: StageContext, paths: Iterable[str], theirs: dict[str, int]) -> dict[str, int]:
    """Converters replace what USD does not allow in a name, and may keep the original for display."""
    plain = {re.sub(r"\W", "_", name): index for name, index in theirs.items()} | theirs
    found: dict[str, int] = {}
    for path in paths:
        known = [plain[name] for name in (stage.prim(path).usd.GetDisplayName(), name_of(path)) if name in plain]
        if known and known[0] not in found.values():
            found[path] = known[0]
    return found


def _geoms(model: Any, centres: Array, ours: RobotModel, bodies: dict[str, int]) -> dict[str, int]:
    """Each collider's is the geom of its name on its body, or else the nearest there that collides."""
    found, is_solid = {}, (model.geom_contype | model.geom_conaffinity) != 0
    poses = {body.path: body.pose for mechanism in ours.mechanisms for body in mechanism.bodies}
    for shape in (
        shape for shape in ours.shape_at.values() if shape.is_solid and (not shape.body or shape.body in bodies)
    ):
        is_there = model.geom_bodyid == bodies[shape.body] if shape.body else model.body_weldid[model.geom_bodyid] == 0
        centre = placed(placed((shape.low + shape.high) / 2, shape.frame), poses.get(shape.body, np.eye(4)))
        ranks = [
            (model.geom(geom).name != name_of(shape.path), not is_solid[geom], math.dist(centres[geom], centre), geom)
            for geom in np.flatnonzero(is_there).tolist()
        ]
        if ranks:
            found[shape.path] = min(ranks)[-1]
    return found
