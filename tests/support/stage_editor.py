"""One stage with a little of everything, each exhibit in its own lane along Y, and short words to edit it with."""

import stages
from pxr import Gf, Sdf, Usd

from omni.ovstage_physics.populate.kinds import kind_of
from omni.ovstage_physics.populate.schemas import INSTANCE_PLACEHOLDER, catalog

BODY, COLLIDER, MASS = "PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"
ROOT = "PhysicsArticulationRootAPI"
CORNERS = [(x, y, z) for x in (-0.2, 0.2) for y in (-0.2, 0.2) for z in (-0.2, 0.2)]
FACES = [0, 1, 3, 2, 4, 6, 7, 5, 0, 4, 5, 1, 2, 3, 7, 6, 0, 2, 6, 4, 1, 5, 7, 3]
_TRANSFORM = {"at": "xformOp:translate", "turn": "xformOp:rotateXYZ", "scale": "xformOp:scale"}


def _usd_type(prim, name):
    if prim.HasAttribute(name):
        return prim.GetAttribute(name).GetTypeName()
    for declarer in sorted(catalog().declaring(name), key=lambda each: each not in kind_of(prim).schemas):
        schema, _, instance = declarer.partition(":")
        declared = (
            catalog()
            .schemas[schema]
            .properties.get(name.replace(f":{instance}:", f":{INSTANCE_PLACEHOLDER}:") if instance else name)
        )
        return Sdf.ValueTypeNames.Find(declared.usd_type)
    return Sdf.ValueTypeNames.Float


class Editor:
    """Keyword names stand for properties: `__` is a colon, and `physics:` may be left off. A path is a relationship."""

    def __init__(self, stage):
        self.stage = stage

    def set(self, path, *apis, **values):
        prim = self.stage.GetPrimAtPath(path) or self.stage.OverridePrim(path)
        for api in apis:
            prim.AddAppliedSchema(api)
        for key, value in values.items():
            name = self._name(prim, key)
            if key in _TRANSFORM:
                prim.CreateAttribute(name, Sdf.ValueTypeNames.Double3).Set(Gf.Vec3d(*value))
                order = [op for op in _TRANSFORM.values() if prim.HasAttribute(op)]
                prim.CreateAttribute("xformOpOrder", Sdf.ValueTypeNames.TokenArray).Set(order)
            elif isinstance(value, str) and value.startswith("/"):
                prim.CreateRelationship(name).SetTargets(value.split())
            elif value == [] and prim.HasRelationship(name):
                prim.GetRelationship(name).SetTargets([])
            else:
                usd_type = _usd_type(prim, name)
                prim.CreateAttribute(name, usd_type, custom=False).Set(
                    usd_type.type.pythonClass(value) if usd_type.isArray else value
                )
        return prim

    def add(self, path, type_name, *apis, **values):
        self.stage.DefinePrim(path, type_name)
        return self.set(path, *apis, **values)

    def instance(self, path, source, **values):
        prim = self.add(path, "Xform", **values)
        prim.GetReferences().AddInternalReference(source)
        prim.SetInstanceable(True)

    def clear(self, path, key):
        prim = self.stage.GetPrimAtPath(path)
        prim.RemoveProperty(self._name(prim, key))

    def unapply(self, path, api):
        self.stage.GetPrimAtPath(path).RemoveAppliedSchema(api)

    def remove(self, *paths):
        for path in paths:
            self.stage.RemovePrim(path)

    def rename(self, path, new_path):
        editor = Usd.NamespaceEditor(self.stage)
        assert editor.MovePrimAtPath(path, new_path) and editor.ApplyEdits()

    @staticmethod
    def _name(prim, key):
        name = _TRANSFORM.get(key) or key.replace("__", ":").replace("drive:", "drive:angular:physics:")
        name = name.replace("slide:", "drive:linear:physics:").replace("material", "material:binding:physics")
        return f"physics:{name}" if not prim.HasProperty(name) and catalog().declaring(f"physics:{name}") else name


