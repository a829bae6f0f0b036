"""A picture of what the engine built, as plain data. Transforms are as in USD, and lengths in stage units."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .cells import Array
from .finding import Finding
from .paths import ROOT, lineage
from .repair import Verb
from .transforms import IDENTITY
from .units import Units

WORLD = ""  # the body of an instance that does not move
_CENTRE = "physics:centerOfMass"
_LIMP_ROBOT = "robot-without-drives"
_OF_MASS = (_CENTRE, "physics:diagonalInertia", "physics:principalAxes")


class Layer(StrEnum):
    COLLIDERS = "colliders"
    VISUALS = "visuals"
    JOINTS = "joints"
    MASSES = "masses"
    CONTACTS = "contacts"

    @property
    def is_on_top(self) -> bool:
        """Its marks lie inside the bodies, and are drawn over them."""
        return self not in (Layer.COLLIDERS, Layer.VISUALS)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles and lines that many instances may share."""

    points: Array  # (n, 3)
    triangles: Array  # (n, 3), indices into the points
    lines: Array  # (n, 2)

    @cached_property
    def corners(self) -> Array:
        """(8, 3), of its bounding box."""
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        return np.where(list(np.ndindex(2, 2, 2)), high, low)


class Instance(NamedTuple):
    """A mesh that is placed on a body, and stands for a prim."""

    layer: Layer
    prim: str
    body: str  # that it moves with
    mesh: Mesh
    frame: Array  # from the mesh to the body
    is_transparent: bool = False
    material: str | None = None


class Body(NamedTuple):
    pose: Array
    mechanism: str  # the same for all bodies that are joined
    size: float  # of that mechanism
    weight: float  # of that mechanism, on Earth


@dataclass(frozen=True, eq=False)
class Drawing:
    instances: tuple[Instance, ...]
    bodies: dict[str, Body]
    values: dict[str, dict[str, str]]  # for each prim, what the engine has for it, in words
    units: Units
    left_out: tuple[str, ...]  # sentences

    @cached_property
    def poses(self) -> dict[str, Array]:
        return {WORLD: IDENTITY} | {path: body.pose for path, body in self.bodies.items()}

    def at(self, prims: Iterable[str]) -> list[int]:
        """The instances that stand for some prims. A body stands for its own parts, and not for the links below it."""
        found = {index for prim in prims if prim != ROOT for index in self._by_prim.get(prim, ())}
        return sorted(found)

    def highlighted_by(self, finding: Finding) -> list[int]:
        """The instances at a finding's cause, or else at what its fix edits, or else at what it affects."""
        if finding.id == _LIMP_ROBOT:  # it stands on the articulation's root, and is about its joints
            marks = (instance for instance in self.instances if instance.layer is Layer.JOINTS)
            return self.at(instance.prim for instance in marks if instance.body in finding.affected)
        layers = list(Layer)
        if finding.column in _OF_MASS:
            layers.insert(0, Layer.MASSES)
        found: set[int] = set()
        for prims in (finding.prims, edited_prims(finding), finding.affected):
            for prim in prims:
                own = self.at([prim]) or self.at([next((path for path in lineage(prim) if path in self.bodies), ROOT)])
                by_layer = ([index for index in own if self.instances[index].layer is layer] for layer in layers)
                found.update(next(filter(None, by_layer), ()))
            if found:
                break
        if finding.column == _CENTRE:  # and not the box of its inertia
            return sorted(index for index in found if not self.instances[index].is_transparent)
        return sorted(found)

    def corners(self, instances: Iterable[Instance], poses: Mapping[str, Array] | None = None) -> Array:
        """Points in world space that enclose some instances."""
        placed = [
            (instance.mesh.corners, instance.frame @ (poses or self.poses)[instance.body]) for instance in instances
        ]
        return np.concatenate([np.empty((0, 3)), *(points @ frame[:3, :3] + frame[3, :3] for points, frame in placed)])

    @cached_property
    def _by_prim(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for index, instance in enumerate(self.instances):
            is_of_a_joint = instance.layer is Layer.JOINTS
            for path in (*lineage(instance.prim), instance.material):
                if path and (path not in self.bodies or (path == instance.body and not is_of_a_joint)):
                    found.setdefault(path, []).append(index)
        return found


def edited_prims(finding: Finding) -> tuple[str, ...]:
    """Those on which its fix sets a value. For a MuJoCo actuator, which is not drawn, that is its joint."""
    return tuple(
        dict.fromkeys(opinion.prim for opinion in finding.repair or finding.proposal if opinion.verb is Verb.SET)
    )
