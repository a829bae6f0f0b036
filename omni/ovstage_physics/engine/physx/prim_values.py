"""What PhysX holds for one prim. Each read names the prim, so no other object is copied."""

from contextlib import suppress
from typing import Any

import ovphysx
from ovphysx.types import SimObjectType

from ...model.paths import ROOT
from ...model.readback import MassProperties
from .objects import BODY_KINDS, Objects

# Our name for each value, by ovphysx's.
_BODY = {
    "mass": "mass",
    "inertia": "inertia",
    "centerOfMassPosition": "center_of_mass",
    "shapeCount": "shape_count",
    "disableGravity": "gravity_disabled",
    "isSleeping": "sleeping",
    "position": "position",
    "orientation": "orientation",
}
_PER_SHAPE = {
    "staticFriction": "static_friction",
    "dynamicFriction": "dynamic_friction",
    "restitution": "restitution",
    "contactOffset": "contact_offset",
    "restOffset": "rest_offset",
}
_ARTICULATION = {"linkCount": "link_count", "dofCount": "dof_count", "isFixedBase": "fixed_base"}
_PER_AXIS = {
    "jointPosition": "joint_position",
    "jointVelocity": "joint_velocity",
    "jointLimit": "limits",
    "jointPositionTarget": "target_position",
    "jointVelocityTarget": "target_velocity",
    "jointStiffness": "stiffness",
    "jointDamping": "damping",
    "jointMaxForce": "max_force",
    "jointMaxVelocity": "max_velocity",
    "jointArmature": "armature",
    "jointStaticFriction": "joint_friction",
    "jointDynamicFriction": "joint_dynamic_friction",
    "jointViscousFriction": "joint_viscous_friction",
    "jointMaxActuatorVelocity": "max_actuator_velocity",
    "jointVelocityDependentResistance": "velocity_dependent_resistance",
    "jointSpeedEffortGradient": "speed_effort_gradient",
}
_FLAGS = {"gravity_disabled", "sleeping", "fixed_base"}
_KINDS: tuple[tuple[SimObjectType, str, dict[str, str]], ...] = (
    (SimObjectType.RIGID_BODY, "rigid body", _BODY | _PER_SHAPE),
    (SimObjectType.ARTICULATION_LINK, "articulation link", _BODY | _PER_SHAPE),
    (SimObjectType.ARTICULATION, "articulation", _ARTICULATION),
    (SimObjectType.ARTICULATION_JOINT, "articulation joint", _PER_AXIS),
    (SimObjectType.JOINT, "joint", {}),
    (SimObjectType.CUSTOM_JOINT, "joint", {}),
    (SimObjectType.SHAPE, "shape", {}),
    (SimObjectType.COMPOUND_SHAPE, "compound shape", {}),
    (SimObjectType.PHYSX_MATERIAL, "material", {}),
    (SimObjectType.SCENE, "scene", {}),
)


def version() -> str:
    return str(ovphysx.__version__)


def read_mass_properties(objects: Objects, bodies: tuple[str, ...]) -> dict[str, MassProperties]:
    found = {}
    for kind in BODY_KINDS:
        with suppress(RuntimeError):  # as in read_values
            read = objects.read(kind, ["mass", "centerOfMassPosition", "inertia"], bodies)
            for path, centre in read["centerOfMassPosition"].items():
                if centre.shape == (3,):  # a point instancer has arrays
                    found[path] = MassProperties(float(read["mass"][path]), centre, read["inertia"][path].reshape(3, 3))
    return found


def read_values(objects: Objects, path: str) -> dict[str, Any]:
    """Plain values by name, with "built" and "built_as". The root stands for the engine itself."""
    if path == ROOT:
        return {"ovphysx_version": version()}
    built_as: list[str] = []
    values: dict[str, Any] = {}
    for kind, label, wanted in _KINDS:
        probe = "position" if kind in BODY_KINDS else "physxPointer"
        if not any(path in by_path for by_path in objects.read(kind, [probe], [path]).values()):
            continue
        built_as.append(label)
        found: dict[str, dict[str, Any]] = {}
        with suppress(RuntimeError):  # it refuses the whole read for a body that is too broken to have them all
            found = objects.read(kind, list(wanted), [path]) if wanted else {}
        for theirs, ours in wanted.items():
            if path in found.get(theirs, ()):
                flat = found[theirs][path].reshape(-1).tolist()
                if theirs in _PER_SHAPE:  # padded to the most shapes of any body
                    values[ours] = flat[: values.get("shape_count")]
                elif flat and ours in _FLAGS:
                    values[ours] = bool(flat[0])
                elif flat:
                    values[ours] = flat[0] if len(flat) == 1 else flat
    if not built_as and path in objects.read(SimObjectType.RIGID_ACTOR, ["physxPointer"], [path])["physxPointer"]:
        built_as.append("static body")
    return {"built": bool(built_as), "built_as": built_as, **values}
