"""`diff` misses nothing: each column that population can write is edited, and named if it changes the motion."""

import random
import re
from contextlib import closing

import numpy as np
import pytest
import stage_editor
from pxr import Gf, Sdf, Usd
from stage_editor import BODY, COLLIDER, CORNERS, FACES, MASS

from omni.ovstage_physics.comparison.diff import Side, changes_between
from omni.ovstage_physics.populate.schemas import INSTANCE_PLACEHOLDER, catalog
from omni.ovstage_physics.simulation.pipeline import Pipeline

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine, pytest.mark.slow]

NEEDS_A_GPU = re.compile("Deformable|Particle|PBD")
SLIDING = {"velocity": (2, 0, 0), "angularVelocity": (0, 0, 200)}


def solids(e):
    for name, friction in (("rough", 0.9), ("slick", 0.1), ("usual", 0.3)):
        e.add(f"/{name}", "Material", "PhysicsMaterialAPI", staticFriction=friction, dynamicFriction=friction)
    e.set("/scene", "MaterialBindingAPI", material="/usual")
    e.add(
        "/puck", "Cube", BODY, COLLIDER, "MaterialBindingAPI", size=0.2, at=(0, 0, 0.15), material="/slick", **SLIDING
    )
    mesh = {"points": CORNERS, "faceVertexCounts": [4] * 6, "faceVertexIndices": FACES}
    e.add("/shelf", "Mesh", COLLIDER, at=(0, 3, 1), scale=(9, 4, 1), **mesh)
    e.add("/shelf/top", "GeomSubset", "MaterialBindingAPI", indices=[5], elementType="face", material="/rough")
    e.add(
        "/rock", "Mesh", BODY, COLLIDER, "PhysicsMeshCollisionAPI", approximation="convexHull", at=(0, 3, 1.5), **mesh
    )
    e.set("/rock", **SLIDING)
    e.add("/ghost", "Sphere", BODY, COLLIDER, radius=0.1, at=(0, -3, 0.2))
    e.add("/upper", "PhysicsCollisionGroup", collection__colliders__includes="/ghost", filteredGroups="/lower")
    e.add("/lower", "PhysicsCollisionGroup", collection__colliders__includes="/floor")


def robot(e):
    stage_editor.arm(e, "/arm", 0)
    e.add("/ball", "Sphere", BODY, COLLIDER, MASS, radius=0.2, mass=1, at=(1, 3, 2), angularVelocity=(0, 90, 0))
    e.add("/d6", "PhysicsJoint", body1="/ball", localPos0=(0, 3, 2), localPos1=(-1, 0, 0))


def swarm(e):
    stage_editor.point_instancer(e)
    e.add("/swarm/wasp", "Capsule", BODY, COLLIDER, radius=0.1, height=0.4, axis="Z")
    e.set("/swarm", prototypes="/swarm/bee /swarm/wasp", protoIndices=[0, 1])
    e.set("/swarm/bee", **SLIDING)


# Each prim that is edited, with its stage, and the words by which to know the APIs that may be meant for it.
SUBJECTS = {
    "/scene": (solids, "Scene Binding"),
    "/puck": (solids, "RigidBody Mass Surface Force Filtered Trigger ContactReport CollisionAPI Binding"),
    "/rock": (solids, "Collision Cooked"),
    "/shelf": (solids, "MeshCollision Trigger"),
    "/shelf/top": (solids, "Binding"),
    "/slick": (solids, "Material"),
    "/usual": (solids, "PhysxMaterial"),
    "/upper": (solids, ""),
    "/arm": (robot, "Articulation"),
    "/arm/shoulder": (robot, "Joint Drive Limit Mimic TendonAxis"),
    "/arm/fore": (robot, "TendonAttachment Mass"),
    "/d6": (robot, "Limit Drive"),
    "/swarm": (swarm, ""),
    "/swarm/bee": (swarm, "Mass"),
}


def edits_of(prim, words):
    """Each property of the prim's own type, and each API, alone and with each of its properties."""
    for name in prim.GetPropertyNames():
        if not name.startswith(("primvars", "xformOpOrder", "proxyPrim")):
            is_relationship = prim.HasRelationship(name)
            yield None, name, "rel" if is_relationship else str(prim.GetAttribute(name).GetTypeName())
    instance = {"PhysicsJoint": "rotY", "PhysicsRevoluteJoint": "angular"}.get(prim.GetTypeName(), "one")
    for api, schema in sorted(catalog().schemas.items()):
        if schema.is_applied and any(word in api for word in words.split()) and not NEEDS_A_GPU.search(api):
            applied = f"{api}:{instance}" if schema.is_multiple_apply else api
            yield applied, None, None
            for name, declared in schema.properties.items():
                yield applied, name.replace(INSTANCE_PLACEHOLDER, instance), declared.usd_type


