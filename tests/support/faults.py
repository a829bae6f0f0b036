"""A healthy stage, and the ways to give it a fault that several tests share."""

from random import Random

import stage_editor
from fault_kinds import KINDS
from later_fault_kinds import LATER_KINDS
from pxr import Sdf
from stage_editor import BODY, COLLIDER, CORNERS, FACES, MASS
from workshop import Shop

from omni.ovstage_physics import check

SHOULDER, ELBOW = "/arm/shoulder", "/arm/elbow"
BRICK = {"points": CORNERS, "faceVertexCounts": [4] * 6, "faceVertexIndices": FACES}
TYPES = Sdf.ValueTypeNames


def healthy(e):
    stage_editor.arm(e, "/arm", 0)
    e.set(SHOULDER, drive__stiffness=30, drive__damping=3)
    e.set(ELBOW, drive__stiffness=10)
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


def mimic(e, axis="rotY", path=ELBOW, reference=SHOULDER):
    e.set(path, f"PhysxMimicJointAPI:{axis}", **{f"physxMimicJoint__{axis}__referenceJoint": reference})


def limited_mimic(e, axis):
    e.set(ELBOW, lowerLimit=-80, upperLimit=80)
    mimic(e, axis)


def hinge(e, *apis, **values):
    e.add("/hinge", "PhysicsRevoluteJoint", *apis, body1="/box", localPos0=(0, 3, 0.2), **values)


def loop(e, **values):
    ends = {"body0": "/arm/base", "body1": "/arm/fore", "localPos0": (2, 0, 0)}
    e.add("/arm/loop", "PhysicsRevoluteJoint", axis="Y", **ends, **values)


def in_variant(e, selection=None):
    sets = e.add("/toy", "Sphere", radius=0.2, at=(0, 9, 0.2)).GetVariantSets().AddVariantSet("mode")
    for name in ("plain", "solid"):
        sets.AddVariant(name)
    sets.SetVariantSelection("solid")
    with sets.GetVariantEditContext():
        e.set("/toy", BODY, COLLIDER)
    sets.SetVariantSelection(selection) if selection else sets.ClearVariantSelection()


def retype(e, path, type_name):
    e.stage.GetPrimAtPath(path).SetTypeName(type_name)


def edited(edit):
    e = stage_editor.build(healthy)
    edit(e)
    return e.stage


def scene_of(name, *scale):
    """The healthy scene into which a fault is put."""
    (KINDS | LATER_KINDS)[name].scenes[0](shop := Shop(*scale))
    return shop


def with_fault(name, size=1, meters=1, kilograms=1):
    """A scene of the benchmark's with one of its faults, and the prims that are to blame."""
    shop = scene_of(name, size, meters, kilograms)
    return shop.stage, (KINDS | LATER_KINDS)[name].inject(shop, Random(1))


def serious(findings):
    return [finding for finding in findings if finding.severity != "info" and not finding.id.startswith("RB.")]


def checked(stage, steps=0, **options):
    return serious(check(stage, steps, device="cpu", **options).findings)
