"""How columns interact: when one is not read, and what overrides its value."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ..model import names
from ..model.cells import FLT_MAX
from ..model.paths import parent_of
from . import joints
from .column import ANY_INSTANCE
from .components import Slot, is_never_read, template
from .joint_columns import AXIS, DISTANCE, ENVELOPE, GEAR, LIMIT_TUNING, RACK, STATE
from .scene import foreign_apis
from .view import PrimView

CHARACTER = "PhysxCharacterControllerAPI"
FRAMES = ("physics:localPos0", "physics:localRot0", "physics:localPos1", "physics:localRot1")
_BODY_TUNING = ("PhysxRigidBodyAPI", "PhysxSurfaceVelocityAPI", "PhysxSplinesSurfaceVelocityAPI")
_AXES, _AXES_SLACK = "physics:principalAxes", 1e-3
_CONTACT, _REST = "physxCollision:contactOffset", "physxCollision:restOffset"
_CROSSED = "the contact offset is below the rest offset, so PhysX drops both"
_EFFORTS = ("staticFrictionEffort", "dynamicFrictionEffort")
# The attribute of Newton's that stands in for each column of PhysxJointAxisAPI.
NEWTON_SEEDS = {
    "armature": "newton:armature",
    "maxJointVelocity": "newton:velocityLimit",
    **dict.fromkeys(_EFFORTS, "newton:friction"),
    "viscousFrictionCoefficient": "newton:damping",
}


class Override(NamedTuple):
    value: Any
    reason: str


def effective(prim: PrimView, name: str) -> Any:
    """The value that the parser uses, after clamps and overrides."""
    found = override(prim, name)
    return found.value if found else prim.parsed(name)


def override(prim: PrimView, name: str) -> Override | None:
    rule = _OVERRIDES.get(template(name)[0])
    return rule(prim, name) if rule else None


def inert(prim: PrimView, name: str) -> str | None:
    """Why the parser does not read the column on this prim. None if it does, or if the contract does not say."""
    slot, cell = prim.slot(name), prim.cell(name)
    if slot is None:
        return "the parser never reads it" if is_never_read(name) else _unused_seed(prim, name)
    if cell and not slot.column.accepts(cell.type):
        return f"it is written as {cell.type}, and the parser reads {slot.column.type}"
    return slot.inert or next((reason for rule in _SILENCERS if (reason := rule(prim, name, slot))), None)


def has_skewed_axes(body: PrimView) -> bool:
    """Whether a body's principal axes are too far from a unit quaternion for PhysX."""
    return names.RIGID_BODY in body.schemas and abs(math.hypot(*body.parsed(_AXES)) - 1) > _AXES_SLACK


def gives_shape(prim: PrimView) -> bool:
    """A collider without geometry takes the shape of a child."""
    parent = prim.stage.prim(parent_of(prim.path))
    is_borrowed = names.COLLIDER in parent.schemas and parent.type_name not in names.SHAPE_TYPES
    return names.COLLIDER in prim.schemas or is_borrowed


def _unused_seed(prim: PrimView, name: str) -> str | None:
    """Why a joint's Newton attribute does not override the PhysX one."""
    quantities = [quantity for quantity, seed in NEWTON_SEEDS.items() if seed == name]
    if not quantities or not prim.is_authored(name) or prim.type_name not in names.JOINT_TYPES:
        return None
    if not joints.in_articulation(prim):
        return "it works only on a joint of an articulation"
    columns = [f"physxJointAxis:{axis}:{quantities[0]}" for axis in prim.instances(AXIS)]
    is_outdone = columns and prim.number(name) and not any(_joint_axis(prim, column) for column in columns)
    return f"{AXIS} has a value of its own" if is_outdone else None


def _unused_geometry(prim: PrimView, name: str, slot: Slot) -> str | None:
    if slot.component.name not in names.SHAPE_TYPES or gives_shape(prim):
        return None
    if CHARACTER in prim.schemas:
        return "a character controller does not read it" if name == "axis" else None
    has_other_reader = any(schema.startswith(("OmniPhysics", "PhysxParticle", "Newton")) for schema in prim.schemas)
    return None if has_other_reader else f"{names.COLLIDER} is not applied"


def _other_approximation(prim: PrimView, _: str, slot: Slot) -> str | None:
    if not slot.component.approximations:
        return None
    used = effective(prim, "physics:approximation")
    return None if used in slot.component.approximations else f"the approximation in use is {used}"


def _static_body(prim: PrimView, _: str, slot: Slot) -> str | None:
    is_static = slot.component.name in _BODY_TUNING and not prim.parsed("physics:rigidBodyEnabled")
    return "physics:rigidBodyEnabled is false, so the body is static" if is_static else None


