"""A healthy stage, and one or more ways to give it each fault that `check` knows."""

import math

import stage_editor
from pxr import Gf, Sdf, UsdGeom
from stage_editor import BODY, COLLIDER, CORNERS, FACES, MASS, ROOT

SHOULDER, ELBOW = "/arm/shoulder", "/arm/elbow"
BRICK = {"points": CORNERS, "faceVertexCounts": [4] * 6, "faceVertexIndices": FACES}
TRAY = {**BRICK, "faceVertexCounts": [4] * 5, "faceVertexIndices": FACES[:20]}
TYPES = Sdf.ValueTypeNames


def healthy(e):
    stage_editor.arm(e, "/arm", 0)
    e.add("/rough", "Material", "PhysicsMaterialAPI", staticFriction=0.9, dynamicFriction=0.9)
    e.add("/box", "Cube", BODY, COLLIDER, MASS, size=0.4, mass=2, at=(0, 3, 0.2), material="/rough")
    e.stage.CreateClassPrim("/Crate")
    e.add("/Crate/shape", "Cube", COLLIDER, size=0.4)
    e.add("/crate", "Xform", BODY, MASS, mass=1, at=(0, 6, 0.2))
    e.instance("/crate/parts", "/Crate")


def raw(e, path, name, usd_type, value):
    """Writes a property as it stands, whatever a schema says of it."""
    prim = Sdf.CreatePrimInLayer(e.stage.GetRootLayer(), path)
    if name in prim.properties:
        prim.RemoveProperty(prim.properties[name])
    Sdf.AttributeSpec(prim, name, usd_type).default = value


def nested_colliders(e):
    e.unapply("/Crate/shape", COLLIDER)
    e.add("/Crate/lid", "Xform")
    e.add("/Crate/lid/mesh", "Mesh", **BRICK)
    e.set("/crate/parts", COLLIDER, "PhysicsMeshCollisionAPI", approximation="convexHull")
    e.add("/Crate/rim", "Sphere", radius=0.1)


def in_variant(e, selection=None):
    sets = e.add("/toy", "Sphere", radius=0.2, at=(0, 9, 0.2)).GetVariantSets().AddVariantSet("mode")
    for name in ("plain", "solid"):
        sets.AddVariant(name)
    sets.SetVariantSelection("solid")
    with sets.GetVariantEditContext():
        e.set("/toy", BODY, COLLIDER)
    sets.SetVariantSelection(selection) if selection else sets.ClearVariantSelection()


def unloaded(e):
    e.add("/cargo", "Xform").GetPayloads().AddInternalPayload("/Crate")
    e.stage.Unload("/cargo")


def mimic(e, axis="rotY", path=ELBOW, reference=SHOULDER):
    e.set(path, f"PhysxMimicJointAPI:{axis}", **{f"physxMimicJoint__{axis}__referenceJoint": reference})


def limited_mimic(e, axis):
    e.set(ELBOW, lowerLimit=-80, upperLimit=80)
    mimic(e, axis)


def hinge(e, *apis, **values):
    e.add("/hinge", "PhysicsRevoluteJoint", *apis, body1="/box", localPos0=(0, 3, 0.2), **values)


def retype(e, path, type_name):
    e.stage.GetPrimAtPath(path).SetTypeName(type_name)


def bound_inside(e):
    e.add("/Crate/ice", "Material", "PhysicsMaterialAPI", staticFriction=0.1, dynamicFriction=0.1)
    e.set("/Crate/shape", material="/Crate/ice")


def bullet(e):
    e.remove("/floor")
    e.add("/floor", "Cube", COLLIDER, size=1, scale=(40, 40, 0.01), at=(0, 0, -0.005))
    e.add("/it", "Sphere", BODY, COLLIDER, radius=0.01, at=(0, 9, 2.4), velocity=(0, 0, -60))


def rocket(e):
    e.add("/it", "Sphere", BODY, COLLIDER, MASS, radius=0.1, mass=1, at=(0, 9, 1))
    e.add("/rail", "PhysicsPrismaticJoint", "PhysicsDriveAPI:linear", body1="/it", localPos0=(0, 9, 1))
    e.set("/rail", slide__damping=1e4, slide__targetVelocity=5000)