def props(e):
    e.add("/Looks/rough", "Material", "PhysicsMaterialAPI", staticFriction=0.9, dynamicFriction=0.9)
    e.add("/Looks/slick", "Material", "PhysicsMaterialAPI", "PhysxMaterialAPI", staticFriction=0.1, dynamicFriction=0.1)
    e.add(
        "/free",
        "Sphere",
        BODY,
        COLLIDER,
        MASS,
        "PhysxRigidBodyAPI",
        radius=0.2,
        mass=2,
        at=(0, 0, 50),
        velocity=(1, 0, 0),
        angularVelocity=(0, 0, 90),
    )
    e.add(
        "/box",
        "Cube",
        BODY,
        COLLIDER,
        "PhysxCollisionAPI",
        size=0.4,
        at=(0, 3, 0.5),
        physxCollision__restOffset=0,
        physxCollision__contactOffset=0.1,
    )
    e.add("/puck", "Cube", BODY, COLLIDER, size=0.4, at=(0, 6, 0.2), velocity=(3, 0, 0), material="/Looks/slick")
    e.add("/pill", "Capsule", BODY, COLLIDER, radius=0.2, height=0.4, axis="X", at=(0, 9, 0.6))
    e.add(
        "/rock",
        "Mesh",
        BODY,
        COLLIDER,
        "PhysicsMeshCollisionAPI",
        points=CORNERS,
        faceVertexCounts=[4] * 6,
        faceVertexIndices=FACES,
        approximation="convexHull",
        at=(0, 12, 0.6),
    )
    e.add("/group", "Xform", at=(0, 15, 0))
    e.add("/group/cart", "Xform", BODY, at=(0, 0, 0.7))
    e.add("/group/cart/mount", "Xform", at=(0, 0, 0))
    e.add("/group/cart/mount/hull", "Cube", COLLIDER, size=0.4)
    e.add("/table", "Cube", COLLIDER, size=1, at=(0, 18, 0.5))
    e.add("/cup", "Cube", BODY, COLLIDER, size=0.2, at=(0, 18, 1.1))
    e.add("/lift", "Cube", BODY, COLLIDER, size=1, kinematicEnabled=True, at=(0, 21, 1))
    e.add("/shelf", "Cube", COLLIDER, size=1, at=(0, 24, 0.5))
    e.add(
        "/ghost", "Cube", BODY, COLLIDER, "PhysicsFilteredPairsAPI", size=0.2, at=(0, 24, 1.5), filteredPairs="/shelf"
    )
    for level in range(3):
        e.add(f"/stack/b{level}", "Cube", BODY, COLLIDER, size=0.4, at=(0, 27, 0.2 + 0.4 * level))


def groups(e):
    e.add("/screen", "Cube", COLLIDER, size=1, at=(0, 30, 0.5))
    e.add("/sand/grain", "Cube", BODY, COLLIDER, size=0.2, at=(0, 30, 1.5))
    e.add("/pebble", "Cube", BODY, COLLIDER, size=0.2, at=(0.3, 30.3, 1.5))
    e.add("/screens", "PhysicsCollisionGroup", collection__colliders__includes="/screen")
    e.add("/grains", "PhysicsCollisionGroup", collection__colliders__includes="/sand", filteredGroups="/screens")


def plain_joints(e):
    """For each joint type, a weight on an arm that is fixed to a kinematic post."""
    kinds = {
        "hinge": "Revolute",
        "slider": "Prismatic",
        "weld": "Fixed",
        "ball": "Spherical",
        "rope": "Distance",
        "d6": "",
    }
    for lane, (name, kind) in enumerate(kinds.items()):
        e.add(f"/{name}", "Xform", at=(0, 33 + 3 * lane, 4))
        e.add(f"/{name}/post", "Cube", BODY, COLLIDER, size=0.1, kinematicEnabled=True)
        e.add(f"/{name}/bob", "Cube", BODY, COLLIDER, MASS, size=0.2, mass=1, at=(1, 0, 0))
        e.add(
            f"/{name}/joint", f"Physics{kind}Joint", body0=f"/{name}/post", body1=f"/{name}/bob", localPos1=(-1, 0, 0)
        )
    e.set(
        "/hinge/joint",
        "PhysicsDriveAPI:angular",
        axis="Y",
        lowerLimit=-60,
        upperLimit=60,
        drive__stiffness=0.3,
        drive__damping=0.1,
    )
    e.set("/slider/joint", "PhysicsDriveAPI:linear", axis="Z", slide__stiffness=20, slide__damping=5)
    e.set("/rope/joint", maxDistance=0.5)
    e.add("/hook", "Cube", COLLIDER, size=0.1, at=(0, 93, 4))
    e.add("/lamp", "Cube", BODY, COLLIDER, size=0.2, at=(0, 93, 3))
    e.add("/ceiling", "Xform", at=(0, 96, 4))
    e.add("/ceiling/hook", "Cube", COLLIDER, size=0.1)
    e.add("/fan", "Xform", BODY, at=(0, 96, 3))
    e.add("/fan/hub", "Cube", COLLIDER, size=0.2)
    e.add("/rod", "PhysicsFixedJoint", body0="/ceiling/hook", body1="/fan/hub", localPos1=(0, 0, 1))
    e.add("/cord", "PhysicsFixedJoint", body0="/hook", body1="/lamp", localPos1=(0, 0, 1))
    for axis in ("transX", "transY", "transZ"):
        e.set(
            "/d6/joint",
            f"PhysicsLimitAPI:{axis}",
            **{f"limit__{axis}__physics__low": 1, f"limit__{axis}__physics__high": -1},
        )
    e.set("/d6/joint", "PhysicsDriveAPI:rotY")
    for name in ("stiffness", "damping"):
        e.stage.GetPrimAtPath("/d6/joint").GetAttribute(f"drive:rotY:physics:{name}").Set(0.2)


