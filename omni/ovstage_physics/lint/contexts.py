"""What a rule may read of a prim and of a stage: the USD, the rows, and what the engine built."""

import math
from collections.abc import Collection, Container, Iterator, Mapping
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pxr import Sdf, Tf, Usd, UsdGeom

from ..contract.harmful_values import Fault, Harm, faults
from ..contract.scene import real_device
from ..contract.view import PrimView, StageView
from ..engine.interface import Readings
from ..model import names
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.control import BuiltRobot, Dynamics
from ..model.options import Device
from ..model.paths import ROOT, lineage, parent_of
from ..model.readback import BuiltKind, BuiltObject, Inventory
from ..model.rows import Row
from ..model.transforms import Distortion, distortion_of
from ..plan.admission import Admission
from ..populate.population import Population
from ..populate.prototypes import is_live
from ..usd.composition_errors import CompositionError, composition_errors
from .authored_names import AuthoredNames, sort_names
from .authored_values import Authoring
from .rule import Trait

_NOTHING = BuiltObject()
_IS_HIGH = np.array(list(np.ndindex(2, 2, 2)), bool)  # for each corner of a box and each axis
_CONCRETE = Usd.TraverseInstanceProxies(Usd.PrimIsActive & ~Usd.PrimIsAbstract)


class Intent(Enum):
    """What a stage is judged as."""

    SIMULATION = auto()
    MOVING_ASSET = auto()
    STATIC_ASSET = auto()


class HiddenPose(NamedTuple):
    """Why a host cannot show a body moving: an attribute in a stronger layer. With neither, it is in an instance."""

    attribute: str | None = None
    layer: str | None = None


