"""The state of a simulation, as the orders that put another one into it."""

from collections.abc import Sequence

import numpy as np

from ..contract.view import StageView
from ..model.cells import Array
from ..model.control import JOINT_STATE, AxisName, BodyState, Command, Orders
from ..model.readback import BodyArrays
from .robot_layout import Robot


def snapshot(
    stage: StageView, robots: Sequence[Robot], bodies: BodyArrays, axes: Sequence[AxisName], joints: Sequence[Array]
) -> Orders:
    """`joints` has the positions and the velocities of the axes, in the engine's units."""
    is_finite = np.isfinite(np.hstack(bodies[1:])).all(axis=1)
    states = {path: state for path, *state, is_usable in zip(*bodies, is_finite, strict=True) if is_usable}
    floating = (robot.built for robot in robots if not robot.built.is_fixed)
    roots = [BodyState(robot.key, *states[robot.links[0]]) for robot in floating if robot.links[0] in states]
    links = {link for robot in robots for link in robot.built.links}
    free = [
        BodyState(path, *state) for path, state in states.items() if path not in links and stage.prim(path).is_dynamic
    ]
    paths, instances = tuple(axis.joint for axis in axes), tuple(axis.instance for axis in axes)
    commands = [
        Command(quantity, paths, values, instances) for quantity, values in zip(JOINT_STATE, joints, strict=True)
    ]
    return Orders(commands if axes else [], (), roots, free)
