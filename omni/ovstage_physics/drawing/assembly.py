"""Building a Drawing of a stage. On a large stage it takes the bodies at fault first, and lists what it left out."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..analysis.robot_model import Mechanism
from ..contract.joint_columns import PRISMATIC, REVOLUTE
from ..engine.interface import Readings
from ..lint.bounds import corners_of, is_drawn, is_solid, solid_parts
from ..lint.contexts import PrimContext, StageContext
from ..mechanics.model_reader import ModelReader
from ..model import names
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.drawing import WORLD, Body, Drawing, Instance
from ..model.paths import ROOT, lineage
from ..model.readback import BuiltKind
from ..model.transforms import compose
from ..model.units import EARTH_GRAVITY
from . import colliders, joints, loads
from .colliders import MeshCache
from .visuals import visual_instances


class DrawingBudget(NamedTuple):
    """The most that a drawing may hold, which depends on its renderer."""

    bodies: int
    statics: int  # colliders and visuals that belong to no body
    visual_triangles: int


ON_A_PAGE = DrawingBudget(bodies=500, statics=300, visual_triangles=50_000)


def draw(
    stage: StageContext, budget: DrawingBudget, first: Sequence[str] = (), meshes: MeshCache | None = None
) -> Drawing:
    """`first` has the prims that matter most, in order. With no budget for statics, only what is at them is drawn."""
    engine, now = stage.engine, stage.poses()
    poses = dict(zip(now.paths, compose(np.ones(3), now.orientations, now.positions), strict=True))
    mechanisms = _chosen(stage, poses, budget, first)
    metres, newtons = stage.units.meters_per_unit, stage.units.meters_per_unit * stage.units.kilograms_per_unit
    bodies = {
        body.path: Body(
            poses[body.path], mechanism.name, mechanism.size / metres, mechanism.mass * EARTH_GRAVITY / newtons
        )
        for mechanism in mechanisms
        for body in mechanism.bodies
    }
    places = [
        *(mechanism.corners / metres for mechanism in mechanisms),
        *(body.pose[3, :3] for body in bodies.values()),
    ]
    scene = np.nan_to_num(np.vstack(places or [np.zeros(3)]))
    statics, unseen = _statics(stage, poses, scene[0], budget.statics, first)
    solids = [(part, path) for path in bodies for part in solid_parts(stage.prim(path))]
    solids += ((prim, WORLD) for prim in statics if names.COLLIDER in prim.schemas and is_solid(prim))
    shapes = [shape for collider, body in solids if (shape := colliders.shape_of(collider, body))]
    cooked = (meshes or MeshCache()).read(shapes, engine)
    instances = list(colliders.collider_instances(shapes, cooked, scene))
    values = {shape.collider.path: colliders.collider_values(shape) for shape in shapes}

    # A cooked collider at fault is drawn over its own mesh, even where USD hides that.
    suspect = [shape for shape in shapes if shape.is_cooked and shape.collider.path in first]
    instances += map(colliders.source_mesh, suspect)
    as_seen = {shape.geometry.path for shape in (*suspect, *(shape for shape in shapes if not shape.is_cooked))}
    gprims = [(gprim, path) for path in bodies for gprim in stage.prim(path).geometry_below]
    gprims += ((prim, WORLD) for prim in statics if prim.usd)
    apart = [(gprim, body) for gprim, body in gprims if gprim.path not in as_seen and is_drawn(gprim)]
    instances += visual_instances(apart, budget.visual_triangles) if budget.visual_triangles else ()
    instances += _joint_instances(stage, bodies, values)
    for path, properties in engine.mass_properties(tuple(bodies)).items():
        own_size = np.ptp(corners, axis=0).max() if len(corners := corners_of(stage.prim(path).colliders)) else 0
        instances += loads.mass_instances(path, properties, min(bodies[path].size, 3 * own_size or np.inf))
        values[path] = values.get(path, {}) | loads.mass_values(properties, stage.units)

    gaps = {
        f"of the {len(poses):,} bodies": len(poses) - len(bodies) if budget.statics else 0,
        "static shapes and visuals": unseen,
        "point instancers": len(now.instancers) if budget.statics else 0,
        "cooked meshes, of which the engine gave no picture": sum(mesh is None for mesh in cooked.values()),
    }
    left_out = tuple(f"{count:,} {what}" for what, count in gaps.items() if count)
    return Drawing(tuple(instances), bodies, values, stage.units, left_out)


def _chosen(
    stage: StageContext, built: Collection[str], budget: DrawingBudget, first: Sequence[str]
) -> list[Mechanism]:
    """The mechanisms at the first prims, then robots, and then what is nearest to the first of those."""
    ranks = _ranks(stage, built, first)
    candidates = built if budget.statics else ranks
    reader = ModelReader(stage)
    found = reader.mechanisms(candidates)
    joined = {body.path for mechanism in found for body in mechanism.bodies}
    kinematic = reader.bodies([path for path in sorted(candidates) if path not in joined and stage.prim(path).usd])
    found += (Mechanism((body,)) for body in kinematic.values())

    def rank(mechanism: Mechanism) -> tuple[float, int]:
        return min(ranks.get(body.path, np.inf) for body in mechanism.bodies), -len(mechanism.joints)

    centre = min(found, key=rank).bodies[0].pose[3, :3] if found else None
    found.sort(key=lambda mechanism: (*rank(mechanism), np.linalg.norm(mechanism.bodies[0].pose[3, :3] - centre)))
    fitting = np.searchsorted(np.cumsum([len(mechanism.bodies) for mechanism in found]), budget.bodies, side="right")
    return found[: max(1, int(fitting))]


def _ranks(stage: StageContext, built: Collection[str], first: Sequence[str]) -> dict[str, int]:
    """For each body that is at, above or below one of the first prims, or is joined by one: the place of that prim."""
    graph, ranks = stage.graph, dict[str, int]()
    for rank, prim in enumerate(first):
        below = stage.rows.tree.under(prim) if prim != ROOT else ()
        joined = graph.bodies_of(prim) if graph.is_joint(prim) else ()
        for path in (graph.body_of(prim), *joined, *below):
            if path and path in built:
                ranks.setdefault(path, rank)
    return ranks


def _statics(
    stage: StageContext, bodies: Collection[str], centre: Array, most: int, first: Sequence[str]
) -> tuple[list[PrimContext], int]:
    """The colliders and Gprims that belong to no moving body, and how many more the budget leaves out."""
    named = set(first) - {ROOT}

    def is_named(path: str) -> bool:
        return not named.isdisjoint(lineage(path))

    roots = [ROOT] if most else [path for path in first if path in named and stage.prim(path).usd]
    paths = dict.fromkeys(gprim.path for root in roots for gprim in stage.prim(root).geometry_below)
    paths |= dict.fromkeys(path for path in stage.rows.with_schema(names.COLLIDER) if most or is_named(path))
    prims = [stage.prim(path) for path in paths if stage.graph.body_of(path) not in bodies]
    prims = [prim for prim in prims if prim.usd and not prim.is_stencil]
    budget = most or len(bodies) + 100
    if len(prims) > budget:
        prims.sort(key=lambda prim: (not is_named(prim.path), not prim.has_row, _distance(prim, centre)))
    return prims[:budget], max(0, len(prims) - budget)


def _distance(prim: PrimContext, point: Array) -> float:
    if prim.type_name == "Plane" or not len(prim.corners):
        return 0.0
    return float(np.linalg.norm(point - point.clip(prim.corners.min(axis=0), prim.corners.max(axis=0))))


def _joint_instances(
    stage: StageContext, bodies: dict[str, Body], values: dict[str, dict[str, str]]
) -> Iterator[Instance]:
    """Also notes each joint's values."""
    sizes = {joint: body.size for path, body in bodies.items() for joint in stage.prim(path).joints}
    in_engine = _engine_limits(sizes, stage.engine)
    for joint, size in sizes.items():
        limits = joints.limits_of(joint, in_engine.get(joint.path))
        values[joint.path] = joints.joint_values(joint, limits, stage.fixed_bases)
        yield from joints.joint_instances(joint, limits, size, bodies)


def _engine_limits(among: Iterable[PrimContext], engine: Readings) -> dict[str, Array]:
    of_one_axis = (joint for joint in among if joint.type_name in (REVOLUTE, PRISMATIC))
    paths = tuple(joint.path for joint in of_one_axis if joint.is_built_as(BuiltKind.LINK_JOINT))
    limits = engine.joint_values(paths, (Quantity.LIMITS,))[0].reshape(-1, 2) if paths else ()
    return dict(zip(paths, limits, strict=True))
