"""The notes on ovphysx's list: behaviour that is meant, and still easy to trip over."""

import math
from collections.abc import Iterator

from ..diagnose.rule import Hit, Rule, rows, rule, short
from ..model import names
from ..model.finding import Severity
from ..model.paths import lineage, parent_of
from ..model.repair import Opinion, Verb
from .components import instances
from .effective import FRAMES, effective, inert, override
from .joint_columns import ENVELOPE, GEAR, LIMIT_TUNING, RACK
from .scene import foreign_apis, step_rate, steps_per_second
from .view import PrimView

_SCENE_API = "PhysxSceneAPI"
_SDF_RESOLUTION = "physxSDFMeshCollision:sdfResolution"
# Each column, and what population would have written.
_COOKING: dict[str, dict[str, float]] = {
    "PhysxConvexDecompositionCollisionAPI": {
        "physxConvexDecompositionCollision:maxConvexHulls": 32,
        "physxConvexDecompositionCollision:voxelResolution": 500_000,
    },
    "PhysxSDFMeshCollisionAPI": {
        "physxSDFMeshCollision:sdfNarrowBandThickness": 0.01,
        "physxSDFMeshCollision:sdfMargin": 0.01,
        "physxSDFMeshCollision:sdfTriangleCountReductionFactor": 1,
    },
    "PhysxSphereFillCollisionAPI": {"physxSphereFillCollision:voxelResolution": 50_000},
}

break_force_spelling = Rule(
    "break-force-spelling",
    Severity.INFO,
    "An unbreakable joint is FLT_MAX to one parser and inf to the other.",
    "Both reach PhysX as FLT_MAX, for the force and for the torque.",
    "Nothing to do.",
    recorded=rows("note", names.JOINT_TYPES, "physics:breakForce"),
)
distance_spring_flag_unused = Rule(
    "distance-spring-flag-unused",
    Severity.INFO,
    "The parser notes whether any distance joint has a spring, and never uses the answer.",
    "It asks each prim instead, with the same result.",
    "Nothing to do.",
    recorded=rows("note", "PhysxPhysicsDistanceJointAPI", "physxPhysicsDistanceJoint:springEnabled"),
)


@rule(
    "group-inversion-ignored",
    Severity.WARNING,
    blames_engine=True,
    recorded=rows("note", names.COLLISION_GROUP, "physics:invertFilteredGroups"),
    remedy="List the groups to avoid, or set physxScene:invertCollisionGroupFilter, which inverts every group.",
)
def group_inversion_ignored(prim: PrimView) -> Iterator[Hit]:
    """A collision group's invertFilteredGroups is never read.

    The group avoids the groups that it lists, which is the opposite of what was asked.
    """
    if prim.number(column := "physics:invertFilteredGroups"):
        yield Hit("invertFilteredGroups is true, but the parser never reads it.", column)


@rule(
    "quaternion-order",
    Severity.WARNING,
    recorded=rows("note", names.JOINT_TYPES, "physics:localRot0"),
    on=[*names.JOINT_TYPES, "PhysicsMassAPI"],
    by_hand_only=True,
    remedy="Write quaternions as (x, y, z, w). The identity is (0, 0, 0, 1).",
)
def quaternion_order(prim: PrimView) -> Iterator[Hit]:
    """A quaternion looks as if it were written (w, x, y, z).

    USD's text has w first and ovstage has it last, and the parser takes the lanes as they come. The sign of it is a
    first lane near 1 with a last lane of 0: little or no rotation in USD's order, and a half turn in ovstage's.
    """
    for column in ("physics:localRot0", "physics:localRot1", "physics:principalAxes"):
        value = prim.written(column)
        if value and not inert(prim, column) and abs(value[0]) >= 0.7 * math.hypot(*value) > 0 and value[3] == 0:
            lanes = ", ".join(f"{lane:.4g}" for lane in value)
            severity = Severity.INFO if value[1] or value[2] else Severity.WARNING
            yield Hit(f"{short(column)} is ({lanes}), a half turn. Was it meant as (w, x, y, z)?", column, severity)


@rule(
    "gravity-direction-zero",
    Severity.WARNING,
    blames_engine=True,
    recorded=rows("note", names.SCENE, "physics:gravityDirection"),
    remedy="Author a direction, such as minus the up axis. For weightlessness, set the magnitude to 0.",
)
def gravity_direction_zero(prim: PrimView) -> Iterator[Hit]:
    """An authored gravity direction of (0, 0, 0) turns gravity off.

    To USD it means minus the up axis. Population fills that in only where no direction is authored.
    """
    column, magnitude = "physics:gravityDirection", "physics:gravityMagnitude"
    if not any(prim.parsed(column)) and effective(prim, magnitude) and not foreign_apis(prim.row):
        message = f"gravityDirection is (0, 0, 0): nothing falls, where USD means -{prim.units.up_axis}."
        yield Hit(message, column, repair=(Opinion(prim.path, Verb.SET, column, prim.units.down, "vector3f"),))


