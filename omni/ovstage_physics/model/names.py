"""Column and schema names that more than one layer needs."""

import re

PRIM_TYPE = "usd-prim-type"
SCHEMAS = "usd-schemas"
XFORM = "omni:xform"
RESET_XFORM_STACK = "omni:resetXformStack"
PROTO_PATH = "_protoPath"
AUTHORED_TYPE = "usd-metadata:typeName"  # on instance roots, whose PRIM_TYPE is made up
METERS_PER_UNIT = "usd-metadata:metersPerUnit"
KILOGRAMS_PER_UNIT = "usd-metadata:kilogramsPerUnit"
UP_AXIS = "usd-metadata:upAxis"
PHYSICS_BINDING = "material:binding:physics"
BODY0 = "physics:body0"
BODY1 = "physics:body1"
JOINT_ENDS = (BODY0, BODY1)
GRAVITY_DIRECTION = "physics:gravityDirection"
GRAVITY_MAGNITUDE = "physics:gravityMagnitude"
EXCLUDED_FROM_ARTICULATION = "physics:excludeFromArticulation"
FILTERED_PAIRS = "physics:filteredPairs"

SCENE = "PhysicsScene"
PHYSX_SCENE = "PhysxSceneAPI"
COLLISION_GROUP = "PhysicsCollisionGroup"
POINT_INSTANCER = "PointInstancer"
RIGID_BODY = "PhysicsRigidBodyAPI"
COLLIDER = "PhysicsCollisionAPI"
MASS = "PhysicsMassAPI"
MATERIAL = "PhysicsMaterialAPI"
ARTICULATION_ROOT = "PhysicsArticulationRootAPI"
# What moves with an articulation's root: its APIs, and the starts of its attributes' names.
ROOT_APIS = (ARTICULATION_ROOT, "PhysxArticulationAPI", "NewtonArticulationRootAPI")
ROOT_SETTINGS = ("physxArticulation:", "newton:selfCollisionEnabled", "newton:jointsAddMobility")

JOINT_TYPES = frozenset(
    {
        "PhysicsJoint",
        "PhysicsFixedJoint",
        "PhysicsRevoluteJoint",
        "PhysicsPrismaticJoint",
        "PhysicsSphericalJoint",
        "PhysicsDistanceJoint",
        "PhysxPhysicsGearJoint",
        "PhysxPhysicsRackAndPinionJoint",
    }
)
# In the order in which the parser tries them.
SHAPE_TYPES = ("Plane", "Cube", "Sphere", "Capsule", "Cylinder", "Cone", "Mesh")


_PHYSICS_PROPERTY = re.compile(r"(?i)(physics|physx\w*|omniphysics|newton|drive|limit|state):")
_PHYSICS_SCHEMA = re.compile(r"(?i)(omni)?physics|physx|newton")


def is_physics_property(name: str, *, with_mujoco: bool = False) -> bool:
    """Whether a property is in a namespace of physics. Case does not count, so that a slip is noticed."""
    return bool(_PHYSICS_PROPERTY.match(name)) or (with_mujoco and name.startswith("mjc:"))


def is_physics_schema(name: str) -> bool:
    """Whether a type or an API is named as those of physics are, whether or not it exists."""
    return bool(_PHYSICS_SCHEMA.match(name))


def is_physics_name(name: str) -> bool:
    """Whether the name of a property, a type or an API is meant for physics."""
    return is_physics_property(name) or name == PHYSICS_BINDING or (name[:1].isupper() and is_physics_schema(name))
