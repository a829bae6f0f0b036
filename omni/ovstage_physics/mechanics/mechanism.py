"""Dynamic bodies that joints tie together. A body with no joint is a mechanism of one."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..lint.bounds import corners_of, solid_parts
from ..lint.subject import Evidence, Subject
from ..model import names
from ..model.cells import Array
from ..model.paths import lineage
from ..model.readback import BuiltKind


@dataclass(frozen=True, eq=False)
class Mechanism:
    stage: Evidence
    bodies: tuple[Subject, ...]  # in the order of their paths
    joints: tuple[Subject, ...]

    @property
    def name(self) -> str:
        """A path that no experiment changes, as it can the base."""
        return self.bodies[0].path

    @cached_property
    def mounts(self) -> list[Subject]:
        """The joints to the world, or to a body that forces do not move."""
        return [joint for joint in self.joints if len(_moving_ends(joint)) == 1]

    @cached_property
    def base(self) -> Subject:
        if self.mounts:
            return _moving_ends(self.mounts[0])[0]
        roots = [body for body in self.bodies if names.ARTICULATION_ROOT in body.schemas]
        named_second = {joint.joined_bodies[-1].path for joint in self.joints}
        parents = [body for body in self.bodies if body.path not in named_second]
        return max(roots or parents or self.bodies, key=lambda body: (len(body.joints), mass_of(body)))

    @cached_property
    def mass(self) -> float:
        return sum(map(mass_of, self.bodies))

    @cached_property
    def colliders(self) -> list[Subject]:
        return [collider for body in self.bodies for collider in solid_parts(body)]

    @cached_property
    def corners(self) -> Array:
        """Those of each collider's box as authored, in world space."""
        return corners_of(self.colliders)

    @cached_property
    def size(self) -> float:
        """The length that its motions are held against."""
        points = np.vstack([self.corners, *(body.world[3, :3] for body in self.bodies)])
        size = float(np.ptp(self.corners if len(self.corners) and not self.joints else points, axis=0).max())
        return size if 0 < size < math.inf else 1 / self.stage.units.meters_per_unit

    @cached_property
    def loop_joints(self) -> list[Subject]:
        return [joint for joint in self.joints if joint.path not in self._children]

    def beyond(self, joint: Subject) -> list[Subject]:
        """The bodies that a joint carries, from its own on. For one that closes a loop, its two ends."""
        if (child := self._children.get(joint.path)) is None:
            return _moving_ends(joint)
        further = (next_one for next_one in child.joints if self._children.get(next_one.path, child) is not child)
        return [child, *(body for next_one in further for body in self.beyond(next_one))]

    def carrying(self, bodies: Iterable[str]) -> list[Subject]:
        """The joints between the base and any of some bodies."""
        wanted = set(bodies)
        return [joint for joint in self.joints if any(body.path in wanted for body in self.beyond(joint))]

    @cached_property
    def paths(self) -> frozenset[str]:
        """Its bodies, colliders and joints, and the prims above them."""
        parts = (*self.bodies, *self.joints, *(collider for body in self.bodies for collider in body.colliders))
        return frozenset(above for part in parts for above in lineage(part.path))

    @cached_property
    def _children(self) -> dict[str, Subject]:
        """The body at the far end of each joint of a tree from the base. Those left over close loops."""
        children = {self.mounts[0].path: self.base} if self.mounts else {}
        reached = {self.base}
        ends = {joint: _moving_ends(joint) for joint in sorted(self.joints, key=_likeliness_to_close_a_loop)}
        while joint := next((one for one in ends if len(ends[one]) == 2 and len(reached & {*ends[one]}) == 1), None):
            (children[joint.path],) = set(ends.pop(joint)) - reached
            reached.add(children[joint.path])
        return children


def mechanisms_of(stage: Evidence, bodies: Iterable[str]) -> Iterator[Mechanism]:
    graph, seen = stage.graph, set[str]()

    def leads_on(path: str) -> bool:
        prim = stage.prim(path)
        return bool(prim.parsed("physics:jointEnabled")) if graph.is_joint(path) else _is_moving(prim)

    for start in sorted(bodies):
        if start not in seen and _is_moving(stage.prim(start)):
            members = sorted(graph.connected(start, through=leads_on))
            seen.update(members)
            joints = tuple(stage.prim(path) for path in members if graph.is_joint(path))
            yield Mechanism(stage, tuple(stage.prim(path) for path in members if not graph.is_joint(path)), joints)


def mass_of(body: Subject) -> float:
    return body.built.mass or 0.0


def _likeliness_to_close_a_loop(joint: Subject) -> tuple[bool, ...]:
    is_excluded, is_weld = joint.parsed(names.EXCLUDED_FROM_ARTICULATION), joint.type_name == "PhysicsFixedJoint"
    return not joint.is_built_as(BuiltKind.LINK_JOINT), not joint.is_built_as(BuiltKind.JOINT), is_excluded, is_weld


def _is_moving(body: Subject) -> bool:
    return body.is_dynamic and body.is_built_as(BuiltKind.BODY | BuiltKind.LINK) and bool(body.usd)


def _moving_ends(joint: Subject) -> list[Subject]:
    return [body for body in joint.joined_bodies if _is_moving(body)]
