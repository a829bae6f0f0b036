"""What puts robots back as the stage authors them, while all else runs on."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..contract.effective import effective
from ..contract.joint_columns import DRIVE
from ..contract.view import PrimView, StageView
from ..model.changeset import Quantity
from ..model.command_log import DRIVE_COLUMNS
from ..model.control import AxisName, BodyState, Command
from ..model.transforms import quaternion_of, rigid
from .robot_layout import Robot

_STATE_COLUMNS = {Quantity.JOINT_POSITION: "position", Quantity.JOINT_VELOCITY: "velocity"}
_IN_LOCAL_SPACE = "usd-metadata:customData:physics:localSpaceVelocities"


def authored_commands(stage: StageView, axes: Sequence[AxisName], commanded: Sequence[Quantity]) -> Iterator[Command]:
    """The axes' authored state, and the authored value of each quantity that has been commanded."""
    joints = tuple(axis.joint for axis in axes)
    prims = [(stage.prim(joint), instance) for joint, instance in axes]
    has_gains = Quantity.STIFFNESS in commanded or Quantity.DAMPING in commanded
    for quantity in (*commanded, *([Quantity.MAX_FORCE, Quantity.DRIVE_TYPE] if has_gains else []), *_STATE_COLUMNS):
        yield Command(
            quantity,
            joints,
            np.array([_authored(prim, instance, quantity) for prim, instance in prims], float),
            tuple(axis.instance for axis in axes),
        )


def authored_root(stage: StageView, robot: Robot) -> BodyState:
    root = stage.prim(robot.built.links[0])
    pose = rigid(stage.graph.world(root.path))
    turn = pose[:3, :3] if root.written(_IN_LOCAL_SPACE) else np.eye(3)
    linear, angular = (np.array(root.parsed(f"physics:{name}")) @ turn for name in ("velocity", "angularVelocity"))
    return BodyState(robot.built.key, pose[3, :3], quaternion_of(pose), linear, np.radians(angular))


def _authored(joint: PrimView, instance: str, quantity: Quantity) -> float:
    if quantity in _STATE_COLUMNS:
        return float(joint.parsed(f"state:{instance}:physics:{_STATE_COLUMNS[quantity]}"))
    if quantity in DRIVE_COLUMNS:
        return float(effective(joint, f"drive:{instance}:physics:{DRIVE_COLUMNS[quantity]}"))
    has_a_drive = instance in joint.instances(DRIVE)
    return math.nan if quantity is Quantity.DRIVE_TYPE and has_a_drive else 0.0
