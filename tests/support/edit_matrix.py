"""Every kind of edit that has been measured, and the route that it must take. Edits are to stage_editor.py."""

from collections.abc import Callable
from typing import NamedTuple

import stage_editor
from pxr import Gf, Sdf, UsdGeom
from stage_editor import BODY, COLLIDER, CORNERS, MASS, ROOT

from omni.ovstage_physics.model.edits import Route

UPDATE, SHAPE, REBODY, JOINT, ROBOT, REATTACH = list(Route)[:6]


class Case(NamedTuple):
    route: Route
    edit: Callable
    moves: str = ""  # the prims, and all below them, that the edit itself puts somewhere else
    exhibits: tuple = ()


def sets(route, path, *apis, moves="", **values):
    return Case(route, lambda e: e.set(path, *apis, **values), moves)


def together(*edits):
    return lambda e: [edit(e) for edit in edits]


def prim(e, path):
    return e.stage.GetPrimAtPath(path)


def add_sublayer(e):
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString('#usda 1.0\nover "box" {\ndouble size = 0.8\n}')
    e.stage.GetSessionLayer().subLayerPaths.append(layer.identifier)
    e.kept_alive = layer


TWO_SCENES = (stage_editor.props, stage_editor.second_scene)
BIGGER = [tuple(2 * each for each in corner) for corner in CORNERS]
BLOCK = {"points": CORNERS, "faceVertexCounts": [4] * 6, "faceVertexIndices": stage_editor.FACES}

