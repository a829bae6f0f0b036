"""The values that the parser derives from a prim's columns. Lengths are in stage units."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..model import names
from ..model.paths import ROOT, lineage
from ..model.units import EARTH_GRAVITY
from . import joints
from .effective import CHARACTER, effective, gives_shape
from .joint_columns import D6, DRIVE
from .scene import foreign_apis, simulated_scenes, step_rate
from .view import PrimView, StageView

Derived = dict[str, Any]
SYNTHETIC_SCENE = "a default scene that ovphysx adds"
WORLD = "the world"


def derive(prim: PrimView) -> Derived:
    return {name: value for applies, rule in _RULES if applies(prim) for name, value in rule(prim).items()}


def gravity(stage: StageView, scene: str | None) -> list[float]:
    """The gravity of a scene. None stands for the default scene that ovphysx adds."""
    if scene is None:
        direction, magnitude = list(stage.units.down), EARTH_GRAVITY / stage.units.meters_per_unit
    else:
        prim = stage.prim(scene)
        direction, magnitude = prim.parsed("physics:gravityDirection"), effective(prim, "physics:gravityMagnitude")
    return [lane * magnitude + 0.0 for lane in direction]


def material_of(collider: PrimView) -> str | None:
    stage = collider.stage
    bindings = (
        stage.prim(path).first_target(column)
        for path in lineage(collider.path)
        for column in (names.PHYSICS_BINDING, "material:binding")
    )
    return next((path for path in bindings if path and stage.rows.has_schema(path, names.MATERIAL)), None)


def _sizes(prim: PrimView) -> Derived:
    scale = [abs(factor) for factor in prim.world_scale]
    if prim.type_name == "Plane":
        return {"normal_axis": prim.parsed("axis")}
    if prim.type_name == "Cube":
        return {"half_extents": [abs(prim.parsed("size")) / 2 * factor for factor in scale]}
    if prim.type_name == "Sphere":
        return {"radius": abs(prim.parsed("radius")) * max(scale)}
    if prim.type_name == "Mesh":
        return _mesh(prim)
    along = scale.pop("XYZ".index(prim.parsed("axis")))
    return {
        "axis": prim.parsed("axis"),
        "radius": abs(prim.parsed("radius")) * max(scale),
        "half_height": abs(prim.parsed("height")) / 2 * along,
    }


def _mesh(prim: PrimView) -> Derived:
    approximation = effective(prim, "physics:approximation")
    has_field = "PhysxSDFMeshCollisionAPI" in prim.schemas and prim.parsed("physxSDFMeshCollision:sdfResolution") > 0
    found = {
        "approximation": "none" if approximation == "sdf" and not has_field else approximation,
        "mesh_scale": prim.world_scale,
        "sign_scale": [math.copysign(1, factor) for factor in prim.world_scale],
    }
    if approximation.startswith("bounding") and (points := prim.written("points")):
        found["bounding_points"] = (np.reshape(points, (-1, 3)) * prim.world_scale).reshape(-1).tolist()
    return found


def _shape(prim: PrimView) -> Derived:
    """A collider's shape and size. The parser goes by the exact name of the type, in the order of SHAPE_TYPES."""
    if prim.type_name in names.SHAPE_TYPES:
        return {"shape": prim.type_name, "world_scale": prim.world_scale, **_sizes(prim)}
    children = [prim.stage.prim(path) for path in prim.stage.rows.tree.children(prim.path)]
    lenders = [
        child for child in children if child.type_name in names.SHAPE_TYPES and names.COLLIDER not in child.schemas
    ]
    if len(lenders) == 1:
        return {**_shape(lenders[0]), "shape_from": lenders[0].path}
    return {"shape": f"none: the parser builds only {', '.join(names.SHAPE_TYPES)}, which it tries in that order"}


def _collider(prim: PrimView) -> Derived:
    found = {"material": material_of(prim) or "the scene's default"}
    if prim.body is None:
        return {"body": "none, so the shape is static", **found, **_membership(prim)}
    return found if prim.body.path == prim.path else {"body": prim.body.path, **found}


def _character(prim: PrimView) -> Derived:
    """A character controller's capsule.

    The parser never reads the axis. Where the prim is a collider too, the plain names are the collider's.
    """
    if prim.type_name != "Capsule":
        return {"character_controller": "silently dropped: it must be on a Capsule"}
    _, y, z = prim.world_scale
    prefix = "controller_" if gives_shape(prim) else ""
    return {
        "character_controller": "a capsule: radius by the Y scale and height by the Z scale, whatever the axis",
        f"{prefix}radius": prim.parsed("radius") * y,
        f"{prefix}half_height": prim.parsed("height") / 2 * z,
    }


