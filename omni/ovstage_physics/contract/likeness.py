"""Whether two groups of bodies are identical, apart from their placement."""

from collections.abc import Container, Hashable, Iterable, Sequence

import numpy as np

from ..model import names
from ..model.cells import Array, Cell
from ..model.paths import lineage
from ..model.transforms import is_usable, rigid
from .derived import gravity, material_of
from .joints import fixes_a_base
from .scene import simulated_scenes
from .view import PrimView, StageView

# These are compared as the frames that they give.
_OF_PLACE = frozenset(
    {names.XFORM, names.RESET_XFORM_STACK, *(f"physics:local{kind}{side}" for kind in ("Pos", "Rot") for side in "01")}
)
_METRES, _SHARE = 1e-4, 1e-4  # to which places and directions are rounded


def parts_of(stage: StageView, bodies: Iterable[str]) -> list[str]:
    """The bodies with all the rows that belong to them, and then their joints. Clones give them in the same order."""
    graph, own = stage.graph, sorted(bodies)
    parts = (part for body in own for part in sorted(graph.parts(body)))
    return list(dict.fromkeys([*parts, *sorted({joint for body in own for joint in graph.joints_on(body)})]))


def likeness(stage: StageView, parts: Sequence[str], fixed_bases: Container[str]) -> Hashable:
    """A key for all that the engine is given for some parts, in the first one's frame. In doubt, keys differ.

    The joint that fixes one of `fixed_bases` is no object in the engine, which leaves the base where it stands. So its
    frames do not count: in clones they often all lie at the world's origin.
    """
    graph, places = stage.graph, {path: index for index, path in enumerate(parts)}
    if not is_usable(origin := graph.world(parts[0])):
        return parts[0]
    to_own, grid = np.linalg.inv(rigid(origin)), _METRES / stage.units.meters_per_unit

    def frame(world: Array) -> bytes:
        own = world @ to_own
        return _rounded(own[:3, :3] / _SHARE) + _rounded(own[3, :3] / grid)

    def target(path: str, column: str) -> Hashable:
        is_anchor = column in names.JOINT_ENDS and not graph.body_of(path)  # it is the world, whichever prim names it
        return None if is_anchor else places.get(path, path)

    def described(prim: PrimView) -> Hashable:
        frames = graph.joint_frames(prim.path) if graph.is_joint(prim.path) else [graph.world(prim.path)]
        if fixes_a_base(prim, fixed_bases):
            frames = []
        ties = tuple(
            (column, tuple(target(path, column) for path in prim.row.targets(column)))
            for column in sorted(prim.row.layout.path_columns)
            if not column.startswith(("material:", names.PROTO_PATH))
        )
        named_by = sorted((column, str(places.get(path, path))) for path, column in stage.rows.referrers(prim.path))
        material = values_of(stage.prim(path)) if (path := material_of(prim)) else None
        return values_of(prim), tuple(map(frame, frames)), ties, tuple(named_by), material

    # A prim above the parts may have the root API and its settings, a filter, or a place in a collision group.
    outside = dict.fromkeys(path for part in parts for path in lineage(part) if path not in places)
    above = tuple(
        (values_of(prim), prim.row.targets(names.FILTERED_PAIRS), tuple(groups))
        for prim in map(stage.prim, outside)
        if (groups := [referrer for referrer in stage.rows.referrers(prim.path) if referrer[1] not in names.JOINT_ENDS])
        or any(map(names.is_physics_schema, prim.schemas))
    )
    pull = np.array(gravity(stage, next(iter(simulated_scenes(stage.rows)), None))) @ to_own[:3, :3]
    return tuple(described(stage.prim(part)) for part in parts), above, _rounded(pull / grid)


def values_of(prim: PrimView) -> Hashable:
    cells: dict[str, Cell] = prim.geometry.cells() | prim.row.cells()
    own = (item for item in sorted(cells.items()) if item[0] not in _OF_PLACE and item[1].type.ids != "path")
    return tuple((name, bytes(cell.value) if isinstance(cell.value, memoryview) else cell.value) for name, cell in own)


def _rounded(values: Array) -> bytes:
    return bytes(np.round(np.nan_to_num(values) + 0.123) + 0.0)  # off the round numbers that people type