CASES = {
    # Bodies
    "mass": sets(UPDATE, "/hinge/bob", mass=3),
    "centre of mass": sets(UPDATE, "/hinge/bob", centerOfMass=(1, 0, 0)),
    "inertia": sets(UPDATE, "/hinge/bob", diagonalInertia=(9, 9, 9)),
    "velocity": sets(UPDATE, "/free", velocity=(0, 1, 0)),
    "angular velocity": sets(UPDATE, "/free", angularVelocity=(100, 0, 0)),
    "linear damping": sets(UPDATE, "/free", physxRigidBody__linearDamping=2),
    "angular damping": sets(UPDATE, "/free", physxRigidBody__angularDamping=2),
    "gravity off": sets(UPDATE, "/free", physxRigidBody__disableGravity=True),
    "speed limit": sets(REBODY, "/free", physxRigidBody__maxLinearVelocity=1),
    "made kinematic": sets(REBODY, "/box", kinematicEnabled=True),
    "made dynamic": sets(REBODY, "/lift", kinematicEnabled=False),
    "disabled": sets(REBODY, "/box", rigidBodyEnabled=False),
    "mass cleared": Case(UPDATE, lambda e: e.clear("/hinge/bob", "mass")),
    "mass API removed": Case(JOINT, lambda e: e.unapply("/hinge/bob", MASS)),
    "mass API added": sets(REBODY, "/box", MASS, mass=7),
    "PhysX body API added": sets(REBODY, "/box", "PhysxRigidBodyAPI", physxRigidBody__disableGravity=True),
    "body API removed": Case(REBODY, lambda e: e.unapply("/box", BODY)),
    "body API added": Case(
        REBODY, together(lambda e: e.set("/shelf", BODY), lambda e: e.set("/shelf", at=(0, 24, 0.7)))
    ),
    "body added": Case(UPDATE, lambda e: e.add("/new/ball", "Sphere", BODY, COLLIDER, at=(9, 0, 3))),
    "body removed": Case(UPDATE, lambda e: e.remove("/box")),
    "group removed": Case(UPDATE, lambda e: e.remove("/group")),
    "deactivated": Case(UPDATE, lambda e: prim(e, "/table").SetActive(False)),
    "renamed": Case(UPDATE, lambda e: e.rename("/free", "/loose")),
    "reparented": Case(UPDATE, lambda e: e.rename("/free", "/group/free")),
    "retyped": Case(
        REBODY, together(lambda e: prim(e, "/box").SetTypeName("Sphere"), lambda e: e.set("/box", radius=0.4))
    ),
    "ancestor retyped": Case(REBODY, lambda e: prim(e, "/group").SetTypeName("Scope"), moves="/group"),
    # Transforms
    "body moved": sets(UPDATE, "/box", at=(2, 3, 2), moves="/box"),
    "kinematic moved": sets(UPDATE, "/lift", at=(1, 21, 1), moves="/lift"),
    "static moved": sets(UPDATE, "/table", at=(3, 18, 0.5)),
    "ancestor moved": sets(UPDATE, "/group", at=(2, 15, 1), turn=(0, 0, 30), moves="/group"),
    "child collider moved": sets(UPDATE, "/group/cart/mount/hull", at=(0, 0, -0.05)),
    "frame in a body moved": sets(UPDATE, "/group/cart/mount", at=(0, 0, -0.05)),
    "child collider scaled": sets(SHAPE, "/group/cart/mount/hull", scale=(1, 1, 0.5)),
    "body scaled": sets(REBODY, "/box", scale=(0.5, 0.5, 0.5)),
    "ancestor scaled": sets(REBODY, "/group", scale=(2, 2, 2), moves="/group"),
    "jointed body scaled": sets(JOINT, "/hinge/bob", scale=(0.9, 0.9, 0.9)),
    "jointed bodies moved": sets(UPDATE, "/hinge", at=(3, 33, 4), moves="/hinge"),
    # Colliders and materials
    "collision off": sets(UPDATE, "/box", collisionEnabled=False),
    "rest offset": sets(UPDATE, "/box", physxCollision__restOffset=0.05),
    "cube size": sets(REBODY, "/box", size=0.2),
    "child cube size": sets(SHAPE, "/group/cart/mount/hull", size=0.2),
    "static size": sets(SHAPE, "/table", size=0.5),
    "sphere radius": sets(REBODY, "/toy", radius=0.1),
    "capsule radius": sets(REBODY, "/pill", radius=0.1),
    "capsule height": sets(REBODY, "/pill", height=0.8),
    "capsule axis": sets(REBODY, "/pill", axis="Z"),
    "mesh points": sets(REBODY, "/rock", points=BIGGER),
    "approximation": sets(REBODY, "/rock", approximation="boundingSphere"),
    "collider added": Case(UPDATE, lambda e: e.add("/group/cart/foot", "Cube", COLLIDER, size=0.4, at=(0, 0, -0.05))),
    "mesh collider added": Case(
        REBODY, lambda e: e.add("/group/cart/load", "Mesh", COLLIDER, at=(0, 0, -0.05), **BLOCK)
    ),
    "collider removed": Case(UPDATE, lambda e: e.remove("/group/cart/mount")),
    "collider API removed": Case(REBODY, lambda e: e.unapply("/box", COLLIDER)),
    "static added": Case(UPDATE, lambda e: e.add("/wall", "Cube", COLLIDER, size=1, at=(2, 6, 0.5))),
    "friction": sets(UPDATE, "/Looks/slick", dynamicFriction=0.9, staticFriction=0.9),
    "material density": sets(UPDATE, "/Looks/slick", density=10),
    "combine mode": sets(REBODY, "/Looks/slick", physxMaterial__frictionCombineMode="min"),
    "rebound": sets(UPDATE, "/puck", material="/Looks/rough"),
    "unbound": sets(UPDATE, "/puck", material=[]),
    "binding cleared": Case(REBODY, lambda e: e.clear("/puck", "material")),
    "first binding": sets(SHAPE, "/floor", material="/Looks/slick"),
    "material removed": Case(REBODY, lambda e: e.remove("/Looks/slick")),
    "material added and bound": Case(
        REBODY,
        together(
            lambda e: e.add("/Looks/glue", "Material", "PhysicsMaterialAPI", dynamicFriction=2, staticFriction=2),
            lambda e: e.set("/puck", material="/Looks/glue"),
        ),
    ),
    # Filters and groups
    "filter cleared": sets(REBODY, "/ghost", filteredPairs=[]),
    "filter added": sets(REBODY, "/cup", "PhysicsFilteredPairsAPI", filteredPairs="/table"),
    "filter's target resized": Case(
        REBODY, together(lambda e: e.set("/shelf", size=1.1), lambda e: e.set("/ghost", size=0.1))
    ),
    "filter's target scaled": Case(
        REBODY, together(lambda e: e.set("/shelf", scale=(1, 1, 1.1)), lambda e: e.set("/free", mass=5))
    ),
    "group members": sets(REATTACH, "/grains", collection__colliders__includes="/sand /pebble"),
    "filtered groups": sets(REATTACH, "/grains", filteredGroups=[]),
    "group member resized": sets(REBODY, "/sand/grain", size=0.1),
    "group member added": Case(
        REATTACH, lambda e: e.add("/sand/more", "Cube", BODY, COLLIDER, size=0.2, at=(-0.3, 30, 1.5))
    ),
    # Plain joints
    "drive target": sets(UPDATE, "/hinge/joint", drive__targetPosition=-40),
    "drive gains": sets(UPDATE, "/hinge/joint", drive__stiffness=5, drive__damping=1),
    "drive force": sets(UPDATE, "/hinge/joint", drive__maxForce=0.1),
    "linear drive": sets(UPDATE, "/slider/joint", slide__targetPosition=1),
    "drive removed": Case(JOINT, lambda e: e.unapply("/hinge/joint", "PhysicsDriveAPI:angular")),
    "limits": sets(UPDATE, "/hinge/joint", upperLimit=20),
    "first limits": sets(JOINT, "/slider/joint", lowerLimit=-0.3, upperLimit=0.3),
    "joint axis": sets(JOINT, "/slider/joint", axis="X"),
    "joint frame": sets(UPDATE, "/weld/joint", localPos0=(0, 0, 0.05)),
    "joint disabled": sets(JOINT, "/weld/joint", jointEnabled=False),
    "joint's body": sets(JOINT, "/ball/joint", body0="/ball", localPos0=(0, 0, 0.05)),
    "joint removed": Case(JOINT, lambda e: e.remove("/weld/joint")),
    "joint added": Case(
        JOINT,
        lambda e: e.add("/ball/lock", "PhysicsFixedJoint", body0="/ball/post", body1="/ball/bob", localPos1=(-1, 0, 0)),
    ),
    "joint retyped": Case(JOINT, lambda e: prim(e, "/weld/joint").SetTypeName("PhysicsSphericalJoint")),
    "joint's body removed": Case(JOINT, lambda e: e.remove("/weld/post", "/weld/joint")),
    "cone limit": sets(JOINT, "/ball/joint", coneAngle0Limit=40, coneAngle1Limit=40),
    "distance": sets(JOINT, "/rope/joint", maxDistance=1.5),
    "D6 drive": Case(JOINT, lambda e: prim(e, "/d6/joint").GetAttribute("drive:rotY:physics:targetPosition").Set(-50)),
    "D6 limit": sets(JOINT, "/d6/joint", limit__transZ__physics__low=-0.5, limit__transZ__physics__high=0.5),
    "break force": sets(JOINT, "/weld/joint", breakForce=1),
    "joint's anchor moved": sets(UPDATE, "/hook", at=(0.05, 93, 4)),
    "anchor's parent moved": sets(UPDATE, "/ceiling", at=(0.05, 96, 4)),
    "jointed collider moved": sets(JOINT, "/fan/hub", at=(0, 0, 0.05)),
    # Articulations
    "robot drive target": sets(UPDATE, "/arm/shoulder", drive__targetPosition=30),
    "robot drive velocity": sets(UPDATE, "/arm/shoulder", drive__targetVelocity=100),
    "robot drive gains": sets(UPDATE, "/arm/shoulder", drive__stiffness=20),
    "robot limits": sets(UPDATE, "/arm/shoulder", lowerLimit=-12),
    "link mass": sets(UPDATE, "/arm/fore", mass=4),
    "link collider resized": sets(SHAPE, "/drone/fore/shape", size=0.15),
    "link collider added": Case(
        UPDATE, lambda e: e.add("/drone/fore/tool", "Cube", COLLIDER, size=0.1, at=(0.2, 0, 0))
    ),
    "fixed robot moved": sets(UPDATE, "/arm", at=(3, 54, 5), turn=(0, 0, 10), moves="/arm"),
    "root link moved": sets(UPDATE, "/drone/upper", at=(4, 0, 1), moves="/drone"),
    "floating robot moved": sets(UPDATE, "/drone", at=(3, 57, 45), turn=(0, 0, 10), moves="/drone"),
    "robot first limits": sets(ROBOT, "/arm/elbow", lowerLimit=-2, upperLimit=2),
    "robot joint axis": sets(ROBOT, "/arm/shoulder", axis="Z", moves="/arm"),
    "robot joint frame": sets(ROBOT, "/arm/elbow", localPos0=(0, 0, 0.5), moves="/arm/fore"),
    "robot joint's body": sets(ROBOT, "/arm/elbow", body0="/arm/base", localPos0=(1, 0, 0), moves="/arm/fore"),
    "robot joint disabled": sets(ROBOT, "/arm/elbow", jointEnabled=False),
    "robot joint removed": Case(ROBOT, lambda e: e.remove("/arm/elbow")),
    "link removed": Case(ROBOT, lambda e: e.remove("/arm/elbow", "/arm/fore")),
    "link added": Case(
        ROBOT,
        together(
            lambda e: e.add("/arm/tip", "Cube", BODY, COLLIDER, size=0.1, at=(3, 0, 0)),
            lambda e: e.add(
                "/arm/wrist", "PhysicsFixedJoint", body0="/arm/fore", body1="/arm/tip", localPos1=(-1, 0, 0)
            ),
        ),
    ),
    "base set free": Case(ROBOT, lambda e: e.remove("/arm/mount")),
    "joint state": sets(
        ROBOT, "/arm/elbow", "PhysicsJointStateAPI:angular", state__angular__physics__position=70, moves="/arm/fore"
    ),
    "armature": sets(ROBOT, "/arm/shoulder", "PhysxJointAxisAPI:angular", physxJointAxis__angular__armature=50),
    "mimic": sets(
        ROBOT,
        "/arm/elbow",
        "PhysxMimicJointAPI:rotY",
        lowerLimit=-90,
        upperLimit=90,
        physxMimicJoint__rotY__referenceJoint="/arm/shoulder",
        physxMimicJoint__rotY__referenceJointAxis="rotY",
    ),
    "floating robot's joint": sets(ROBOT, "/drone/shoulder", axis="X", moves="/drone"),
    "root removed": Case(ROBOT, together(lambda e: e.unapply("/drone", ROOT), lambda e: e.set("/drone/fore", mass=3))),
    "root added": Case(ROBOT, together(lambda e: e.set("/chain", ROOT), lambda e: e.set("/chain/fore", mass=3))),
    "robot added": Case(ROBOT, lambda e: stage_editor.arm(e, "/third", 90)),
    "robot removed": Case(ROBOT, lambda e: e.remove("/arm")),
    "fixed tendon": sets(ROBOT, "/finger/shoulder", physxTendon__t__offset=40),
    "spatial tendon": sets(ROBOT, "/crane/fore", physxTendon__b__restLength=1),
    # Instances
    "prototype geometry": sets(SHAPE, "/Crate/shape", size=0.2),
    "prototype collision off": sets(SHAPE, "/Crate/shape", collisionEnabled=False),
    "nested instance moved": sets(SHAPE, "/Pallet/inner", at=(0, 0, 0.1)),
    "prototype collider added": Case(
        UPDATE, lambda e: e.add("/Crate/foot", "Cube", COLLIDER, size=0.4, at=(0, 0, -0.05))
    ),
    "instancing off": Case(
        SHAPE,
        together(
            lambda e: prim(e, "/crate2/parts").SetInstanceable(False), lambda e: e.set("/crate2/parts/shape", size=0.2)
        ),
    ),
    "instance added": Case(
        UPDATE,
        together(
            lambda e: e.add("/crate3", "Xform", BODY, at=(3, 69, 1)), lambda e: e.instance("/crate3/parts", "/Crate")
        ),
    ),
    "static instance added": Case(REATTACH, lambda e: e.instance("/bollard", "/Crate", at=(1.5, 6, 0.2))),
    "instance removed": Case(UPDATE, lambda e: e.remove("/crate")),
    "nested instance removed": Case(SHAPE, lambda e: e.remove("/pallet")),
    "instancer positions": sets(REATTACH, "/swarm", positions=[(1, 0, 2), (2, 0, 30)], moves="/swarm[0]"),
    "instancer grows": sets(REATTACH, "/swarm", protoIndices=[0, 0, 0], positions=[(0, 0, 0.6), (2, 0, 30), (4, 0, 1)]),
    "instancer prototype": sets(REATTACH, "/swarm/bee", radius=0.1),
    # Composition
    "variant": Case(REBODY, lambda e: prim(e, "/toy").GetVariantSet("size").SetVariantSelection("large")),
    "payload unloaded": Case(UPDATE, lambda e: e.stage.Unload("/hold")),
    "reference added": Case(
        UPDATE, lambda e: e.add("/more", "Xform", at=(3, 84, 1)).GetReferences().AddInternalReference("/Cargo")
    ),
    "sublayer added": Case(REBODY, add_sublayer),
    # Scenes
    "gravity": sets(UPDATE, "/scene", gravityMagnitude=5),
    "gravity direction": sets(UPDATE, "/scene", gravityDirection=Gf.Vec3f(0, 0, 1)),
    "solver": sets(REATTACH, "/scene", "PhysxSceneAPI", physxScene__solverType="PGS"),
    "rate": sets(REATTACH, "/scene", "PhysxSceneAPI", physxScene__timeStepsPerSecond=180),
    "units": Case(
        REATTACH,
        together(
            lambda e: UsdGeom.SetStageMetersPerUnit(e.stage, 0.5), lambda e: e.clear("/scene", "gravityMagnitude")
        ),
    ),
    "up axis": Case(
        REATTACH,
        together(lambda e: UsdGeom.SetStageUpAxis(e.stage, "Y"), lambda e: e.clear("/scene", "gravityDirection")),
        exhibits=(stage_editor.props,),
    ),
    "second scene's gravity": Case(UPDATE, lambda e: e.set("/moon", gravityMagnitude=5), exhibits=TWO_SCENES),
    "change of scene": Case(REBODY, lambda e: e.set("/lander", simulationOwner="/scene"), exhibits=TWO_SCENES),
    "scene removed": Case(REATTACH, lambda e: e.remove("/moon", "/lander"), exhibits=TWO_SCENES),
}
