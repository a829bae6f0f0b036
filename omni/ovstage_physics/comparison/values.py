"""How a part differs from its counterpart: in effective columns, and in what no one column holds."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..contract.components import COMPONENTS
from ..contract.derived import derive, gravity, material_of
from ..contract.effective import gives_shape, inert
from ..contract.scene import foreign_apis
from ..contract.view import PrimView
from ..lint import column_report
from ..model import names
from ..model.cells import Array, Cell, Value
from ..model.diff_result import Change
from ..model.joint_graph import ends_of
from ..model.paths import ROOT, lineage
from ..model.transforms import euler_xyz_of, is_usable, rigid
from .parts import BODY, COLLIDER, JOINT, Part
from .renames import Counterparts

_TOLERANCE = 1e-5  # relative. A value that was saved in single precision stays inside it
_LEAST_METRES, _LEAST_DEGREES = 1e-6, 2e-3
_DENSITY, _MASS, _CENTRE, _INERTIA, _AXES = (
    f"physics:{name}" for name in ("density", "mass", "centerOfMass", "diagonalInertia", "principalAxes")
)
_OF_MASS = (_DENSITY, _MASS, _CENTRE, _INERTIA, _AXES)
_OF_A_FRAME = ("physics:localPos", "physics:localRot", *names.JOINT_ENDS)
_OF_GRAVITY = ("physics:gravityDirection", "physics:gravityMagnitude")
_MATERIAL_COLUMNS = ("physics:staticFriction", "physics:dynamicFriction", "physics:restitution", _DENSITY)
_OF_A_ROW = (
    names.PRIM_TYPE,
    names.SCHEMAS,
    names.XFORM,
    names.RESET_XFORM_STACK,
    names.PROTO_PATH,
    names.AUTHORED_TYPE,
)
_OF_SIZE = ("size", "radius", "height", "axis", "points")
_IN_ORDER = ("prototypes", "physics:simulationOwner")
_MOST_SHOWN = 16  # numbers of an array
# The APIs of the contract that act even where each of their columns is at its default.
_SWITCHES = (
    "PhysicsLimitAPI",
    "PhysxDrivePerformanceEnvelopeAPI",
    "PhysxSurfaceVelocityAPI",
    "PhysxSplinesSurfaceVelocityAPI",
)
# Newton's APIs from which the parser takes at most some attributes, and those by their names alone.
_ONLY_COLUMNS = frozenset(
    f"Newton{name}API" for name in "Scene Joint Collision MeshCollision Material ArticulationRoot Mass".split()
)
_UNITS = (names.METERS_PER_UNIT, names.KILOGRAMS_PER_UNIT, names.UP_AXIS)


class Difference(NamedTuple):
    change: Change  # its unit still names dimensions, such as "mass/length^3"
    size: float  # from 0 to 1
    is_input_to_mass: bool = False  # it counts only if the engine's masses changed too


class Pair:
    def __init__(self, old: Part, new: Part, paths: Counterparts) -> None:
        self._old, self._new, self._paths = old, new, paths
        self._metre = 1 / new.prim.units.meters_per_unit

    def differences(self) -> Iterator[Difference]:
        old, new = self._old, self._new
        if new.path == ROOT:
            for name in _UNITS:
                yield from self._compare(name, old.prim.written(name), new.prim.written(name))
            return
        yield from self._compare("kind", old.kind, new.kind)
        yield from self._compare("built", old.is_built, new.is_built)
        if COLLIDER not in old.kind and BODY not in old.kind:
            yield from self._compare("type", old.prim.type_name, new.prim.type_name)
        yield from self._column_differences(old.prim, new.prim, new.path)
        yield from self._material_differences()
        if BODY not in new.kind and COLLIDER not in new.kind and new.kind != JOINT and _is_placed(new.prim):
            yield from self._pose_differences(
                "position", "orientation", *(_on(part, part.world, part.path) for part in (old, new))
            )
            yield from self._compare("scale", old.prim.world_scale, new.prim.world_scale)
        if BODY in new.kind and _is_scaled(new.prim):
            yield from self._compare("scale", old.prim.world_scale, new.prim.world_scale)
        if BODY in old.kind and BODY in new.kind:
            yield from self._mass_differences()
            yield from self._pose_differences("position", "orientation", _start_of(old), _start_of(new))
        if COLLIDER in old.kind and COLLIDER in new.kind:
            yield from self._shape_differences()
        if old.kind == new.kind == JOINT:
            yield from self._joint_differences()
        if old.prim.type_name == new.prim.type_name == names.SCENE:
            before, after = (gravity(part.prim.stage, part.path) for part in (old, new))
            yield from self._compare("gravity", before, after, "length/s^2")
            yield from self._compare("simulated", not foreign_apis(old.prim.row), not foreign_apis(new.prim.row))

    def _compare(self, what: str, old: Any, new: Any, unit: str = "", *, least: float = 0.0) -> Iterator[Difference]:
        if size := size_of(old, new, least):
            yield Difference(Change(self._new.path, what, tidy(old), tidy(new), unit), size)

    def _column_differences(
        self, old: PrimView, new: PrimView, at: str, always: tuple[str, ...] = ()
    ) -> Iterator[Difference]:
        """Differences in APIs and columns, except those that are compared through the engine's values."""
        for api in sorted(filter(_counts_by_itself, old.schemas ^ new.schemas)):
            yield Difference(Change(at, api, api in old.schemas, api in new.schemas), 1.0)
        cells = [prim.geometry.cells() | prim.row.cells() for prim in (old, new)]
        # Another column can silence one or stand in for it, so only rows that are the same throughout are alike.
        is_alike = _values(cells[0]) == _values(cells[1]) and _context(old) == _context(new)
        for name in dict.fromkeys([*always, *old.slots(), *new.slots(), *cells[0], *cells[1]]):
            has_targets = bool(old.row.targets(name) or new.row.targets(name))
            if (is_alike and not has_targets) or _is_compared_otherwise(name, new):
                continue
            if _is_long(old, name) or _is_long(new, name):
                yield from self._array_differences(name, _numbers(old, name), _numbers(new, name))
                continue
            (before, _), (after, unit) = _effective(old, name), _effective(new, name)
            if has_targets:
                before, after = [self._paths.moved(path) for path in before or ()], list(after or ())
                before, after = (before, after) if name in _IN_ORDER else (sorted(before), sorted(after))
            is_input = name in _OF_MASS and self._has_built_mass
            if not (is_input and name != _DENSITY and BODY in self._new.kind and at == self._new.path):
                for change, size, _ in self._compare(name, before, after, unit):
                    yield Difference(change._replace(prim=at), size, is_input)

    @property
    def _has_built_mass(self) -> bool:
        """The engine gives no masses for the bodies of a point instancer, nor for a deformable one."""
        return self._old.has_built_mass and self._new.has_built_mass

    def _array_differences(self, name: str, old: Array, new: Array) -> Iterator[Difference]:
        if size := size_of(old, new, 0.0):
            differing = f", {int((old != new).sum()):,} of them other" if old.shape == new.shape else ""
            yield Difference(
                Change(self._new.path, name, f"{old.size:,} numbers", f"{new.size:,} numbers{differing}"), size
            )

    def _mass_differences(self) -> Iterator[Difference]:
        if not ((old := self._old.mass) and (new := self._new.mass)):
            return
        yield from self._compare(_MASS, old.mass, new.mass, "mass")
        tensors = [np.nan_to_num(mass.inertia).astype(float) for mass in (old, new)]
        reach = math.sqrt(np.trace(tensors[1]) / new.mass) if new.mass > 0 else 0.0
        yield from self._compare(
            _CENTRE, old.centre, new.centre, "length", least=1e-4 * reach + _LEAST_METRES * self._metre
        )
        least = 1e-4 * float(np.abs(tensors[1]).max())
        before, after = map(np.linalg.eigvalsh, tensors)
        moments = list(self._compare(_INERTIA, before, after, "mass*length^2", least=least))
        yield from moments or self._compare(
            "inertia", tensors[0].ravel(), tensors[1].ravel(), "mass*length^2", least=least
        )

    def _pose_differences(self, position: str, orientation: str, old: Array, new: Array) -> Iterator[Difference]:
        least = _LEAST_METRES * self._metre + 1e-6 * float(np.abs(np.nan_to_num(new[3])).max())
        if (distance := float(np.linalg.norm(old[3, :3] - new[3, :3]))) > least:
            moved = Change(self._new.path, position, tidy(old[3, :3]), tidy(new[3, :3]), "length")
            yield Difference(moved, distance / (distance + 0.1 * self._metre))
        if (degrees := math.degrees(np.linalg.norm(old[:3, :3] - new[:3, :3]) / math.sqrt(2))) > _LEAST_DEGREES:
            before, after = (tidy(euler_xyz_of(pose).round(4)) for pose in (old, new))
            yield Difference(Change(self._new.path, orientation, before, after, "deg"), min(1, degrees / 90))

    def _shape_differences(self) -> Iterator[Difference]:
        old, new = self._old, self._new
        before, after = derive(old.prim), derive(new.prim)
        yield from self._compare("shape", before["shape"], after["shape"])
        owners = [part.prim.body.path if part.prim.body else None for part in (old, new)]
        yield from self._compare("body", self._paths.moved(owners[0]) if owners[0] else None, owners[1])
        if new.path != owners[1]:
            yield from self._pose_differences(
                "position", "orientation", *(_on(part, part.world, part.path) for part in (old, new))
            )
        if before["shape"] != after["shape"] or "shape_from" in after:
            return
        for name, key, factor in (("size", "half_extents", 2), ("radius", "radius", 1), ("height", "half_height", 2)):
            if key in after:
                yield from self._compare(
                    name, np.multiply(before[key], factor), np.multiply(after[key], factor), "length"
                )
        old_axis, new_axis = (sizes.get("axis") or sizes.get("normal_axis") for sizes in (before, after))
        yield from self._compare("axis", old_axis, new_axis)
        if after["shape"] == "Mesh":
            yield from self._mesh_differences()

    def _mesh_differences(self) -> Iterator[Difference]:
        old, new = (
            _numbers(part.prim, "points").reshape(-1, 3) * part.prim.world_scale for part in (self._old, self._new)
        )
        if size := size_of(old, new, 0.0):
            before, after = (
                f"{len(points):,} points in a box of {' x '.join(f'{side:.4g}' for side in np.ptp(points, axis=0))}"
                if len(points)
                else "no points"
                for points in (old, new)
            )
            yield Difference(Change(self._new.path, "points", before, after, "length"), size)

    def _material_differences(self) -> Iterator[Difference]:
        """Differences in materials. An edit is reported on the material, and a new binding on the collider."""
        parts = (self._old, self._new)
        if self._new.kind in (JOINT, BODY, "articulation root") and not any(
            _is_deformable(part.prim) for part in parts
        ):
            return
        old, new = (part.prim.stage.prim(_material(part.prim) or "/no material") for part in parts)
        at = new.path if old.path == new.path else self._new.path
        if not (old.row.cells() or new.row.cells()):
            return
        yield from self._column_differences(old, new, at, _MATERIAL_COLUMNS)
        if self._new.kind == "GeomSubset":  # without a material its faces have the mesh's, and not the default
            yield from self._compare("material", bool(old.row.cells()), bool(new.row.cells()))

    def _joint_differences(self) -> Iterator[Difference]:
        parts = (self._old, self._new)
        for side, column in enumerate(names.JOINT_ENDS):
            ends = [ends_of(part.prim.row)[side] for part in parts]
            old, new = (part.prim.stage.graph.body_of(end) for part, end in zip(parts, ends, strict=True))
            yield from self._compare(column, self._paths.moved(old) if old else "the world", new or "the world")
            frames = (
                _on(part, part.prim.stage.graph.joint_frames(part.path)[side], end)
                for part, end in zip(parts, ends, strict=True)
            )
            yield from self._pose_differences(f"physics:localPos{side}", f"physics:localRot{side}", *frames)