def _wrong_kind_of_joint(prim: PrimView, name: str, slot: Slot) -> str | None:
    if name in FRAMES and prim.type_name in (GEAR, RACK):
        return "this joint takes its frames from the joints that it couples"
    if slot.component.name in (STATE, AXIS, ENVELOPE) and not joints.in_articulation(prim):
        return f"{slot.component.name} works only on a joint of an articulation"
    if slot.component.name != LIMIT_TUNING:
        return None
    if joints.in_articulation(prim):
        return "the limits of an articulation cannot be tuned"
    if prim.type_name == DISTANCE:
        return None if name.endswith(("stiffness", "damping")) else "a distance joint does not bounce"
    limit = joints.limits(prim).get(slot.instance)
    return None if limit and limit.active else "the limit that it tunes is not active"


def _ignored_by_solver(prim: PrimView, name: str, _: Slot) -> str | None:
    if name == "physxScene:maxBiasCoefficient" and prim.parsed("physxScene:solverType") == "TGS":
        on_gpu = prim.stage.on_gpu and prim.parsed("physxScene:enableGPUDynamics")
        return None if on_gpu else "the TGS solver ignores it on the CPU"
    if name == "physxScene:envIdInBoundsBitCount" and prim.parsed("physxScene:broadphaseType") != "GPU":
        return "only the GPU broadphase reads it"
    return None


def _scene_passed_over(prim: PrimView, _: str, slot: Slot) -> str | None:
    is_passed_over = slot.component.name == names.SCENE and foreign_apis(prim.row)
    return "ovphysx does not simulate this scene" if is_passed_over else None


_SILENCERS = (
    _scene_passed_over,
    _unused_geometry,
    _other_approximation,
    _static_body,
    _wrong_kind_of_joint,
    _ignored_by_solver,
)


def _gravity(prim: PrimView, _: str) -> Override | None:
    return Override(0.0, "newton:gravityEnabled is false") if prim.number("newton:gravityEnabled") == 0 else None


def _newton(attribute: str, accept: Callable[[float], Any]) -> Callable[[PrimView, str], Override | None]:
    """An override by one of Newton's attributes.

    Newton's attribute counts where PhysX's column is not there to be read.
    """

    def stand_in(prim: PrimView, name: str) -> Override | None:
        slot, own, seed = prim.slot(name), prim.written(name), prim.number(attribute)
        if slot is None or seed is None or (value := accept(seed)) is None:
            return None
        is_missing = slot.inert or own is None or (slot.column.is_unset and slot.column.is_unset(own))
        return Override(value, f"{attribute} overrides it") if is_missing else None

    return stand_in


def _joint_axis(prim: PrimView, name: str) -> Override | None:
    prefix, _, quantity = name.rpartition(":")
    seed = prim.number(NEWTON_SEEDS[quantity])
    if quantity == "maxJointVelocity":
        replaces = prim.parsed(name) >= FLT_MAX and seed is not None and seed < FLT_MAX
    else:
        rivals = _EFFORTS if quantity in _EFFORTS else (quantity,)
        replaces = bool(seed) and not any(prim.parsed(f"{prefix}:{rival}") > 0 for rival in rivals)
    return Override(seed, f"{NEWTON_SEEDS[quantity]} overrides it") if replaces else None


def _approximation(prim: PrimView, name: str) -> Override | None:
    if prim.parsed(name) in ("none", "meshSimplification") and prim.body and prim.body.is_dynamic:
        return Override("convexHull", "a dynamic body cannot have a triangle mesh")
    return None


def _rest_offset(prim: PrimView, name: str) -> Override | None:
    if _offsets_cross(prim):
        return Override(0.0, _CROSSED)
    margin = prim.number("newton:contactMargin")
    is_set = _is_read(prim, name) and prim.written(name) != -math.inf
    return Override(margin, "newton:contactMargin overrides it") if margin and not is_set else None


def _contact_offset(prim: PrimView, name: str) -> Override | None:
    if _offsets_cross(prim):
        return Override(-1.0, _CROSSED)
    if prim.parsed(name) != -1:
        return None
    if (gap := prim.number("newton:contactGap")) is not None and 0 < gap < math.inf:
        return Override(gap + effective(prim, _REST), "newton:contactGap above the rest offset overrides it")
    if prim.type_name == "Plane":
        return Override(0.02 / prim.units.meters_per_unit, "a plane has no size to compute it from")
    return None


def _offsets_cross(prim: PrimView) -> bool:
    return bool(0 < prim.parsed(_CONTACT) < prim.parsed(_REST))