class StageContext(StageView):
    """All that a rule may know of a stage. It keeps what it reads, so it serves only until the next edit.

    Its `rows` are the accepted ones: harmful rows are among them, and edits that are held back are not.
    """

    def __init__(
        self,
        population: Population,
        admission: Admission,
        engine: Readings,
        version: str,
        hidden_poses: Mapping[str, HiddenPose],
        *,
        seconds: float = 0.0,
        intent: Intent = Intent.SIMULATION,
    ) -> None:
        self.usd: Usd.Stage = population.stage
        self.time_code = population.time
        self.seconds = seconds  # that have been simulated
        self.intent = intent
        self.wanted_rows = population.rows  # as the stage authors them
        self.stored_rows = admission.stored  # as ovstage holds them
        self.harmful = admission.faulty  # accepted, and yet kept from the engine
        self.held = admission.held  # edits that were not accepted
        self.prototypes = population.prototypes
        self.copies = population.copies
        self.hidden_poses = hidden_poses
        self.poses = engine.poses
        self.device_state = engine.device_state
        self.engine = engine
        self._inertias: dict[str, list[float]] = {}
        self._inventory: Inventory = {}
        self._has_all = False
        self._prims: dict[str, PrimContext] = {}
        self._faults: dict[Row, list[Fault]] = {}
        self._matters: dict[Sdf.Path, bool] = {}
        self._actuators: dict[str, dict[str, list[PrimContext]]] = {}
        device = real_device(engine.device_state().device, admission.stored)
        super().__init__(admission.accepted, version, on_gpu=device is Device.GPU)

    @cached_property
    def composition_errors(self) -> list[CompositionError]:
        return composition_errors(self.usd)

    def prim(self, path: str) -> "PrimContext":
        return self._prims.get(path) or self._prims.setdefault(path, PrimContext(self, path))

    def prefetch(self, paths: Collection[str] | None) -> None:
        """One read for many prims, or with None for all."""
        self._inventory |= dict.fromkeys(paths or (), _NOTHING) | self.engine.inventory(paths)
        self._has_all |= paths is None

    def built(self, path: str) -> BuiltObject:
        if not self._has_all and path not in self._inventory:
            self.prefetch([path])
        return self._inventory.get(path, _NOTHING)

    @cached_property
    def fixed_bases(self) -> set[str]:
        """The root links of the articulations that were built as fixed."""
        return {robot.links[0] for robot in self.engine.robots() if robot.is_fixed}

    def inertia_at(self, joint: str, axis: int = 0) -> float | None:
        """What one axis of an articulation's joint moves while the others are held, its armature included."""
        if joint not in self._inertias and (robot := self._robots.get(joint)):
            matrix = self.engine.dynamics((robot.key,), Dynamics.MASS_MATRIX)[0]
            diagonal = matrix[:: math.isqrt(len(matrix)) + 1][-len(robot.axes) :]
            (armatures,) = self.engine.joint_values(robot.axes, (Quantity.ARMATURE,))
            for owner, inertia in zip(robot.axes, (diagonal + armatures).tolist(), strict=True):
                self._inertias.setdefault(owner, []).append(inertia)
        return next(iter(self._inertias.get(joint, [])[axis:]), None)

    @cached_property
    def _robots(self) -> dict[str, BuiltRobot]:
        return {joint: robot for robot in self.engine.robots() for joint in robot.axes}

    def actuators_on(self, joint: "PrimContext") -> list["PrimContext"]:
        """MuJoCo's actuators on a joint. They have no rows, so the asset that has the joint is searched for them."""
        assets = (prim.path for prim in joint.ancestors() if Usd.ModelAPI(prim.usd).GetKind() == "component")
        if (asset := next(assets, ROOT)) not in self._actuators:
            found = self._actuators[asset] = {}
            for prim in Usd.PrimRange(self.usd.GetPrimAtPath(asset), Usd.TraverseInstanceProxies()):
                if Usd.Prim.GetTypeName(prim) == "MjcActuator":
                    actuator = self.prim(prim.GetPath().pathString)
                    for target in actuator.foreign_targets:
                        found.setdefault(target, []).append(actuator)
        return self._actuators[asset].get(joint.path, [])

    def value_faults(self, row: Row) -> list[Fault]:
        """The faults of a row, the transform aside, so that clones share the answer wherever they stand.

        Only a plane survives a bad one.
        """
        if row.type_name == "Plane":
            return list(faults(row))
        place = row.layout.positions.get(names.XFORM, len(row.values))
        key = Row(row.layout, (*row.values[:place], *row.values[place + 1 :]))
        if key not in self._faults:
            self._faults[key] = list(faults(row, but_for=names.XFORM))
        return self._faults[key]

    def paths_under(self, root: str, but_below: Container[str] = ()) -> Iterator[str]:
        """The paths of the USD prims, with a row or without.

        It enters only the instances that have to do with physics.
        """
        start = self.usd.GetPrimAtPath(root)
        if not start:
            return
        prims = iter(Usd.PrimRange(start, _CONCRETE))
        for prim in prims:
            path = Usd.Prim.GetPath(prim).pathString
            is_idle = Usd.Prim.IsInstance(prim) and not self._holds_physics(prim.GetPrototype())
            if is_idle or path in but_below or not Usd.Prim.IsDefined(prim):
                prims.PruneChildren()
            yield path

    def _holds_physics(self, prototype: Usd.Prim) -> bool:
        key = prototype.GetPath()
        if key not in self._matters:
            self._matters[key] = any(
                authored_names_of(prim).is_about_physics
                or (prim.IsInstance() and self._holds_physics(prim.GetPrototype()))
                for prim in Usd.PrimRange(prototype)
            )
        return self._matters[key]


