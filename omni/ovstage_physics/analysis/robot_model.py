"""The bodies, joints and surroundings of a stage as plain data, in SI units and radians."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..model.axis import Axis
from ..model.cells import Array
from .geometry import Shape, placed

WELD = "PhysicsFixedJoint"


@dataclass(frozen=True, eq=False)
class Body:
    path: str
    pose: Array  # (4, 4), at the start
    mass: float = 1.0
    centre: Array = field(default_factory=lambda: np.zeros(3))  # of mass, in its own frame
    inertia: Array = field(default_factory=lambda: np.zeros((3, 3)))  # about that
    shapes: tuple[Shape, ...] = ()
    dampings: tuple[float, float] = (0.0, 0.0)  # linear and angular, in 1/s
    has_gravity: bool = True
    is_root: bool = False  # of an articulation

    @cached_property
    def colliders(self) -> list[Shape]:
        return [shape for shape in self.shapes if shape.is_solid]

    @cached_property
    def outline(self) -> list[Shape]:
        """The body's colliders, or its visuals if it has none."""
        return self.colliders or list(self.shapes)

    @cached_property
    def corners(self) -> Array:
        """(n, 3): the corners of the outline's bounding boxes, in the body's frame."""
        return np.vstack([np.empty((0, 3)), *(shape.corners for shape in self.outline)])


@dataclass(frozen=True, eq=False)
class Joint:
    path: str
    kind: str  # its prim's type
    ends: tuple[str, str]  # the bodies. "" for the world
    frames: Array  # (2, 4, 4), each in its body's frame
    axes: tuple[Axis, ...] = ()
    is_articulated: bool = True
    is_built: bool = True
    is_breakable: bool = False
    is_coupled: bool = False  # by a tendon or a gear, which move it besides its own drive
    is_spring: bool = False  # its drive stands for a passive spring, which is not meant to hold a pose
    animation: Mapping[tuple[str, str], Array] = field(default_factory=dict)  # of a plain joint: times over values