@rule(
    "coupling-frames-ignored",
    Severity.INFO,
    recorded=rows("note", (GEAR, RACK), "physics:localPos0"),
    remedy="Set the frames on the joints that it couples.",
)
def coupling_frames_ignored(prim: PrimView) -> Iterator[Hit]:
    """The local frames of a gear or a rack and pinion are ignored.

    ovphysx replaces them with the frames of the joints that are coupled.
    """
    for column in FRAMES:
        if any(value := (prim.written(column) or [])[:3]):
            yield Hit(f"{short(column)} starts ({', '.join(f'{lane:g}' for lane in value)}), to no effect.", column)


@rule(
    "articulation-root-nested",
    Severity.WARNING,
    recorded=rows("note", names.ARTICULATION_ROOT, names.SCHEMAS),
    remedy="Keep PhysicsArticulationRootAPI on one of the two prims.",
)
def articulation_root_nested(prim: PrimView) -> Iterator[Hit]:
    """An articulation root below another is skipped.

    ovphysx logs an error and builds nothing for the inner root.
    """
    for path in lineage(parent_of(prim.path)):
        if prim.stage.rows.has_schema(path, names.ARTICULATION_ROOT):
            yield Hit(f"This root is inside the articulation root {path}, so ovphysx skips it.", names.SCHEMAS)
            return


@rule(
    "cooking-default-differs",
    Severity.INFO,
    recorded=tuple(row for api, columns in _COOKING.items() for row in rows("note", api, *columns)),
    on=["PhysicsMeshCollisionAPI"],
    remedy="Apply the approximation's PhysX API, and write the column.",
)
def cooking_default_differs(prim: PrimView) -> Iterator[Hit]:
    """A mesh is cooked with other settings than the schema's where their columns are absent.

    This concerns the hull count and voxel resolution of a convex decomposition, the voxel resolution of a sphere
    fill, and the band, margin and triangle reduction of a distance field.
    """
    for api, columns in _COOKING.items():
        if api == "PhysxSDFMeshCollisionAPI" and prim.parsed(_SDF_RESOLUTION) <= 0:
            continue
        for column, fallback in columns.items():
            if prim.is_absent(column) and not inert(prim, column):
                taken = prim.parsed(column)
                yield Hit(
                    f"{short(column)} is absent: the parser takes {taken:g}; the schema has {fallback:g}.", column
                )


@rule(
    "sdf-resolution-absent",
    Severity.WARNING,
    recorded=rows("note", "PhysxSDFMeshCollisionAPI", _SDF_RESOLUTION),
    on=["PhysicsMeshCollisionAPI"],
    remedy=f"Apply PhysxSDFMeshCollisionAPI, and write {_SDF_RESOLUTION}. USD's value for it is 256.",
)
def sdf_resolution_absent(prim: PrimView) -> Iterator[Hit]:
    """Without a resolution, a mesh that asks for a distance field gets none.

    The parser takes 0 and cooks a plain triangle mesh, which a dynamic body cannot have.
    """
    is_missing = prim.is_absent(_SDF_RESOLUTION) or "PhysxSDFMeshCollisionAPI" not in prim.schemas
    if prim.type_name == "Mesh" and prim.parsed("physics:approximation") == "sdf" and is_missing:
        severity = Severity.WARNING if prim.body and prim.body.is_dynamic else Severity.INFO
        message = "The approximation is sdf, but the parser finds no sdfResolution: it cooks a plain triangle mesh."
        yield Hit(message, _SDF_RESOLUTION, severity)


@rule(
    "envelope-instance-unknown",
    Severity.INFO,
    recorded=rows("note", ENVELOPE, "physxDrivePerformanceEnvelope:<inst>:maxActuatorVelocity"),
    remedy="Use the instance linear on a prismatic joint, angular on a revolute one, and rotX to rotZ on a D6.",
)
def envelope_instance_unknown(prim: PrimView) -> Iterator[Hit]:
    """A drive's envelope is taken for angular unless its instance is named linear.

    Any other name has its speeds converted from degrees, if the joint reads that instance at all.
    """
    for instance in instances(prim.schemas, ENVELOPE):
        if instance not in ("linear", "angular", "rotX", "rotY", "rotZ"):
            column = f"physxDrivePerformanceEnvelope:{instance}:maxActuatorVelocity"
            yield Hit(f"The envelope's instance is {instance}, which is never read as a linear speed.", column)


@rule(
    "joint-velocity-inf-yields",
    Severity.INFO,
    recorded=rows("note", "PhysxJointAPI", "physxJoint:maxJointVelocity"),
    versions=("0.6",),
    remedy="Clear newton:velocityLimit instead.",
)
def joint_velocity_inf_yields(prim: PrimView) -> Iterator[Hit]:
    """An unlimited physxJoint:maxJointVelocity gives way to newton:velocityLimit.

    The parser takes inf for unset. From 0.7 on, PhysxJointAPI is not read at all.
    """
    column = "physxJoint:maxJointVelocity"
    if prim.number(column) == math.inf and (limit := prim.number("newton:velocityLimit")) and limit < math.inf:
        yield Hit(f"maxJointVelocity is inf, which reads as unset: newton:velocityLimit gives {limit:g}.", column)