def _counts_by_itself(api: str) -> bool:
    """Whether applying an API may do more than give values to columns that are compared."""
    name = api.partition(":")[0]
    if name in (names.RIGID_BODY, names.COLLIDER) or not names.is_physics_schema(name):
        return False
    return name in _SWITCHES or not (name in _ONLY_COLUMNS or (name in COMPONENTS and COMPONENTS[name].columns))


def _is_compared_otherwise(name: str, prim: PrimView) -> bool:
    if prim.type_name in names.JOINT_TYPES and name.startswith(_OF_A_FRAME):
        return True
    is_solid = prim.type_name in names.SHAPE_TYPES and gives_shape(prim)
    return name in _OF_A_ROW or name.startswith(("material:", *_OF_GRAVITY)) or (is_solid and name in _OF_SIZE)


def _values(cells: Mapping[str, Cell]) -> dict[str, Value]:
    return {name: cell.value for name, cell in cells.items() if name != names.XFORM and cell.type.ids != "path"}


def _context(prim: PrimView) -> tuple[object, ...]:
    """What else the parser's reading of a row depends on."""
    return prim.units, bool(prim.body and prim.body.is_dynamic)


def _is_long(prim: PrimView, name: str) -> bool:
    cell = prim.cell(name)
    return cell is not None and cell.numbers().size > _MOST_SHOWN and not inert(prim, name)


