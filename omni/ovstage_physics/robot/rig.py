"""One robot alone, in a private layer over the user's stage."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import product
from typing import NamedTuple

import numpy as np
from pxr import Sdf, Usd

from ..contract.view import StageView
from ..lint.bounds import bounds_in
from ..mechanics import fixtures
from ..model import names
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.contact import Contact
from ..model.control import Command
from ..model.errors import EngineError
from ..model.joint_graph import ends_of
from ..model.paths import lineage
from ..model.transforms import rigid, rotation_matrices, unscaled
from ..simulation.pipeline import FRAME, Pipeline
from ..simulation.prim_state import contacts_of
from ..simulation.robot_layout import Robot
from ..simulation.tracing import Tracing
from ..usd.fixes import apply_repair
from ..usd.private_stage import private_stage

Loader = Callable[[Usd.Stage], Pipeline]


class Run(NamedTuple):
    """Samples of the robot, from before the first step."""

    axes: Array  # (T, axes), in degrees or lengths
    efforts: Array
    positions: Array  # (T, links, 3). The first is the root
    orientations: Array


class Rig:
    """Its arrays have the robot's axes in the engine's order."""

    def __init__(self, pipeline: Pipeline, root_link: str) -> None:
        robot = next((one for one in pipeline.robots.robots(pipeline.engine) if root_link in one.built.links), None)
        if robot is None:
            raise EngineError(f"The robot of {root_link} is no articulation once it is alone, so it cannot be tested.")
        self.pipeline, self.robot, self.units = pipeline, robot, robot.stage.units
        self.per_radian = np.array([np.degrees(1) if axis.is_angular else 1 for axis in robot.axes])
        self.limits = self.read(Quantity.LIMITS).reshape(-1, 2)
        self.start: Array = self.read(Quantity.JOINT_POSITION).clip(*self.limits.T)

    def read(self, quantity: Quantity) -> Array:
        return self.pipeline.engine.joint_values(self.robot.built.axes, (quantity,))[0].astype(float)

    def place(self, positions: Array) -> None:
        """Puts the axes there at rest, and has the drives aim for the start."""
        still = np.zeros_like(positions)
        self._write(Quantity.JOINT_POSITION, positions)
        self._write(Quantity.JOINT_VELOCITY, still)
        self._write(Quantity.TARGET_VELOCITY, still)
        self.aim(self.start)

    def aim(self, targets: Array) -> None:
        self._write(Quantity.TARGET_POSITION, targets)

    def run(self, seconds: float) -> Run:
        tracing = Tracing(self.pipeline, FRAME)
        self.pipeline.step(round(seconds / FRAME))
        trace = tracing.finish()
        axes = [tracing.axes.index(axis) for axis in self.robot.axes]
        links = [trace.bodies.index(link) for link in self.robot.built.links]
        return Run(
            trace.joint_positions[:, axes] * self.per_radian,
            trace.joint_efforts[:, axes],
            trace.positions[:, links],
            trace.orientations[:, links],
        )

    def contacts(self) -> list[Contact]:
        return contacts_of(StageView(self.pipeline.stored_rows), self.pipeline.engine, None)

    def heights(self) -> Array:
        """How far up each corner of each collider's box is now."""
        stage, poses, corners = self.pipeline.diagnosis.evidence(), self.pipeline.engine.poses(), []
        for link in map(stage.prim, self.robot.built.links):
            index = poses.paths.index(link.path)
            for collider in link.colliders:
                box = bounds_in(collider, collider.geometry_below)
                if link.built.shape_count and box is not None:
                    frame = unscaled(collider.world) @ np.linalg.inv(rigid(link.world))
                    on_link = np.array(list(product(*box.T))) @ frame[:3, :3] + frame[3, :3]
                    corners += list(on_link @ rotation_matrices(poses.orientations[index]) + poses.positions[index])
        heights: Array = -np.reshape(corners, (-1, 3)) @ self.units.down
        return heights

    def add_floor(self, height: float) -> None:
        apply_repair(self.pipeline.stage, fixtures.floor(np.negative(self.units.down), height))
        self.pipeline.sync()

    def _write(self, quantity: Quantity, values: Array) -> None:
        if len(values):
            self.pipeline.command([Command(quantity, self.robot.built.axes, values)])


@contextmanager
def rig_of(stage: Usd.Stage, robot: Robot, load: Loader, *, is_held: bool) -> Iterator[Rig]:
    """The robot with all that is joined to it, and nothing else to touch. `is_held` fixes a base that is free."""
    alone = private_stage(stage)
    with Sdf.ChangeBlock():
        for path, stays in _activity(stage, robot).items():
            Sdf.CreatePrimInLayer(alone.GetSessionLayer(), path).active = stays
    if is_held and not is_anchored(robot):
        apply_repair(alone, fixtures.mount(robot.stage, robot.built.links[0], "/OvstagePhysicsMount"))
    with closing(load(alone)) as pipeline:
        yield Rig(pipeline, robot.built.links[0])


def is_anchored(robot: Robot) -> bool:
    """Whether its base is fixed, or it floats and yet a joint ties it to something that does not move."""
    stage, graph = robot.stage, robot.stage.graph

    def is_on(path: str) -> bool:
        return not graph.is_joint(path) or bool(stage.prim(path).parsed("physics:jointEnabled"))

    joints = filter(graph.is_joint, graph.connected(robot.built.links[0], through=is_on))
    moving_ends = (sum(stage.prim(body).is_dynamic for body in graph.bodies_of(joint)) for joint in joints)
    return robot.built.is_fixed or 1 in moving_ends


def _activity(stage: Usd.Stage, robot: Robot) -> dict[str, bool]:
    """Whether each body, collider and joint stays. That is said of its own too: a clone inherits from another robot."""
    rows, graph = robot.stage.rows, robot.stage.graph
    own = set(graph.connected(robot.built.links[0]))
    anchors = (end for path in own if graph.is_joint(path) for end in ends_of(rows[path]))
    needed = {above for path in (*own, *anchors, robot.root_prim) for above in lineage(path)}
    kinds = (*names.JOINT_TYPES, names.POINT_INSTANCER)
    solid = (*rows.with_schema(names.RIGID_BODY), *rows.with_schema(names.COLLIDER))
    activity = {}
    for path in (*solid, *(path for kind in kinds for path in rows.of_type(kind))):
        prim = stage.GetPrimAtPath(path)
        while prim and prim.IsInstanceProxy():
            prim = prim.GetParent()
        if prim and not prim.IsInPrototype():
            editable, is_own_shape = prim.GetPath().pathString, not graph.is_joint(path) and graph.body_of(path) in own
            activity[editable] = is_own_shape or editable in needed
    return activity
