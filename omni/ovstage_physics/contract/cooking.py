"""Which meshes take long to cook, and what the result depends on."""

import hashlib

import numpy as np

from ..model import names
from ..model.rows import Rows
from .view import StageView

_APPROXIMATION = "physics:approximation"
_SLOW = ("convexDecomposition", "sdf", "meshSimplification", "sphereFill")
_GEOMETRY = ("points", "faceVertexCounts", "faceVertexIndices", "holeIndices", "orientation", _APPROXIMATION)


def slow_meshes(rows: Rows) -> list[str]:
    tables = (table for table in rows.tables() if _APPROXIMATION in table.layout.positions)
    columns = ((table.paths, table.columns[table.layout.positions[_APPROXIMATION]]) for table in tables)
    return sorted(path for paths, kinds in columns for path, kind in zip(paths, kinds, strict=True) if kind in _SLOW)


def meshes_key(rows: Rows) -> str:
    """A digest of all the meshes, with their paths, since the engine's remarks on them are kept too."""
    stage, digest = StageView(rows), hashlib.sha256()
    of_arrays: dict[int, bytes] = {}  # clones share theirs
    for prim in map(stage.prim, sorted({*rows.of_type("Mesh"), *rows.with_schema("PhysicsMeshCollisionAPI")})):
        scale = np.linalg.norm(stage.graph.world(prim.path)[:3, :3], axis=1) * stage.units.meters_per_unit
        is_dynamic = bool(prim.body and prim.body.is_dynamic)
        digest.update(f"{prim.path} {sorted(prim.schemas)} {is_dynamic} {np.round(scale, 6)}".encode())
        for name, cell in sorted(prim.row.cells().items()):
            if name in _GEOMETRY or "ollision" in name or name == names.PROTO_PATH:
                if id(cell.value) not in of_arrays:
                    data = cell.value if isinstance(cell.value, bytes | memoryview) else repr(cell.value).encode()
                    of_arrays[id(cell.value)] = hashlib.sha256(data).digest()
                digest.update(name.encode() + of_arrays[id(cell.value)])
    return digest.hexdigest()[:32]