def _is_placed(prim: PrimView) -> bool:
    """A part that only has settings acts the same wherever it is."""
    return prim.type_name not in (names.SCENE, names.COLLISION_GROUP, "GeomSubset") and not (
        names.ARTICULATION_ROOT in prim.schemas and prim.type_name in ("", "Xform", "Scope")
    )


def _is_scaled(body: PrimView) -> bool:
    """Whether the parser multiplies a value of the body's by its scale, beyond its shapes, frames and masses."""
    return any(
        name.startswith(("physxSurfaceVelocity", "physxTendon", "physxForce", "physxVehicle"))
        for name in body.row.cells()
    )


def _is_deformable(prim: PrimView) -> bool:
    return any("Deformable" in api or "Particle" in api for api in prim.schemas)


def _material(prim: PrimView) -> str | None:
    """That of a collider, or one of any other kind that is bound to the prim or above it."""
    bound = (prim.stage.prim(path).first_target(names.PHYSICS_BINDING) for path in lineage(prim.path))
    return material_of(prim) or next((path for path in bound if path and path in prim.stage.rows), None)


def _effective(prim: PrimView, name: str) -> tuple[Any, str]:
    """The value and its dimensions. A column that the parser does not read is as good as absent."""
    report = column_report.report(prim, name)
    if report.inert or (report.effective is None and not report.present):
        return report.raw_fallback if prim.slot(name) is None else report.parser_default, report.units
    return report.effective, report.units