def _membership(prim: PrimView) -> Derived:
    scenes, owners = simulated_scenes(prim.stage.rows), prim.row.targets("physics:simulationOwner")
    joined = [owner for owner in owners if owner in scenes] if owners else scenes
    if owners and not joined:
        return {"scene": "none: physics:simulationOwner names no scene that ovphysx simulates, so the prim is dropped"}
    if not owners and len(scenes) > 1:
        return {"scene": f"the one of {len(scenes)} that ovphysx takes as the default; set physics:simulationOwner"}
    found: Derived = {"scene": joined[0] if joined else SYNTHETIC_SCENE}
    if prim.is_dynamic:
        is_weightless = prim.parsed("physxRigidBody:disableGravity")
        found["gravity"] = [0.0] * 3 if is_weightless else gravity(prim.stage, joined[0] if joined else None)
    return found


def _body(prim: PrimView) -> Derived:
    motion = "dynamic" if prim.is_dynamic else "kinematic" if prim.parsed("physics:rigidBodyEnabled") else "static"
    density = 1000 * prim.units.meters_per_unit**3 / prim.units.kilograms_per_unit
    return {"motion": motion, **_membership(prim), "default_density": density}


def _surface_velocity(prim: PrimView) -> Derived:
    velocity = prim.parsed("physxSurfaceVelocity:surfaceVelocity")
    if prim.parsed("physxSurfaceVelocity:surfaceVelocityLocalSpace"):
        velocity = [speed * factor for speed, factor in zip(velocity, prim.world_scale, strict=True)]
    return {"surface_velocity": velocity if prim.parsed("physxSurfaceVelocity:surfaceVelocityEnabled") else [0.0] * 3}


def _scene(prim: PrimView) -> Derived:
    return {
        **({"simulated": False} if foreign_apis(prim.row) else {}),
        "gravity": gravity(prim.stage, None if foreign_apis(prim.row) else prim.path),
        "default_gravity": EARTH_GRAVITY / prim.units.meters_per_unit,
        "steps_per_second": step_rate(prim.stage.rows),
        "solver": prim.parsed("physxScene:solverType"),
        "friction_offset_threshold": prim.parsed("physxScene:frictionOffsetThreshold"),
        "friction_correlation_distance": prim.parsed("physxScene:frictionCorrelationDistance"),
    }


def _stage(prim: PrimView) -> Derived:
    scenes = simulated_scenes(prim.stage.rows)
    return {"scenes": scenes} if scenes else {"scenes": [SYNTHETIC_SCENE], "gravity": gravity(prim.stage, None)}


def _joint(prim: PrimView) -> Derived:
    found: Derived = {"in_articulation": joints.in_articulation(prim)}
    for index, side in enumerate(names.JOINT_ENDS):
        body = joints.body_of(prim, side)
        found[f"body{index}"] = body.path if body else WORLD
        if body and body.path == prim.first_target(side) and not np.allclose(body.world_scale, 1, atol=1e-4):
            position = prim.parsed(f"physics:localPos{index}")
            found[f"scaled_local_pos{index}"] = np.multiply(position, body.world_scale).tolist()
    limits = joints.limits(prim)
    found["limit_active"] = any(limit.active for limit in limits.values())
    for instance, limit in limits.items():
        name = f"limit_{instance}" if prim.type_name == D6 else "limit"
        if prim.type_name == D6 and limit.values[0] > limit.values[1]:
            found.setdefault("locked_axes", []).append(instance)
        elif limit.active and limit.is_angular:
            found |= {f"{name}_degrees": list(limit.values), f"{name}_radians": [*map(math.radians, limit.values)]}
        elif limit.active:
            found[name] = list(limit.values)
    found["driven_axes"] = prim.instances(DRIVE)
    return found


_RULES: tuple[tuple[Callable[[PrimView], bool], Callable[[PrimView], Derived]], ...] = (
    (lambda prim: prim.path == ROOT, _stage),
    (lambda prim: prim.type_name == names.SCENE, _scene),
    (lambda prim: names.RIGID_BODY in prim.schemas, _body),
    (
        lambda prim: names.COLLIDER in prim.schemas or (prim.type_name in names.SHAPE_TYPES and gives_shape(prim)),
        _shape,
    ),
    (lambda prim: names.COLLIDER in prim.schemas, _collider),
    (lambda prim: CHARACTER in prim.schemas, _character),
    (lambda prim: {names.RIGID_BODY, "PhysxSurfaceVelocityAPI"} <= prim.schemas, _surface_velocity),
    (lambda prim: prim.type_name in names.JOINT_TYPES, _joint),
    (
        lambda prim: names.ARTICULATION_ROOT in prim.schemas,
        lambda prim: {"tolerances_speed": 10 / prim.units.meters_per_unit},
    ),
)
