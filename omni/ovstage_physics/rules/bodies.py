"""Rigid bodies."""

import math
from collections.abc import Iterator

from ..contract.effective import has_skewed_axes
from ..lint import repairs
from ..lint.build_failures import LOOK_CLOSER, hit_with_cause, is_intangible, is_lost_body
from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, alike, declared, recorded_as, rule
from ..lint.wording import number, quantity
from ..model import names
from ..model.finding import Severity
from ..model.readback import BuiltKind

_MOVING = BuiltKind.BODY | BuiltKind.LINK


@rule(
    "body-not-built",
    Severity.ERROR,
    reads=Reads.USD,
    among_props=alike,
    log_signs=["no bodies defined at body0 and body1"],
    on=[names.RIGID_BODY],
    fix=LOOK_CLOSER,
)
def body_not_built(prim: PrimContext) -> Iterator[Hit]:
    """A rigid body is not simulated.

    It is inside an instance, its transform is invalid, its owner is no scene, or the engine had another reason.
    """
    if not is_lost_body(prim):
        return
    if prim.usd.IsInstanceProxy():
        fix = "Set instanceable = false on the prims above it, and instance only its geometry."
        message = "The body does not move, because it is inside an instance, where ovphysx builds none."
        yield Hit(message, names.SCHEMAS, fix=fix, repair=repairs.editable(prim))
    else:
        yield hit_with_cause(prim, "The body does not move", "ovphysx built no body for it")


@rule(
    "body-default-mass",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    on=[names.RIGID_BODY],
    fix=f"Apply {names.MASS} with a mass and an inertia, or add a collider. A frame need not be a body.",
)
def body_default_mass(prim: PrimContext) -> Iterator[Hit]:
    """A body with neither a mass nor a collider weighs one unit of mass.

    The engine has nothing to compute a mass from. An empty tool or sensor frame then loads the joints that carry it.
    """
    if not prim.is_built_as(_MOVING) or prim.built.shape_count or not prim.is_dynamic or prim.colliders:
        return
    if not prim.number("physics:mass"):  # an authored mass that is ignored has a finding of its own
        mass = quantity(prim.built.mass or 0, "mass", prim.units)
        yield Hit(f"The body weighs a default {mass}, because it has neither a mass nor a collider.", "physics:mass")


@rule(
    "body-without-collider",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    explained_by=["body-default-mass", "body-not-built"],
    on=[names.RIGID_BODY],
    fix=f"Apply {names.COLLIDER} to the geometry that should collide.",
)
def body_without_collider(prim: PrimContext) -> Iterator[Hit]:
    """A free body has geometry and no collider, so it falls through everything.

    A link that joints hold needs none, and is not reported.
    """
    if is_intangible(prim):
        message = "The body falls through everything, because none of its geometry is a collider."
        yield Hit(message, names.SCHEMAS, explained_at=[prim.path])


@rule(
    "nested-body-loose",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    on=[names.RIGID_BODY],
    fix=f"Join the two with a fixed joint, or remove {names.RIGID_BODY} from the inner one to make them one body.",
)
def nested_body_loose(prim: PrimContext) -> Iterator[Hit]:
    """A body inside another has no joint, and falls away from it.

    The hierarchy only places a body at the start. It does not attach it.
    """
    outer = next((ancestor for ancestor in prim.ancestors() if names.RIGID_BODY in ancestor.schemas), None)
    if outer and prim.is_dynamic and outer.is_built_as(_MOVING) and prim.is_built_as(_MOVING) and not prim.joints:
        yield Hit(f"The body falls away from {outer.path}: it is a body of its own, and no joint holds it.")


@rule(
    "principal-axes-not-unit",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    log_signs=["setCMassLocalPose"],
    on=[names.MASS],
    fix="Scale the quaternion to length 1.",
)
def principal_axes_not_unit(prim: PrimContext) -> Iterator[Hit]:
    """A body's principal axes are not a unit quaternion, so its centre of mass is lost too.

    ovphysx does not normalise them. PhysX refuses the whole mass frame, with an error that names no prim.
    """
    axes = prim.parsed(column := "physics:principalAxes")
    if has_skewed_axes(prim) and math.isfinite(length := math.hypot(*axes)):
        unit = repairs.assigned(prim.path, column, [lane / length for lane in axes], "quatf")
        message = (
            f"The engine drops the centre of mass and the axes, because principalAxes has length {number(length)}."
        )
        yield Hit(message, column, repair=repairs.editable(prim, unit))


declared(
    "body-defaults-pass-clamp",
    Severity.INFO,
    "A rigid body's scaled defaults go through the clamp meant for authored values.",
    "ovstage cannot say whether a value was authored, so the defaults of the sleep and stabilization thresholds and "
    "of the depenetration velocity are clamped too. All of them lie inside their ranges.",
    fix="Nothing to do.",
    subject=__doc__,
    recorded=recorded_as("fragile", "PhysxRigidBodyAPI", "physxRigidBody:sleepThreshold"),
)