def _start_of(body: Part) -> Array:
    return body.world if body.pose_in_engine is None else body.pose_in_engine


def _on(part: Part, world: Array, owner: str) -> Array:
    """A pose in the frame of the body that a prim belongs to."""
    graph = part.prim.stage.graph
    frames = np.array([world, graph.world(graph.body_of(owner) or ROOT)])
    if not is_usable(frames).all():
        return np.full((4, 4), np.nan)
    return np.array(rigid(frames[0]) @ np.linalg.inv(rigid(frames[1])))


def _numbers(prim: PrimView, name: str) -> Array:
    return cell.numbers() if (cell := prim.cell(name)) else np.empty(0)


def size_of(old: Any, new: Any, least: float) -> float:
    """The relative size of a change: 0 for rounding, and 1 for values that have no ratio."""
    first, second = np.asarray(old), np.asarray(new)
    if first.shape != second.shape or not {first.dtype.kind, second.dtype.kind} <= set("fiu"):
        return float(not np.array_equal(first, second))
    differs = (first != second) & ~(np.isnan(first) & np.isnan(second))
    if not differs.any():
        return 0.0
    first, second = first.astype(float), second.astype(float)
    gap = float(np.abs(first[differs] - second[differs]).max())
    if not math.isfinite(gap):
        return 1.0
    scale = float(np.abs(np.nan_to_num([first, second], posinf=0, neginf=0)).max())
    return min(1.0, gap / scale) if gap > max(_TOLERANCE * scale, least) else 0.0


def tidy(value: Any) -> Any:
    """Plain data, without the digits that single precision adds."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list):
        return list(map(tidy, value))
    return float(f"{value:.7g}") + 0.0 if isinstance(value, float) else value