MENDED, BY_HAND = True, False
# The id, the prim that it is found on, whether it has a repair, and the edit that causes it.
FAULTS = [
    ("collider-without-geometry", "/crate/parts", MENDED, nested_colliders),
    ("collider-without-geometry", "/it", BY_HAND, lambda e: e.add("/it", "Scope", COLLIDER)),
    ("shape-not-built", "/it", BY_HAND, lambda e: e.add("/it", "Mesh", COLLIDER)),
    ("shape-not-built", "/it", BY_HAND, lambda e: e.add("/it", "Points", COLLIDER)),
    (
        "body-not-built",
        "/crate/parts/shape",
        MENDED,
        lambda e: (e.set("/Crate/shape", BODY), e.unapply("/crate", BODY), e.clear("/crate", "mass")),
    ),
    ("shape-not-built", "/it", BY_HAND, lambda e: e.add("/it", "Plane", BODY, COLLIDER, at=(0, 0, -9))),
    ("joint-not-built", "/it", BY_HAND, lambda e: e.add("/it", "PhysicsFixedJoint", body0="/floor")),
    ("joint-not-built", "/arm/mount", BY_HAND, lambda e: retype(e, "/arm/mount", "PhysicsRevoluteJoint")),
    ("needs-gpu", "/it", BY_HAND, lambda e: e.add("/it", "PhysxParticleSystem")),
    ("articulation-link-kinematic", "/arm/base", BY_HAND, lambda e: e.set("/arm/base", kinematicEnabled=True)),
    ("articulation-not-built", "/it", BY_HAND, lambda e: e.add("/it", "Scope", ROOT)),
    ("mimic-not-built", ELBOW, BY_HAND, mimic),
    ("mimic-not-built", "/hinge", BY_HAND, lambda e: (hinge(e), mimic(e, path="/hinge"))),
    ("mimic-not-built", SHOULDER, BY_HAND, lambda e: mimic(e, "rotX", SHOULDER, ELBOW)),
    ("tendon-not-built", "/hinge", BY_HAND, lambda e: hinge(e, "PhysxTendonAxisRootAPI:t")),
    ("body-default-mass", "/arm/fore", BY_HAND, lambda e: (e.remove("/arm/fore/shape"), e.clear("/arm/fore", "mass"))),
    ("body-without-collider", "/box", BY_HAND, lambda e: e.unapply("/box", COLLIDER)),
    ("nested-body-loose", "/crate/it", BY_HAND, lambda e: e.add("/crate/it", "Sphere", BODY, COLLIDER, at=(0, 0, 2))),
    ("concave-mesh-as-hull", "/crate/it", BY_HAND, lambda e: e.add("/crate/it", "Mesh", COLLIDER, **TRAY)),
    (
        "concave-mesh-as-hull",
        "/crate/it/mesh",
        BY_HAND,
        lambda e: (e.add("/crate/it", "Xform", COLLIDER), e.add("/crate/it/mesh", "Mesh", **TRAY)),
    ),
    ("scene-passed-over", "/scene", MENDED, lambda e: e.set("/scene", "NewtonSceneAPI", gravityMagnitude=3)),
    ("material-inside-instance", "/crate/parts/shape", MENDED, bound_inside),
    ("material-friction-unauthored", "/rough", BY_HAND, lambda e: e.clear("/rough", "dynamicFriction")),
    (
        "principal-axes-not-unit",
        "/box",
        MENDED,
        lambda e: e.set("/box", diagonalInertia=(1, 2, 2), principalAxes=Gf.Quatf(1, 0, 0, 1)),
    ),
    ("value-invalid", "/box", BY_HAND, lambda e: e.set("/box", mass=-2)),
    ("value-invalid", SHOULDER, BY_HAND, lambda e: e.set(SHOULDER, lowerLimit=90)),
    ("limit-in-radians", SHOULDER, BY_HAND, lambda e: e.set(SHOULDER, lowerLimit=-1.57, upperLimit=1.57)),
    ("drive-without-gain", SHOULDER, BY_HAND, lambda e: e.set(SHOULDER, drive__stiffness=0)),
    ("drive-without-gain", "/hinge", BY_HAND, lambda e: hinge(e, "PhysicsDriveAPI:angular", drive__targetVelocity=9)),
    ("joint-snaps", ELBOW, BY_HAND, lambda e: e.set("/arm/fore", at=(2.5, 0, 0))),
    ("joint-snaps", ELBOW, BY_HAND, lambda e: e.set(ELBOW, localRot0=Gf.Quatf(0.6, 0.8, 0, 0))),
    ("stage-units-unauthored", "/", BY_HAND, lambda e: e.stage.ClearMetadata("metersPerUnit")),
    ("gravity-off-scale", "/scene", BY_HAND, lambda e: UsdGeom.SetStageMetersPerUnit(e.stage, 0.01)),
    ("gravity-off-scale", "/scene", BY_HAND, lambda e: e.set("/scene", gravityDirection=(0, 0, -9.81))),
    (
        "scene-disabled",
        "/scene",
        BY_HAND,
        lambda e: e.set("/scene", "PhysxSceneAPI", physxScene__updateType="Disabled"),
    ),
    ("gravity-unresolved", "/scene", MENDED, lambda e: e.set("/scene", gravityMagnitude=-9.81)),
    ("gravity-direction-zero", "/scene", MENDED, lambda e: e.set("/scene", gravityDirection=(0, 0, 0))),
    ("type-unknown", ELBOW, MENDED, lambda e: retype(e, ELBOW, "RevolutePhysicsJoint")),
    ("type-unknown", "/floor", MENDED, lambda e: retype(e, "/floor", "plane")),
    ("api-unknown", "/box", MENDED, lambda e: (e.unapply("/box", MASS), e.set("/box", "PhysicMassAPI"))),
    (
        "api-unknown",
        ELBOW,
        MENDED,
        lambda e: (e.unapply(ELBOW, "PhysicsDriveAPI:angular"), e.set(ELBOW, "PhysicsDriveAPI")),
    ),
    ("api-unknown", "/box", BY_HAND, lambda e: e.set("/box", "PhysxParticleClothAPI")),
    ("attribute-unknown", "/box", MENDED, lambda e: raw(e, "/box", "physics:centreOfMass", TYPES.Float3, (0, 0, 0.1))),
    ("attribute-unknown", ELBOW, MENDED, lambda e: raw(e, ELBOW, "drive:angular:targetPosition", TYPES.Float, 20)),
    ("attribute-unknown", "/rough", BY_HAND, lambda e: raw(e, "/rough", "physics:friction", TYPES.Float, 0.3)),
    ("attribute-type-wrong", "/box", BY_HAND, lambda e: raw(e, "/box", "physics:mass", TYPES.String, "2")),
    ("attribute-type-wrong", "/box", BY_HAND, lambda e: raw(e, "/box", "physics:velocity", TYPES.Float, 2)),
    ("token-unknown", ELBOW, MENDED, lambda e: e.set(ELBOW, axis="y")),
    ("target-missing", ELBOW, BY_HAND, lambda e: e.set(ELBOW, body1="/arm/forearm")),
    ("target-missing", "/box", BY_HAND, lambda e: e.remove("/rough")),
    (
        "target-of-wrong-kind",
        "/box",
        BY_HAND,
        lambda e: (e.add("/paint", "Material"), e.set("/box", material="/paint")),
    ),
    ("attribute-without-api", "/box", MENDED, lambda e: e.unapply("/box", MASS)),
    ("attribute-without-api", ELBOW, MENDED, lambda e: e.unapply(ELBOW, "PhysicsDriveAPI:angular")),
    ("attribute-without-api", "/arm", BY_HAND, lambda e: e.set("/arm", mass=3)),
    ("api-misplaced", "/it", BY_HAND, lambda e: e.add("/it", "Xform", MASS, mass=3)),
    ("api-misplaced", "/box", BY_HAND, lambda e: e.set("/box", "PhysicsDriveAPI:linear", slide__stiffness=5)),
    (
        "instance-not-read",
        "/hinge",
        MENDED,
        lambda e: hinge(e, "PhysicsDriveAPI:rotX") or raw(e, "/hinge", "drive:rotX:physics:damping", TYPES.Float, 3),
    ),
    ("instance-not-read", ELBOW, MENDED, lambda e: limited_mimic(e, "angular")),
    (
        "setting-overruled",
        "/hinge",
        BY_HAND,
        lambda e: hinge(e, "PhysxJointAxisAPI:angular", physxJointAxis__angular__armature=1),
    ),
    (
        "opinion-inside-instance",
        "/crate/parts",
        MENDED,
        lambda e: raw(e, "/crate/parts/shape", "size", TYPES.Double, 0.3),
    ),
    ("physics-in-unselected-variant", "/toy", MENDED, in_variant),
    ("physics-in-unselected-variant", "/toy", BY_HAND, lambda e: in_variant(e, "plain")),
    ("payload-unloaded", "/cargo", BY_HAND, unloaded),
    ("override-without-prim", "/arm/hand", BY_HAND, lambda e: e.set("/arm/hand", MASS, mass=3)),
    ("isaac-only-setting", ELBOW, MENDED, lambda e: e.set(ELBOW, "PhysxJointAPI", physxJoint__armature=0.5)),
    ("isaac-only-setting", ELBOW, BY_HAND, lambda e: e.set(ELBOW, "PhysxJointAPI", physxJoint__jointFriction=0.1)),
    ("other-engine-setting", ELBOW, BY_HAND, lambda e: e.set(ELBOW, mjc__armature=0.1)),
    ("other-engine-setting", "/it", BY_HAND, lambda e: e.add("/it", "MjcTendon")),
    ("layer-missing", "/it", BY_HAND, lambda e: e.add("/it", "Xform").GetReferences().AddReference("./gone.usda")),
    (
        "composition-error",
        "/it",
        BY_HAND,
        lambda e: e.add("/it", "Xform").GetReferences().AddInternalReference("/gone"),
    ),
    ("held-back", "/it", BY_HAND, lambda e: e.add("/it", "Mesh", COLLIDER, **BRICK | {"points": CORNERS[:3]})),
    ("trial-fell-through", "/it", BY_HAND, bullet),
    ("trial-fell-through", "/box", BY_HAND, lambda e: e.set("/box", collisionEnabled=False)),
    ("trial-explosion", "/it", BY_HAND, rocket),
    ("engine-log", "/it", BY_HAND, lambda e: e.add("/it", "PhysicsJoint", body1="/box")),
]