@dataclass(frozen=True, eq=False)
class Mechanism:
    """Dynamic bodies that are connected by joints. A body with no joint is a mechanism too."""

    bodies: tuple[Body, ...]  # in the order of their paths
    joints: tuple[Joint, ...] = ()

    @property
    def name(self) -> str:
        """The first body's path. Unlike the base, it is the same in every experiment."""
        return self.bodies[0].path

    @property
    def paths(self) -> list[str]:
        """Of its bodies, and then of its joints."""
        return [*self.body_at, *(joint.path for joint in self.joints)]

    @cached_property
    def body_at(self) -> dict[str, Body]:
        return {body.path: body for body in self.bodies}

    @cached_property
    def mounts(self) -> list[Joint]:
        """The joints to the world, or to a static or kinematic body."""
        return [joint for joint in self.joints if len(self._own_ends(joint)) == 1]

    @cached_property
    def base(self) -> Body:
        if self.mounts:
            return self._own_ends(self.mounts[0])[0]
        named_second = {joint.ends[1] for joint in self.joints}
        roots = [body for body in self.bodies if body.is_root]
        parents = [body for body in self.bodies if body.path not in named_second]
        return max(roots or parents or self.bodies, key=lambda body: (len(self._joints_on[body.path]), body.mass))

    @cached_property
    def mass(self) -> float:
        return sum(body.mass for body in self.bodies)

    @cached_property
    def colliders(self) -> list[Shape]:
        return [collider for body in self.bodies for collider in body.colliders]

    @cached_property
    def corners(self) -> Array:
        """(n, 3): the corners of the colliders' bounding boxes at the start, in world space."""
        boxes = (placed(shape.corners, body.pose) for body in self.bodies for shape in body.colliders)
        return np.vstack([np.empty((0, 3)), *boxes])

    @cached_property
    def size(self) -> float:
        """The longest side of its bounding box, in metres. Tolerances are fractions of this."""
        outlines = [placed(body.corners, body.pose) for body in self.bodies]
        origins = [body.pose[3:, :3] for body in self.bodies] if self.joints or not len(outlines[0]) else []
        size = float(np.ptp(np.vstack([*outlines, *origins]), axis=0).max())
        return size if 0 < size < math.inf else 1.0

    @cached_property
    def loop_joints(self) -> list[Joint]:
        return [joint for joint in self.joints if joint not in self.children]

    @cached_property
    def children(self) -> dict[Joint, Body]:
        """The child body of each joint in a spanning tree from the base, parents first.

        The other joints close loops.
        """
        children = {self.mounts[0]: self.base} if self.mounts else {}
        reached, waiting = {self.base}, list(self._joints_on[self.base.path])
        while waiting:
            waiting.remove(joint := min(waiting, key=_likeliness_to_close_a_loop))
            if fresh := [body for body in self._own_ends(joint) if body not in reached]:
                children[joint] = fresh[0]
                reached.add(fresh[0])
                waiting += (further for further in self._joints_on[fresh[0].path] if further is not joint)
        return children

    def subtree(self, joint: Joint) -> list[Body]:
        """The joint's child and all its descendants. For a joint that closes a loop, its two bodies."""
        return self._subtrees.get(joint) or self._own_ends(joint)

    def carrying(self, body: str) -> Iterator[Joint]:
        """The joints from a body back to the base."""
        while joint := self._parent_joints.get(body):
            yield joint
            body = joint.ends[joint.ends[0] == body]

    def sign(self, joint: Joint) -> int:
        """-1 where the joint's body0 is the child, and else 1."""
        return -1 if joint in self.children and self.children[joint].path == joint.ends[0] else 1

    @cached_property
    def in_loops(self) -> set[Joint]:
        """The joints of its closed linkages."""
        chains = ((set(self.carrying(joint.ends[0])), set(self.carrying(joint.ends[1]))) for joint in self.loop_joints)
        return {*self.loop_joints, *(joint for first, second in chains for joint in first ^ second)}

    @cached_property
    def _parent_joints(self) -> dict[str, Joint]:
        return {body.path: joint for joint, body in self.children.items()}

    @cached_property
    def _subtrees(self) -> dict[Joint, list[Body]]:
        found = {joint: [body] for joint, body in self.children.items()}
        for joint, body in reversed(self.children.items()):
            if parent := self._parent_joints.get(joint.ends[joint.ends[0] == body.path]):
                found[parent] += found[joint]
        return found

    @cached_property
    def _joints_on(self) -> dict[str, list[Joint]]:
        found: dict[str, list[Joint]] = {body.path: [] for body in self.bodies}
        for joint in self.joints:
            for body in self._own_ends(joint):
                found[body.path].append(joint)
        return found

    def _own_ends(self, joint: Joint) -> list[Body]:
        return [self.body_at[end] for end in dict.fromkeys(joint.ends) if end in self.body_at]


@dataclass(frozen=True, eq=False)
class RobotModel:
    mechanisms: tuple[Mechanism, ...]
    fixed_shapes: tuple[Shape, ...] = ()  # those that are static, and those of kinematic bodies
    gravity: Array = field(default_factory=lambda: np.array([0, 0, -9.81]))
    up_axis: Array = field(default_factory=lambda: np.array([0.0, 0, 1]))
    kinematic_poses: Mapping[str, Array] = field(default_factory=dict)  # at the start

    @cached_property
    def g(self) -> float:
        return float(np.linalg.norm(self.gravity))

    @cached_property
    def up(self) -> Array:
        return -self.gravity / self.g if 0 < self.g < math.inf else self.up_axis

    @cached_property
    def mechanism_of(self) -> dict[str, Mechanism]:
        """The mechanism of each body and joint, by path."""
        return {path: mechanism for mechanism in self.mechanisms for path in mechanism.paths}

    @cached_property
    def shape_at(self) -> dict[str, Shape]:
        moving = (shape for mechanism in self.mechanisms for body in mechanism.bodies for shape in body.shapes)
        return {shape.path: shape for shape in (*self.fixed_shapes, *moving)}


def _likeliness_to_close_a_loop(joint: Joint) -> tuple[bool, bool, bool, str]:
    return not joint.is_articulated, not joint.is_built, joint.kind == WELD, joint.path