class PrimContext(PrimView):
    """One prim's USD, row and built objects."""

    stage: StageContext

    @cached_property
    def usd(self) -> Usd.Prim:
        return self.stage.usd.GetPrimAtPath(self.path)

    @cached_property
    def authored(self) -> AuthoredNames:
        return authored_names_of(self.usd)

    @property
    def authoring(self) -> Authoring:
        return Authoring(self.usd, self.stage.time_code)

    @property
    def traits(self) -> frozenset[str]:
        """The types, APIs and Traits that decide which rules look at the prim."""
        usd = self.usd
        if self.path == ROOT:
            return frozenset({Trait.STAGE})
        if not (self.has_row and usd) and not is_live(usd):
            is_dormant = usd and usd.IsActive() and not usd.IsAbstract() and usd.GetParent().IsDefined()
            return frozenset({Trait.DORMANT} if is_dormant else ())
        states = [Trait.ANY]
        if Usd.Prim.IsInstance(usd):
            states.append(Trait.INSTANCE)
        if Usd.Prim.HasVariantSets(usd):
            states.append(Trait.WITH_VARIANTS)
        return self.authored.kind.traits.union(states)

    @cached_property
    def foreign_targets(self) -> list[str]:
        """What another engine's actuator acts on."""
        is_actuator = self.usd and "mjc:target" in self.authored.foreign
        opinion = self.authoring.opinion("mjc:target") if is_actuator else None
        return opinion.value if opinion and opinion.usd_type == "rel" else []

    @cached_property
    def has_row(self) -> bool:
        return self.path in self.stage.rows

    @cached_property
    def built(self) -> BuiltObject:
        return self.stage.built(self.path)

    def is_built_as(self, kind: BuiltKind) -> bool:
        return bool(self.built.kind.value & kind.value)

    @property
    def world(self) -> Array:
        return self.stage.graph.world(self.path)

    @cached_property
    def distortion(self) -> Distortion:
        return distortion_of(self.world)

    @cached_property
    def is_stencil(self) -> bool:
        """Whether it is a point instancer's prototype, so that nothing need be built at its own path."""
        rows = self.stage.rows
        if self.path == ROOT:
            return False
        parent = self.stage.prim(parent_of(self.path))
        is_listed = any(column == "prototypes" for _, column in rows.referrers(self.path))
        return is_listed or parent.type_name == names.POINT_INSTANCER or parent.is_stencil

    @property
    def is_adrift(self) -> bool:
        """Whether an invalid transform at or above it keeps it from the engine."""
        return any(
            fault.harm is Harm.PLACE for path in lineage(self.path) for fault in self.stage.harmful.get(path, ())
        )

    def ancestors(self) -> Iterator["PrimContext"]:
        return map(self.stage.prim, lineage(parent_of(self.path)))

    def parts(self) -> Iterator["PrimContext"]:
        """The prim and the rows below it, less those of other bodies."""
        return map(self.stage.prim, self.stage.graph.parts(self.path))

    @cached_property
    def colliders(self) -> list["PrimContext"]:
        return [part for part in self.parts() if names.COLLIDER in part.schemas]

    @cached_property
    def joints(self) -> list["PrimContext"]:
        """The joints that name this body, or one of its parts."""
        return list(map(self.stage.prim, self.stage.graph.joints_on(self.path)))

    @property
    def joined_bodies(self) -> list["PrimContext"]:
        """The bodies at the ends of this joint."""
        return list(map(self.stage.prim, self.stage.graph.bodies_of(self.path)))

    @cached_property
    def usd_world(self) -> Array:
        """Its transform by USD, which a prim without a row has too. NaN under an op of the wrong type."""
        try:
            return np.array(UsdGeom.Imageable(self.usd).ComputeLocalToWorldTransform(self.stage.time_code))
        except Tf.ErrorException:
            return np.full((4, 4), np.nan)

    @cached_property
    def extent(self) -> Array | None:
        """A Gprim's own box, before its transform. Authored extents are often stale, and are not used."""
        boundable = UsdGeom.Boundable(self.usd)
        extent = UsdGeom.Boundable.ComputeExtentFromPlugins(boundable, self.stage.time_code) if boundable else None
        return np.frombuffer(extent, np.float32).reshape(2, 3) if extent else None

    @cached_property
    def corners(self) -> Array:
        """Those of its extent, in world space."""
        if self.extent is None:
            return np.empty((0, 3))
        world = self.usd_world
        with np.errstate(all="ignore"):
            return np.array(np.where(_IS_HIGH, *self.extent[::-1]) @ world[:3, :3] + world[3, :3])

    @cached_property
    def geometry_below(self) -> list["PrimContext"]:
        """USD's Gprims at and below it, with a row or without, less those of other bodies."""
        if self.has_row and self.usd and not (Usd.Prim.GetAllChildrenNames(self.usd) or Usd.Prim.IsInstance(self.usd)):
            return [self] if "Gprim" in self.authored.kind.traits else []
        found, prims = [], iter(Usd.PrimRange(self.usd, Usd.TraverseInstanceProxies()))
        for prim in prims:
            traits = authored_names_of(prim).kind.traits
            if names.RIGID_BODY in traits and prim != self.usd:
                prims.PruneChildren()
            elif "Gprim" in traits:
                found.append(self.stage.prim(prim.GetPath().pathString))
        return found


def authored_names_of(prim: Usd.Prim) -> AuthoredNames:
    info, authored = Usd.Prim.GetPrimTypeInfo(prim), tuple(Usd.Prim.GetAuthoredPropertyNames(prim))
    return sort_names(info.GetTypeName(), tuple(info.GetAppliedAPISchemas()), authored)
