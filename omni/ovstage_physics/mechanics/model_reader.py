"""Reading a stage's mechanisms, and its RobotModel."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from ..analysis.geometry import Shape
from ..analysis.robot_model import Body, Joint, Mechanism, RobotModel
from ..contract.axes import axes_of
from ..contract.derived import gravity
from ..contract.joint_columns import GEAR, RACK
from ..contract.joints import is_bound
from ..contract.scene import simulated_scenes
from ..lint.contexts import PrimContext, StageContext
from ..lint.mjcf import is_mere_spring
from ..model import names
from ..model.axis import Axis
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.joint_graph import ends_of
from ..model.paths import ROOT
from ..model.readback import BuiltKind
from ..model.transforms import compose
from .shapes import rigid_pose, shapes_of

ShapeCache: TypeAlias = dict[str, tuple[Shape, ...]]  # by body, and under "" those of none


class ModelReader:
    """Bodies are read where the engine has them now. A cache of shapes serves while no geometry is edited."""

    def __init__(self, stage: StageContext, cache: ShapeCache | None = None, *, with_shapes: bool = True) -> None:
        if with_shapes:
            stage.prefetch(None)
        self._stage, self._cache, self._has_shapes = stage, {} if cache is None else cache, with_shapes
        now = stage.poses()
        poses = compose(np.ones(3), now.orientations, now.positions * stage.units.meters_per_unit)
        self._poses: dict[str, Array] = dict(zip(now.paths, poses, strict=True))

    def model(self, about: Collection[str] | None = None, *, with_surroundings: bool = True) -> RobotModel:
        """With `about`, it has only the mechanisms of those bodies."""
        stage = self._stage
        pull = np.array(gravity(stage, next(iter(simulated_scenes(stage.rows)), None))) * stage.units.meters_per_unit
        fixed: list[Shape] = []
        if with_surroundings and (about is None or about):
            bodies = map(stage.prim, sorted(stage.rows.with_schema(names.RIGID_BODY)))
            fixed += self._shapes("")
            for body in (body for body in bodies if body.usd and not self._is_moving(body)):
                shapes = self._shapes(body.path)
                fixed += shapes if body.path in self._poses else (_made_static(shape, body) for shape in shapes)
        mechanisms = tuple(self.mechanisms(self._poses if about is None else about))
        kinematic = {shape.body: self._poses[shape.body] for shape in fixed if shape.body}
        return RobotModel(mechanisms, tuple(fixed), pull, -np.array(stage.units.down), kinematic)

    def mechanisms(self, bodies: Iterable[str]) -> list[Mechanism]:
        groups = list(self._groups(bodies))
        graph = self._stage.graph
        read = self.bodies([path for members in groups for path in members if not graph.is_joint(path)])
        frames = self._joint_frames([path for members in groups for path in members if path not in read])
        return [
            Mechanism(
                tuple(read[path] for path in members if path in read),
                tuple(self._joint(self._stage.prim(path), frames[path]) for path in members if path not in read),
            )
            for members in groups
        ]

    def bodies(self, paths: Collection[str]) -> dict[str, Body]:
        metres, kilograms = self._stage.units.meters_per_unit, self._stage.units.kilograms_per_unit
        masses, found = self._stage.engine.mass_properties(tuple(paths)) if paths else {}, {}
        for prim in map(self._stage.prim, paths):
            mass, centre, inertia = masses.get(prim.path, (0.0, np.zeros(3), np.zeros((3, 3))))
            found[prim.path] = Body(
                prim.path,
                self._poses[prim.path],
                mass * kilograms,
                centre.astype(float) * metres,
                inertia.astype(float) * kilograms * metres**2,
                self._shapes(prim.path),
                (prim.parsed("physxRigidBody:linearDamping"), prim.parsed("physxRigidBody:angularDamping")),
                has_gravity=not prim.parsed("physxRigidBody:disableGravity"),
                is_root=names.ARTICULATION_ROOT in prim.schemas,
            )
        return found

    def _groups(self, bodies: Iterable[str]) -> Iterator[list[str]]:
        stage, seen = self._stage, set[str]()

        def leads_on(path: str) -> bool:
            prim = stage.prim(path)
            if stage.graph.is_joint(path):
                return bool(prim.parsed("physics:jointEnabled")) and prim.type_name not in (GEAR, RACK)
            return self._is_moving(prim)

        for start in sorted(bodies):
            if start not in seen and self._is_moving(stage.prim(start)):
                seen.update(members := sorted(stage.graph.connected(start, through=leads_on)))
                yield members

    def _is_moving(self, body: PrimContext) -> bool:
        return body.is_dynamic and body.path in self._poses and bool(body.usd)

    def _shapes(self, body: str) -> tuple[Shape, ...]:
        if not self._has_shapes:
            return ()
        if body not in self._cache:
            with np.errstate(all="ignore"):
                self._cache[body] = tuple(shapes_of(self._stage.prim(body) if body else None, self._stage))
        return self._cache[body]

    def _ends(self, joint: str) -> tuple[str, str]:
        """Its two bodies. An end on anything that the engine does not move is the world, which is empty."""
        bodies = map(self._stage.graph.body_of, ends_of(self._stage.rows[joint]))
        first, second = (body if body and body in self._poses else "" for body in bodies)
        return first, second

    def _joint_frames(self, joints: Sequence[str]) -> dict[str, Array]:
        """(2, 4, 4) for each, in its bodies' frames. All at once, they cost hardly more than one."""
        stage, graph = self._stage, self._stage.graph
        frames = np.reshape(list(map(graph.joint_frames, joints)), (-1, 2, 4, 4))
        bodies = np.reshape([graph.world(end or ROOT) for joint in joints for end in self._ends(joint)], frames.shape)
        return dict(zip(joints, rigid_pose(frames, stage) @ np.linalg.inv(rigid_pose(bodies, stage)), strict=True))

    def _joint(self, prim: PrimContext, frames: Array) -> Joint:
        stage = self._stage
        axes, is_articulated = axes_of(prim), prim.is_built_as(BuiltKind.LINK_JOINT)
        couplings = (stage.prim(path).type_name for path, _ in stage.rows.referrers(prim.path))
        return Joint(
            prim.path,
            prim.type_name,
            self._ends(prim.path),
            frames,
            tuple(axis.in_si(stage.units) for axis in axes),
            is_articulated,
            is_built=prim.is_built_as(BuiltKind.JOINT | BuiltKind.LINK_JOINT),
            is_breakable=any(is_bound(prim.parsed(f"physics:break{name}")) for name in ("Force", "Torque")),
            is_coupled=any(api.startswith("PhysxTendon") for api in prim.schemas)
            or not {GEAR, RACK}.isdisjoint(couplings),
            is_spring=bool(prim.usd) and is_mere_spring(prim),
            animation={} if is_articulated or not prim.usd else dict(_animation(prim, axes)),
        )


def _animation(joint: PrimContext, axes: list[Axis]) -> Iterator[tuple[tuple[str, str], Array]]:
    """A trace has no targets for a joint outside an articulation."""
    usd = joint.stage.usd
    for axis, name in ((axis, name) for axis in axes for name in ("targetPosition", "targetVelocity")):
        attribute = joint.usd.GetAttribute(axis.drive_column(name))
        if attribute and attribute.ValueMightBeTimeVarying():
            codes = attribute.GetTimeSamples()
            values = np.array([attribute.Get(code) or 0.0 for code in codes], float)
            seconds = (np.array(codes) - usd.GetStartTimeCode()) / usd.GetTimeCodesPerSecond()
            yield (
                (axis.instance, name),
                np.array([seconds, values * joint.units.si_factor(Quantity.JOINT_POSITION, axis.is_angular)]),
            )


def _made_static(shape: Shape, body: PrimContext) -> Shape:
    """That of a body which the engine did not build as one."""
    return replace(shape, body="", frame=shape.frame @ rigid_pose(body.world, body.stage))