@rule(
    "limit-bounce-in-radians",
    Severity.WARNING,
    blames_engine=True,
    recorded=rows("note", LIMIT_TUNING, "physxLimit:<inst>:bounceThreshold"),
    remedy="Author the threshold in radians a second.",
)
def limit_bounce_in_radians(prim: PrimView) -> Iterator[Hit]:
    """An angular limit's bounce threshold is read in radians a second.

    The schema says degrees a second, but nothing converts it, so it is 57 times too high.
    """
    for column in (f"physxLimit:{axis}:bounceThreshold" for axis in prim.instances(LIMIT_TUNING)):
        slot, value = prim.slot(column), prim.parsed(column)
        if value and slot and slot.units == "rad/s" and not inert(prim, column):
            yield Hit(f"bounceThreshold is {value:g} deg/s to USD, and {math.degrees(value):g} deg/s to PhysX.", column)


@rule(
    "limit-contact-distance-ignored",
    Severity.INFO,
    recorded=rows("note", LIMIT_TUNING, "physxLimit:<inst>:restitution"),
    remedy="Remove the attribute.",
)
def limit_contact_distance_ignored(prim: PrimView) -> Iterator[Hit]:
    """A limit's contactDistance is never read.

    The parser reads only the restitution, bounce threshold, stiffness and damping of PhysxLimitAPI.
    """
    for column in (f"physxLimit:{axis}:contactDistance" for axis in instances(prim.schemas, LIMIT_TUNING)):
        if prim.is_authored(column):
            yield Hit(f"contactDistance is {prim.written(column)}, but the parser never reads it.", column)


@rule(
    "iteration-bounds",
    Severity.WARNING,
    recorded=rows("note", _SCENE_API, "physxScene:minPositionIterationCount"),
    remedy="Write a minimum of at least 1 position iteration, and keep each minimum at or below its maximum.",
)
def iteration_bounds(prim: PrimView) -> Iterator[Hit]:
    """A scene's minimum iteration count may not be the one that you expect.

    A minimum above its maximum is lowered without a word. An absent minimum of position iterations is 0, where USD
    has 1; only a body that asks for 0 iterations can tell.
    """
    position = "physxScene:minPositionIterationCount"
    for column in (position, "physxScene:minVelocityIterationCount"):
        if found := override(prim, column):
            yield Hit(f"{short(column)} is {prim.parsed(column)}, above the maximum: it becomes {found.value}.", column)
    if prim.is_absent(position) and not inert(prim, position):
        yield Hit(f"{short(position)} is absent: the parser takes 0 where USD means 1.", position, Severity.INFO)


@rule(
    "external-forces-need-tgs",
    Severity.INFO,
    recorded=rows("note", _SCENE_API, "physxScene:enableExternalForcesEveryIteration"),
    remedy="Use the TGS solver, or remove the attribute.",
)
def external_forces_need_tgs(prim: PrimView) -> Iterator[Hit]:
    """The PGS solver turns enableExternalForcesEveryIteration off.

    Only TGS can apply forces at every iteration, and the parser gives no warning.
    """
    if prim.is_authored(column := "physxScene:enableExternalForcesEveryIteration") and override(prim, column):
        yield Hit(f"{short(column)} is true, but with the PGS solver the parser makes it false.", column)


@rule(
    "gpu-partitions-reset",
    Severity.WARNING,
    recorded=rows("note", _SCENE_API, "physxScene:gpuMaxNumPartitions"),
    remedy="Use 1, 2, 4, 8, 16 or 32.",
)
def gpu_partitions_reset(prim: PrimView) -> Iterator[Hit]:
    """A count of GPU partitions that is not a power of two becomes 8.

    It is not rounded to the nearest one, and the parser gives no warning.
    """
    if override(prim, column := "physxScene:gpuMaxNumPartitions"):
        severity = Severity.WARNING if prim.stage.on_gpu else Severity.INFO
        yield Hit(f"{short(column)} is {prim.written(column)}, not a power of two: it becomes 8.", column, severity)


@rule(
    "step-rate-differs",
    Severity.INFO,
    on=[names.SCENE],
    remedy="Give every scene the same multiple of 60, or pass the length of a step as dt (--dt).",
)
def step_rate_differs(prim: PrimView) -> Iterator[Hit]:
    """A scene is stepped at another rate than it asks for.

    A step of 1/60 s is divided into whole substeps, as many as the most demanding scene needs. A dt is taken as it is.
    """
    asked, taken = steps_per_second(prim.row), step_rate(prim.stage.rows)
    if asked != taken:
        severity = Severity.WARNING if taken > 1.1 * asked else Severity.INFO
        message = f"It asks for {asked:,} steps a second, and is stepped at {taken:,}."
        yield Hit(message, "physxScene:timeStepsPerSecond", severity)