# Edits that resemble a fault, and are none.
HARMLESS = {
    "nothing": lambda e: None,
    "a convex mesh": lambda e: e.add("/crate/it", "Mesh", COLLIDER, **BRICK),
    "a hull on purpose": lambda e: e.add(
        "/crate/it", "Mesh", COLLIDER, "PhysicsMeshCollisionAPI", approximation="convexHull", **TRAY
    ),
    "a static concave mesh": lambda e: e.add("/it", "Mesh", COLLIDER, at=(9, 0, 0), **TRAY),
    "a collider above one shape": lambda e: (e.add("/it", "Xform", COLLIDER, at=(9, 0, 0)), e.add("/it/shape", "Cube")),
    "a link without a collider": lambda e: e.remove("/arm/fore/shape"),
    "a disabled joint": lambda e: hinge(e, jointEnabled=False),
    "a disabled body": lambda e: e.set("/box", rigidBodyEnabled=False),
    "a fallback without its API": lambda e: e.set("/box", physxRigidBody__linearDamping=0),
    "a double for a float": lambda e: raw(e, "/box", "physics:mass", TYPES.Double, 2),
    "an exporter's note": lambda e: raw(e, ELBOW, "physics:sourceIndex", TYPES.Int, 3),
    "a narrow limit": lambda e: e.set(ELBOW, lowerLimit=-5, upperLimit=5),
    "no limit": lambda e: e.set(ELBOW, lowerLimit=-math.inf, upperLimit=math.inf),
    "a bent elbow": lambda e: e.set("/arm/fore", at=(1, 0, -1), turn=(0, 90, 0)),
    "a mimic joint": lambda e: limited_mimic(e, "rotX"),
    "tendons": lambda e: (e.remove("/arm"), stage_editor.articulations(e)),
    "a point instancer": stage_editor.point_instancer,
    "a selected variant": lambda e: in_variant(e, "solid"),
    "MuJoCo's spring beside a drive": lambda e: e.set(ELBOW, "MjcJointAPI", mjc__stiffness=100),
    "a colour inside an instance": lambda e: raw(e, "/crate/parts/shape", "primvars:tint", TYPES.Float, 1),
    "a filtered fall": lambda e: e.set("/box", "PhysicsFilteredPairsAPI", filteredPairs="/floor"),
    "a fall past the edge": lambda e: (e.remove("/floor"), e.add("/floor", "Cube", COLLIDER, at=(0, 3, -1))),
    "a fast throw": lambda e: e.set("/box", velocity=(0, 0, 300)),
    "the Moon": lambda e: e.set("/scene", gravityMagnitude=1.62),
}