def _is_read(prim: PrimView, name: str) -> bool:
    return prim.is_authored(name) and not inert(prim, name)


def _bound(prim: PrimView, _: str) -> Override | None:
    low, high = (prim.parsed(column) for column in joints.BOUNDS)
    is_refused = math.isinf(low) != math.isinf(high) or math.inf > low > high
    if is_refused and joints.in_articulation(prim):
        return Override(0.0, f"PhysX refuses the limit [{low:g}, {high:g}], and the joint stays locked")
    return None


def _without_drive(prim: PrimView, name: str) -> Override | None:
    return Override(0.0, "there is no drive") if (slot := prim.slot(name)) and slot.inert else None


def _mass_frame(prim: PrimView, name: str) -> Override | None:
    if not has_skewed_axes(prim):
        return None
    dropped = [0.0, 0.0, 0.0, 1.0] if name == _AXES else [0.0] * 3
    return Override(dropped, "principalAxes is not of length 1, so PhysX drops it and the centre of mass")


def _weightless_vehicle(prim: PrimView, name: str) -> Override | None:
    is_vehicle = "PhysxVehicleAPI" in prim.schemas and not prim.parsed(name)
    return Override(True, "a vehicle applies its own gravity") if is_vehicle else None


def _material(prim: PrimView, name: str) -> Override | None:
    if min(prim.parsed("physics:staticFriction"), prim.parsed("physics:dynamicFriction")) < 0 and (
        slot := prim.slot(name)
    ):
        return Override(slot.column.default, "PhysX refuses a material with a negative friction")
    return None


def _at_most_maximum(prim: PrimView, name: str) -> Override | None:
    highest = prim.parsed(name.replace(":min", ":max"))
    return Override(highest, "it is above the maximum") if prim.parsed(name) > highest else None


def _external_forces(prim: PrimView, name: str) -> Override | None:
    is_cleared = prim.parsed(name) and prim.parsed("physxScene:solverType") == "PGS"
    return Override(False, "the PGS solver has no such option") if is_cleared else None


def _partitions(prim: PrimView, name: str) -> Override | None:
    return Override(8, "it is not a power of two") if int(prim.parsed(name)).bit_count() != 1 else None


def _splines(prim: PrimView, name: str) -> Override | None:
    if not prim.parsed(name):
        return None
    if "PhysxSurfaceVelocityAPI" in prim.schemas and prim.parsed("physxSurfaceVelocity:surfaceVelocityEnabled"):
        return Override(False, "PhysxSurfaceVelocityAPI is enabled too, and wins")
    curve = prim.first_target("physxSplinesSurfaceVelocity:surfaceVelocityCurve") or ""
    is_valid = curve.startswith(f"{prim.path}/") and prim.stage.prim(curve).type_name == "BasisCurves"
    return None if is_valid else Override(False, "its curve is not a BasisCurves below the body")


_hull_vertices = _newton("newton:maxHullVertices", lambda count: count if count > 0 else None)
_OVERRIDES: dict[str, Callable[[PrimView, str], Override | None]] = {
    "physics:gravityMagnitude": _gravity,
    "physics:approximation": _approximation,
    _CONTACT: _contact_offset,
    _REST: _rest_offset,
    **dict.fromkeys(joints.BOUNDS, _bound),
    **dict.fromkeys(("physics:centerOfMass", _AXES), _mass_frame),
    **dict.fromkeys(("physics:staticFriction", "physics:dynamicFriction", "physics:restitution"), _material),
    f"drive:{ANY_INSTANCE}:physics:maxForce": _without_drive,
    "physxRigidBody:disableGravity": _weightless_vehicle,
    "physxScene:timeStepsPerSecond": _newton("newton:timeStepsPerSecond", lambda rate: max(1, rate)),
    "physxScene:minPositionIterationCount": _at_most_maximum,
    "physxScene:minVelocityIterationCount": _at_most_maximum,
    "physxScene:enableExternalForcesEveryIteration": _external_forces,
    "physxScene:gpuMaxNumPartitions": _partitions,
    "physxArticulation:enabledSelfCollisions": _newton("newton:selfCollisionEnabled", bool),
    "physxConvexHullCollision:hullVertexLimit": _hull_vertices,
    "physxConvexDecompositionCollision:hullVertexLimit": _hull_vertices,
    "physxSplinesSurfaceVelocity:surfaceVelocityEnabled": _splines,
    **{f"physxJointAxis:{ANY_INSTANCE}:{quantity}": _joint_axis for quantity in NEWTON_SEEDS},
}