def other_value(rng, old, usd_type, tokens):
    if usd_type.isArray:
        items = [other_value(rng, item, usd_type.scalarType, tokens) for item in old or [None, None]]
        is_indices = isinstance(items[0], int)
        return usd_type.type.pythonClass(list(old)[::-1] if is_indices and old and len(old) > 1 else items)
    default = usd_type.defaultValue
    if isinstance(default, bool):
        return not old
    if isinstance(default, str):
        return rng.choice([token for token in tokens if token != old] or ["other"])
    if isinstance(default, int):
        return rng.choice([number for number in (0, 1, 2, 5) if number != old])
    if isinstance(default, float):
        return rng.uniform(0.02, 0.9) * rng.choice((1, 1, 10))
    if hasattr(default, "GetImaginary"):
        return type(default)(Gf.Rotation((1, 1, 0), rng.uniform(20, 80)).GetQuat())
    return type(default)(
        *(
            other_value(rng, None, Sdf.ValueTypeNames.Int, ()) if isinstance(lane, int) else rng.uniform(0.1, 0.9)
            for lane in default
        )
    )


def make_edit(rng, prim, api, name, type_name):
    if api:
        prim.AddAppliedSchema(api)
    if type_name == "rel":
        relationship = prim.CreateRelationship(name)
        is_material = name.startswith("material")
        others = ["/rough", "/usual"] if is_material else [str(one.GetPath()) for one in prim.GetStage().Traverse()]
        old = [str(path) for path in relationship.GetTargets()]
        is_list = len(old) > 1
        relationship.SetTargets(old[::-1] if is_list else [rng.choice([one for one in others if one not in old])])
    elif name and not type_name.startswith(("opaque", "matrix", "asset", "pathExpression")):
        attribute = prim.GetAttribute(name) or prim.CreateAttribute(name, Sdf.ValueTypeNames.Find(type_name))
        tokens = list(attribute.GetMetadata("allowedTokens") or ()) or ["PGS", "min", "max", "SAT", "MBP", "Disabled"]
        attribute.Set(other_value(rng, attribute.Get(), attribute.GetTypeName(), tokens))


def read(stage):
    """What `diff` has of a stage, and where all ends up in half a second."""
    with closing(Pipeline.load(stage, "cpu", "resolved", False)) as pipeline:
        side = Side.of(pipeline)
        pipeline.step(30)
        poses = pipeline.engine.poses()
    own = [lanes for pose in poses.to_dict().values() for lanes in pose.values()]
    arrays = (*own, *(lanes for instancer in poses.instancers.values() for lanes in instancer))
    return side, np.concatenate([np.ravel(lanes) for lanes in arrays])


@pytest.mark.parametrize("path", SUBJECTS)
def test_an_edit_that_changes_the_motion_is_named(path):
    exhibit, words = SUBJECTS[path]
    (old, usual), rng, missed, moving = read(stage_editor.build(exhibit).stage), random.Random(path), [], 0
    for edit in edits_of(old.stage.GetPrimAtPath(path), words):
        stage = stage_editor.build(exhibit).stage
        make_edit(rng, stage.GetPrimAtPath(path), *edit)
        new, motion = read(stage)
        if motion.shape != usual.shape or not np.allclose(motion, usual, atol=1e-4):
            moving += 1
            missed += [] if changes_between(old, new)[0] else [edit]
    assert missed == [] and moving


@pytest.mark.parametrize(
    ("samples", "rate", "expected"),
    [
        ({0: 0, 24: 10}, 24, []),
        ({0: 0, 30: 5, 60: 10}, 60, []),
        ({0: 0, 24: 20}, 24, ["drive:angular:physics:targetPosition at 0.5 s"]),
        ({0: 0, 24: 10}, 48, ["drive:angular:physics:targetPosition at 0.25 s"]),
        ({0: 0, 24: 10, 240: 10, 241: 50}, 24, ["drive:angular:physics:targetPosition at 10 s"]),
    ],
)
def test_animation_is_compared_through_all_of_its_seconds(samples, rate, expected):
    def animated(samples, rate):
        stage = stage_editor.build(robot).stage
        stage.SetTimeCodesPerSecond(rate)
        for code, value in samples.items():
            stage.GetAttributeAtPath("/arm/shoulder.drive:angular:physics:targetPosition").Set(
                value, Usd.TimeCode(code)
            )
        return read(stage)[0]

    changes, _ = changes_between(animated({0: 0, 24: 10}, 24), animated(samples, rate))
    assert [change.what for change in changes] == expected
