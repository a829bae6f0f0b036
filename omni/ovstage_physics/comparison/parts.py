"""The prims of a stage that have a physical meaning, with what the engine built for each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..contract.effective import gives_shape
from ..contract.view import PrimView, StageView
from ..model import names
from ..model.cells import Array
from ..model.paths import ROOT, in_prototype
from ..model.readback import BuiltKind, MassProperties
from ..model.transforms import compose, is_usable, rigid
from ..simulation.pipeline import Pipeline

BODY, COLLIDER, JOINT = "body", "collider", "joint"


@dataclass(frozen=True, eq=False)
class Part:
    prim: PrimView
    kind: str  # such as "body and collider", or a type's name
    is_built: bool
    mass: MassProperties | None
    pose_in_engine: Array | None
    has_built_mass: bool = False  # the engine says what the mass of its body is

    @property
    def path(self) -> str:
        return self.prim.path

    @cached_property
    def world(self) -> Array:
        """Its authored pose. That of a joint is its first frame."""
        graph = self.prim.stage.graph
        matrix = graph.joint_frames(self.path)[0] if self.kind == JOINT else graph.world(self.path)
        return rigid(matrix) if is_usable(matrix) else np.full((4, 4), np.nan)


def parts_of(pipeline: Pipeline) -> dict[str, Part]:
    """The parts of a stage. A material counts through the parts that use it."""
    engine = pipeline.engine
    stage, built, poses = StageView(pipeline.stored_rows, engine.version()), engine.inventory(), engine.poses()
    masses = engine.mass_properties(poses.paths)
    starts = dict(zip(poses.paths, compose(np.ones(3), poses.orientations, poses.positions), strict=True))
    parts = {ROOT: Part(stage.prim(ROOT), "stage", True, None, None)}
    for prim in (stage.prim(path) for path in sorted(stage.rows) if path != ROOT and not in_prototype(path)):
        if kind := " and ".join(_kinds(prim)):
            is_built = prim.path in built and built[prim.path].kind is not BuiltKind.NOTHING
            is_weighed = prim.body.path in masses if prim.body else COLLIDER in kind
            parts[prim.path] = Part(prim, kind, is_built, masses.get(prim.path), starts.get(prim.path), is_weighed)
    return parts


def _kinds(prim: PrimView) -> Iterator[str]:
    if prim.type_name in names.JOINT_TYPES:
        yield JOINT
        return
    is_body = names.RIGID_BODY in prim.schemas
    is_collider = names.COLLIDER in prim.schemas or (prim.type_name in names.SHAPE_TYPES and gives_shape(prim))
    yield from [BODY] * is_body + [COLLIDER] * is_collider
    if is_body or is_collider or names.MATERIAL in prim.schemas or prim.type_name == "Material":
        return
    if names.ARTICULATION_ROOT in prim.schemas:
        yield "articulation root"
    elif any(map(names.is_physics_schema, (prim.type_name, *prim.schemas))) or any(map(_is_data, prim.row.cells())):
        yield prim.type_name or "prim"


def _is_data(column: str) -> bool:
    """Whether a column says more than where the prims below it are, and which material they inherit."""
    return not column.startswith(("usd-", "omni:", "material:", names.PROTO_PATH)) and not names.is_physics_property(
        column
    )
