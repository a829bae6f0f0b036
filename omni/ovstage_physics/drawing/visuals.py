"""The geometry that a renderer would show, as USD has it. It is there to hold the colliders against."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from ..lint.contexts import PrimContext
from ..model.cells import Array
from ..model.drawing import Instance, Layer, Mesh
from ..model.meshes import is_a_mesh
from ..model.transforms import is_usable
from . import geometry
from .colliders import primitive, within

_FEWEST_TRIANGLES = 40  # to which a mesh is simplified
_ROUND = ("Sphere", "Capsule", "Cylinder", "Cone")


def visual_instances(gprims: Sequence[tuple[PrimContext, str]], most_triangles: int) -> Iterator[Instance]:
    """For Gprims, each with its body. Meshes are simplified alike, to about that many triangles in all."""
    meshes: dict[Hashable, Mesh] = {}
    found = [(gprim, body, *form) for gprim, body in gprims if (form := _form(gprim, meshes))]
    share = most_triangles / max(1, sum(len(mesh.triangles) for _, _, mesh, _ in found))
    simple = {
        mesh: geometry.simplified(mesh, max(_FEWEST_TRIANGLES, int(share * len(mesh.triangles))))
        for mesh in meshes.values()
    }
    for gprim, body, mesh, own in found:
        frame = within(gprim, body, own @ gprim.usd_world)
        if is_usable(frame):
            yield Instance(Layer.VISUALS, gprim.path, body, simple.get(mesh, mesh), frame, is_transparent=True)


def _form(gprim: PrimContext, meshes: dict[Hashable, Mesh]) -> tuple[Mesh, Array] | None:
    def value(name: str) -> Array:
        read = gprim.usd.GetAttribute(name).Get(gprim.stage.time_code)
        return np.asarray([] if read is None else read)

    shape = gprim.usd.GetTypeName()
    if shape == "Mesh":
        points, counts, indices = value("points"), value("faceVertexCounts"), value("faceVertexIndices")
        key = (points.tobytes(), counts.tobytes(), indices.tobytes())
        if key not in meshes and is_a_mesh(points, counts, indices):
            meshes[key] = geometry.polygons(points.astype(float), counts, indices, with_edges=False)
        return (meshes[key], np.eye(4)) if key in meshes else None
    try:
        if shape == "Cube":
            return primitive({"shape": shape, "half_extents": float(value("size").item()) / 2})
        sizes = {"shape": shape, "radius": float(value("radius").item())} if shape in _ROUND else {}
        if shape in _ROUND[1:]:
            sizes |= {"half_height": float(value("height").item()) / 2, "axis": str(value("axis"))}
        return primitive(sizes) if sizes else None
    except ValueError:  # a size that is blocked or is no number, or an axis that is none
        return None
