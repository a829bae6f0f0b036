"""A stage of many alike props, and edits that each make one of them unlike the rest."""

import stage_editor
import stages
from hypothesis import strategies
from pxr import Sdf, Ts, Usd, UsdGeom
from stage_editor import BODY, COLLIDER, MASS

PROPS = [f"/shelf{shelf}/p{index}" for shelf in range(2) for index in range(18)]
CRATES = [f"/crates/c{index}" for index in range(18)]


def crowd():
    e = stage_editor.Editor(stages.in_memory(stages.FLOOR))
    for name in ("rubber", "ice"):
        e.add(f"/{name}", "Material", "PhysicsMaterialAPI", staticFriction=0.5, dynamicFriction=0.5)
    e.add("/paint", "Material")
    for index, path in enumerate(PROPS):
        e.add(path.rpartition("/")[0], "Xform")
        e.add(path, "Cube", BODY, COLLIDER, MASS, size=0.2, mass=1 + index, at=(index, 0, 1), material="/rubber")
    e.stage.CreateClassPrim("/Crate")
    e.add("/Crate/shape", "Cube", COLLIDER)
    e.stage.CreateClassPrim("/Empty")
    e.add("/Empty/shape", "Cube")
    for index, path in enumerate(CRATES):
        e.instance(path, "/Crate", at=(3 * index, 9, 1))
        e.set(path, BODY)
    return e


def prim(e, path):
    return e.stage.GetPrimAtPath(path)


def redeclared(name, make):
    def edit(e, path):
        spec = e.stage.GetRootLayer().GetPrimAtPath(path)
        if name in spec.properties:
            spec.RemoveProperty(spec.properties[name])
        make(spec, name)

    return edit


def with_type(usd_type, value=None):
    def make(spec, name):
        attribute = Sdf.AttributeSpec(spec, name, Sdf.ValueTypeNames.Find(usd_type))
        if value is not None:
            attribute.default = value

    return make


def with_spline(spec, name):
    spline = Ts.Spline("float")
    for time in (0, 9):
        spline.SetKnot(Ts.Knot(typeName="float", time=time, value=1.0 + time))
    Sdf.AttributeSpec(spec, name, Sdf.ValueTypeNames.Float).SetSpline(spline)


def with_clips(e, path):
    e.clip = clip = Sdf.Layer.CreateAnonymous()
    clip.ImportFromString(
        '#usda 1.0\ndef "it" {\ndouble3 xformOp:translate.timeSamples = {0: (0, 0, 5), 9: (0, 0, 7)}\n}'
    )
    redeclared("xformOp:translate", with_type("double3"))(e, path)
    clips = Usd.ClipsAPI(prim(e, path))
    clips.SetClipAssetPaths([clip.identifier]), clips.SetClipManifestAssetPath(clip.identifier)
    clips.SetClipPrimPath("/it"), clips.SetClipActive([(0, 0)])


def sampled(name, *values):
    def edit(e, path):
        redeclared(name, with_type("float" if name == "physics:mass" else "double3"))(e, path)
        for time, value in enumerate(values):
            prim(e, path).GetAttribute(name).Set(value, time)

    return edit


def parent(path):
    return path.rpartition("/")[0]


TWISTS = {
    "heavy": lambda e, path: e.set(path, mass=1e6),
    "of no mass": lambda e, path: e.set(path, mass=0),
    "of negative mass": lambda e, path: e.set(path, mass=-1),
    "of no size": lambda e, path: e.set(path, size=0),
    "blocked": redeclared("physics:mass", with_type("float", Sdf.ValueBlock())),
    "only declared": redeclared("physics:mass", with_type("float")),
    "in double precision": redeclared("physics:mass", with_type("double", 2.5)),
    "a string": redeclared("physics:mass", with_type("string", "2")),
    "a relationship": redeclared("physics:mass", Sdf.RelationshipSpec),
    "a binding that is an attribute": redeclared("material:binding:physics", with_type("float", 1.0)),
    "a binding with no target": redeclared("material:binding:physics", Sdf.RelationshipSpec),
    "an op of the wrong type": redeclared("xformOp:translate", with_type("string", "up")),
    "an animated mass": sampled("physics:mass", 1.0, 2.0),
    "an animated place": sampled("xformOp:translate", (0, 0, 1), (0, 0, 2)),
    "a spline": redeclared("physics:mass", with_spline),
    "value clips": with_clips,
    "another material": lambda e, path: e.set(path, material="/ice"),
    "paint for a material": lambda e, path: e.set(path, material="/paint"),
    "a material that is gone": lambda e, path: e.set(path, material="/gone"),
    "two materials": lambda e, path: e.set(path, material="/ice /rubber"),
    "resets the stack": lambda e, path: UsdGeom.Xformable(prim(e, path)).SetResetXformStack(True),
    "custom data": lambda e, path: prim(e, path).SetCustomDataByKey("physics:localSpaceVelocities", True),
    "a child": lambda e, path: e.add(f"{path}/child", "Sphere", BODY, COLLIDER),
    "a joint": lambda e, path: e.add(f"{parent(path)}/joint", "PhysicsFixedJoint", body1=path),
    "a group": lambda e, path: e.add("/group", "PhysicsCollisionGroup", collection__colliders__includes=path),
    "a parent that is a body": lambda e, path: e.set(parent(path), BODY),
    "a stretched parent": lambda e, path: e.set(parent(path), scale=(1, 200, 1), turn=(0, 0, 30)),
    "a parent that binds": lambda e, path: (
        e.set(parent(path), material="/ice")
        .GetRelationship("material:binding:physics")
        .SetMetadata("bindMaterialAs", "strongerThanDescendants")
    ),
    "a parent that instances": lambda e, path: prim(e, parent(path)).SetTypeName("PointInstancer"),
    "another prototype": lambda e, path: prim(e, path).GetReferences().SetReferences([Sdf.Reference("", "/Empty")]),
}
_ON_CRATES = ("another prototype", "a parent that instances", "a parent that binds", "an animated place")
twists = strategies.one_of(
    strategies.tuples(strategies.sampled_from(sorted(TWISTS)), strategies.sampled_from(PROPS)),
    strategies.tuples(strategies.sampled_from(_ON_CRATES), strategies.sampled_from(CRATES)),
)


def twisted(chosen):
    """One twist at most for each prim, since a second may need what the first took away."""
    e = crowd()
    for path, name in {path: name for name, path in chosen}.items():
        TWISTS[name](e, path)
    return e
