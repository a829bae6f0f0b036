"""Colliders as the engine has them: primitives by the parser's sizes, and meshes as they were cooked."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..contract.derived import Derived, derive, material_of
from ..engine.interface import Readings
from ..lint.contexts import PrimContext
from ..lint.wording import number, quantity
from ..model import names
from ..model.cells import Array
from ..model.changeset import ChangeSet, Ordinal
from ..model.drawing import WORLD, Instance, Layer, Mesh
from ..model.paths import ROOT, lineage
from ..model.readback import BuiltKind
from ..model.rows import Rows
from ..model.transforms import rigid
from ..plan.writes import whole_rows
from . import cooked, geometry

_UNCOOKED = ("none", "sdf")
_MOST_TRIANGLES, _MOST_OUTLINED = 30_000, 3000  # of one mesh that is not cooked
_MESH_COLUMNS = ("points", "faceVertexCounts", "faceVertexIndices")


class Shape(NamedTuple):
    collider: PrimContext
    geometry: PrimContext  # the collider itself, or the child that gives it its shape
    body: str
    sizes: Derived

    @property
    def is_cooked(self) -> bool:
        return self.sizes["shape"] == "Mesh" and self.sizes["approximation"] not in _UNCOOKED

    @property
    def frame(self) -> Array:
        return within(self.geometry, self.body, rigid(self.geometry.world))


def shape_of(collider: PrimContext, body: str) -> Shape | None:
    """None where the engine built none."""
    sizes = derive(collider)
    geometry = collider.stage.prim(sizes.get("shape_from", collider.path))
    is_built = collider.is_built_as(BuiltKind.SHAPE) or geometry.is_built_as(BuiltKind.SHAPE)
    is_sound = "world_scale" in sizes and geometry.path not in collider.stage.harmful and not geometry.is_adrift
    return Shape(collider, geometry, body, sizes) if is_built and is_sound else None


def within(prim: PrimContext, body: str, world: Array) -> Array:
    """An authored transform in world space, as one in a body's frame."""
    return world if body == WORLD else world @ np.linalg.inv(rigid(prim.stage.graph.world(body)))


class MeshCache:
    """The built meshes of mesh colliders, shared between clones and between the drawings that use this cache."""

    def __init__(self) -> None:
        self._meshes: dict[Hashable, Mesh | None] = {}

    def read(self, shapes: Sequence[Shape], engine: Readings) -> dict[str, Mesh | None]:
        """The built mesh of each mesh collider, by its path. None where the engine gives no wireframe."""
        keys = {shape.collider.path: _likeness(shape) for shape in shapes if shape.sizes["shape"] == "Mesh"}
        new = {key: shape for shape in shapes if (key := keys.get(shape.collider.path)) and key not in self._meshes}
        wanted = [shape for shape in new.values() if shape.is_cooked]
        bodies = {shape.collider.path: shape.body for shape in wanted}
        lines = engine.wireframes(_scene_of(wanted), bodies) if wanted else {}
        for key, shape in new.items():
            self._meshes[key] = _cooked(shape, lines[shape.collider.path]) if shape.is_cooked else _uncooked(shape)
        return {path: self._meshes[key] for path, key in keys.items()}


def collider_instances(shapes: Sequence[Shape], meshes: Mapping[str, Mesh | None], scene: Array) -> Iterator[Instance]:
    """`scene` has points that a plane, which has no end, is to reach under."""
    for shape in shapes:
        mesh, frame = meshes.get(shape.collider.path), shape.frame
        if shape.sizes["shape"] == "Plane":
            frame = geometry.along(shape.sizes["normal_axis"]) @ frame
            flat = (scene - frame[3, :3]) @ frame[:3, :3].T
            middle = (flat.min(axis=0) + flat.max(axis=0)) / 2 * (1, 1, 0)
            mesh, frame = geometry.GRID, geometry.placing(1.5 * np.ptp(flat, axis=0).max() or 1, middle) @ frame
        elif shape.sizes["shape"] != "Mesh":
            mesh, own = primitive(shape.sizes)
            frame = own @ frame
        if mesh:
            material = material_of(shape.collider)
            yield Instance(Layer.COLLIDERS, shape.collider.path, shape.body, mesh, frame, shape.body == WORLD, material)


def source_mesh(shape: Shape) -> Instance:
    """The authored mesh that a collider was cooked from."""
    return Instance(Layer.VISUALS, shape.collider.path, shape.body, _uncooked(shape), shape.frame, is_transparent=True)


def primitive(sizes: Derived) -> tuple[Mesh, Array]:
    if sizes["shape"] == "Cube":
        return geometry.CUBE, geometry.placing(sizes["half_extents"])
    radius, half_height, turn = sizes["radius"], sizes.get("half_height", 0), geometry.along(sizes.get("axis", "Z"))
    if sizes["shape"] in ("Sphere", "Capsule"):
        return geometry.capsule(round(half_height / (radius or 1), 4)), geometry.placing(radius) @ turn
    mesh = geometry.CONE if sizes["shape"] == "Cone" else geometry.CYLINDER
    return mesh, geometry.placing((radius, radius, half_height)) @ turn


def collider_values(shape: Shape) -> dict[str, str]:
    sizes, units = shape.sizes, shape.collider.units
    values = {"shape": sizes["shape"], "approximation": sizes.get("approximation"), "axis": sizes.get("axis")}
    if "half_extents" in sizes:
        values["sides"] = f"{' x '.join(number(2 * half) for half in sizes['half_extents'])} {units.length_name}"
    if "radius" in sizes:
        values["radius"] = quantity(sizes["radius"], "length", units)
    if "half_height" in sizes:
        values["height"] = quantity(2 * sizes["half_height"], "length", units)
    return {name: value for name, value in (values | {"material": sizes["material"]}).items() if value}


def _scene_of(shapes: Sequence[Shape]) -> ChangeSet:
    """The rows that it takes to cook some shapes, and no joints."""
    rows = shapes[0].collider.stage.stored_rows
    own = [shape.geometry.path for shape in shapes]
    prototypes = (target for path in own for target in rows[path].targets(names.PROTO_PATH))
    paths = {ROOT, *(above for path in (*own, *prototypes, *rows.of_type(names.SCENE)) for above in lineage(path))}
    return ChangeSet([Ordinal(groups=whole_rows(Rows((path, rows[path]) for path in sorted(paths) if path in rows)))])


def _likeness(shape: Shape) -> Hashable:
    arrays = (cell.numbers().tobytes() for name in _MESH_COLUMNS if (cell := shape.geometry.cell(name)))
    cells = (item for prim in (shape.collider, shape.geometry) for item in prim.row.cells().items())
    cooking = tuple((name, cell.value) for name, cell in cells if "Collision:" in name)
    scale = tuple(f"{factor:.5g}" for factor in shape.sizes["world_scale"])
    return hash(tuple(arrays)), shape.sizes["approximation"], cooking, scale


def _cooked(shape: Shape, segments: Array) -> Mesh | None:
    if not len(segments) or not np.isfinite(segments).all():
        return None
    return geometry.joined([(cooked.mesh_of(segments, shape.sizes["approximation"]), np.linalg.inv(shape.frame))])


def _uncooked(shape: Shape) -> Mesh:
    points, counts, indices = (cell.numbers() for name in _MESH_COLUMNS if (cell := shape.geometry.cell(name)))
    scaled = points.reshape(-1, 3) * shape.sizes["world_scale"]
    whole = geometry.polygons(scaled, counts, indices, with_edges=len(counts) <= _MOST_OUTLINED)
    return geometry.simplified(whole, _MOST_TRIANGLES)
