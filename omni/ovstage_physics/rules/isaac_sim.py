"""Settings for Isaac Sim's own engines."""

from collections.abc import Iterator

from ..contract.joint_columns import AXIS, INSTANCES_READ
from ..lint import repairs
from ..lint.authored_names import ISAAC_JOINT, ISAAC_JOINT_API
from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, rule
from ..lint.wording import listed
from ..model.finding import AtFault, Severity
from ..model.readback import BuiltKind
from ..model.repair import Opinion, Repair, Verb

_NO_SPEED_LIMIT = 1e6  # the fallback of PhysxJointAPI
# The settings of PhysxJointAPI that matter, and the one of PhysxJointAxisAPI that has the same units.
_ISAAC = {"armature": "armature", "maxJointVelocity": "maxJointVelocity", "jointFriction": None}


@rule(
    "isaac-only-setting",
    Severity.WARNING,
    reads=Reads.USD,
    on=["PhysicsJoint"],
    at_fault=AtFault.ENGINE,
    is_ovphysx_only=True,
    fix=f"Author it with {AXIS}. Friction there is a force or a torque, so choose a new value.",
)
def isaac_only_setting(prim: PrimContext) -> Iterator[Hit]:
    """A joint has settings that Isaac Sim's PhysX honours and ovphysx ignores.

    ovphysx 0.7 no longer has PhysxJointAPI. Its armature, friction and velocity limit are silently dropped.
    """
    if not prim.authored.isaac_only:
        return
    axes = INSTANCES_READ.get(prim.type_name, {}).get(AXIS, ())
    for setting, successor in _ISAAC.items():
        name = f"{ISAAC_JOINT}{setting}"
        opinion = prim.authoring.opinion(name) if name in prim.authored.isaac_only else None
        if not axes or not opinion or not isinstance(opinion.value, int | float):
            continue
        columns = [f"physxJointAxis:{axis}:{successor or 'staticFrictionEffort'}" for axis in axes]
        if not 0 < opinion.value < _NO_SPEED_LIMIT or any(map(prim.is_authored, columns)):
            continue
        message = f"{name} has no effect: Isaac Sim reads {ISAAC_JOINT_API}, and ovphysx does not."
        if successor and prim.is_built_as(BuiltKind.LINK_JOINT) and repairs.is_movable(prim, name):
            repair: Repair = (
                *(Opinion(prim.path, Verb.APPLY, f"{AXIS}:{axis}") for axis in axes),
                *(repairs.assigned(prim.path, column, opinion.value, "float") for column in columns),
            )
            yield Hit(
                message,
                name,
                fix=f"Apply {AXIS}, and copy it to {listed(columns)}.",
                repair=repairs.editable(prim, *repair),
            )
        else:
            yield Hit(message, name)