def arm(e, path, lane, fixed=True):
    e.add(path, "Xform", ROOT, at=(0, lane, 4 if fixed else 40))
    for index, link in enumerate(("base", "upper", "fore")):
        e.add(f"{path}/{link}", "Xform", BODY, MASS, mass=1, at=(index, 0, 0))
        e.add(f"{path}/{link}/shape", "Cube", COLLIDER, size=0.2)
    if fixed:
        e.add(f"{path}/mount", "PhysicsFixedJoint", body0=path, body1=f"{path}/base")
    for joint, parent, child in (("shoulder", "base", "upper"), ("elbow", "upper", "fore")):
        ends = {"body0": f"{path}/{parent}", "body1": f"{path}/{child}", "localPos1": (-1, 0, 0)}
        e.add(
            f"{path}/{joint}",
            "PhysicsRevoluteJoint",
            "PhysicsDriveAPI:angular",
            axis="Y",
            drive__stiffness=2,
            drive__damping=0.5,
            **ends,
        )
    e.set(f"{path}/shoulder", lowerLimit=-80, upperLimit=80, drive__targetPosition=-30)


def articulations(e):
    arm(e, "/arm", 54)
    arm(e, "/drone", 57, fixed=False)
    e.clear("/drone/fore", "mass")
    arm(e, "/chain", 60, fixed=False)
    e.unapply("/chain", ROOT)
    arm(e, "/finger", 63)
    e.set("/finger/elbow", "PhysxTendonAxisAPI:t", physxTendon__t__gearing=[1], drive__stiffness=0)
    e.set(
        "/finger/shoulder",
        "PhysxTendonAxisRootAPI:t",
        physxTendon__t__gearing=[1],
        physxTendon__t__stiffness=1,
        physxTendon__t__damping=0.1,
    )
    arm(e, "/crane", 66)
    e.set(
        "/crane/base",
        "PhysxTendonAttachmentRootAPI:a",
        physxTendon__a__localPos=(0, 0, 1),
        physxTendon__a__stiffness=50,
    )
    e.set(
        "/crane/fore",
        "PhysxTendonAttachmentLeafAPI:b",
        physxTendon__b__parentLink="/crane/base",
        physxTendon__b__parentAttachment="a",
        physxTendon__b__restLength=2,
    )


def instances(e):
    e.stage.CreateClassPrim("/Crate")
    e.add("/Crate/shape", "Cube", COLLIDER, size=0.4)
    e.stage.CreateClassPrim("/Pallet")
    e.instance("/Pallet/inner", "/Crate", at=(0, 0, -0.1))
    for lane, (name, source) in enumerate((("crate", "/Crate"), ("crate2", "/Crate"), ("pallet", "/Pallet"))):
        e.add(f"/{name}", "Xform", BODY, at=(0, 69 + 3 * lane, 0.8))
        e.instance(f"/{name}/parts", source)


def point_instancer(e):
    e.add(
        "/swarm",
        "PointInstancer",
        prototypes="/swarm/bee",
        protoIndices=[0, 0],
        positions=[(0, 0, 0.6), (2, 0, 30)],
        at=(0, 78, 0),
    )
    e.add("/swarm/bee", "Sphere", BODY, COLLIDER, radius=0.2)


def variants(e):
    prim = e.add("/toy", "Sphere", BODY, COLLIDER, at=(0, 81, 0.8))
    sizes = prim.GetVariantSets().AddVariantSet("size")
    for name, radius in (("large", 0.5), ("small", 0.2)):
        sizes.AddVariant(name)
        sizes.SetVariantSelection(name)
        with sizes.GetVariantEditContext():
            e.set("/toy", radius=radius)
    e.stage.CreateClassPrim("/Cargo")
    e.add("/Cargo/bag", "Sphere", BODY, COLLIDER, radius=0.3)
    e.add("/hold", "Xform", at=(0, 84, 1)).GetPayloads().AddInternalPayload("/Cargo")


def second_scene(e):
    e.add("/moon", "PhysicsScene", gravityDirection=(0, 0, -1), gravityMagnitude=1.6)
    e.add("/lander", "Sphere", BODY, COLLIDER, radius=0.2, at=(0, 87, 30), simulationOwner="/moon")
    e.set("/free", simulationOwner="/scene")


EVERYTHING = (props, groups, plain_joints, articulations, instances, point_instancer, variants)
_built = {}


def build(*exhibits):
    """An Editor of a new stage."""
    exhibits = exhibits or EVERYTHING
    if exhibits not in _built:
        e = Editor(stages.in_memory('def Plane "floor" (apiSchemas = ["PhysicsCollisionAPI"]) {}'))
        e.add("/scene", "PhysicsScene", gravityDirection=(0, 0, -1), gravityMagnitude=9.81)
        for exhibit in exhibits:
            exhibit(e)
        _built[exhibits] = e.stage
    stage = Usd.Stage.CreateInMemory()
    stage.GetRootLayer().TransferContent(_built[exhibits].GetRootLayer())
    return Editor(stage)
