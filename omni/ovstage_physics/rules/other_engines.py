"""Settings for other simulators."""

from collections.abc import Iterator

from ..contract.joint_columns import AXIS, DRIVE, INSTANCES_READ
from ..diagnose import repairs
from ..diagnose.authored_names import ISAAC_JOINT, ISAAC_JOINT_API, other_engine
from ..diagnose.rule import Hit, Reads, rule
from ..diagnose.servos import drive_for
from ..diagnose.subject import Subject
from ..diagnose.wording import listed
from ..model import names
from ..model.finding import AtFault, Severity
from ..model.readback import BuiltKind
from ..model.repair import Opinion, Repair, Verb

_NO_SPEED_LIMIT = 1e6  # the fallback of PhysxJointAPI
# The settings of PhysxJointAPI that matter, and the one of PhysxJointAxisAPI that has the same units.
_ISAAC = {"armature": "armature", "maxJointVelocity": "maxJointVelocity", "jointFriction": None}
# Another engine's settings that change the motion, and the ends of the names of ours that do the same job.
_COUNTERPARTS = {
    "stiffness": (":physics:stiffness",),
    "damping": (":physics:damping", "newton:damping", ":viscousFrictionCoefficient"),
    "armature": (":armature",),
    "frictionloss": ("newton:friction", "FrictionEffort"),
    "gravcomp": (":disableGravity",),
}
_COUPLINGS = ("PhysxMimicJointAPI", "NewtonMimicAPI")


@rule(
    "isaac-only-setting",
    Severity.WARNING,
    reads=Reads.USD,
    on=["PhysicsJoint"],
    at_fault=AtFault.ENGINE,
    fix=f"Author it with {AXIS}. Friction there is a force or a torque, so choose its value anew.",
)
def isaac_only_setting(prim: Subject) -> Iterator[Hit]:
    """A joint has settings that Isaac Sim's PhysX honours and ovphysx ignores.

    ovphysx 0.7 no longer has PhysxJointAPI. Its armature, friction and speed limit are dropped without a word.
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


@rule(
    "other-engine-setting", Severity.WARNING, reads=Reads.USD, fix="Author the same with UsdPhysics or PhysX schemas."
)
def other_engine_setting(prim: Subject) -> Iterator[Hit]:
    """A prim has another engine's type, APIs or attributes.

    ovphysx reads none of them. That matters for a spring, damping, armature, friction, tendon, servo or coupling that
    the stage does not also author in a form that ovphysx reads. The rest is only noted.
    """
    if not (foreign := prim.authored.foreign):
        return
    engine, type_name = other_engine(foreign[0]), prim.authored.kind.type_name
    if "Tendon" in type_name:
        fix = "Couple the joints with PhysxTendonAxisRootAPI and PhysxTendonAxisAPI, or with a mimic joint."
        yield Hit(
            f"No tendon is built: {type_name} is {engine}'s, and ovphysx does not read it.", names.PRIM_TYPE, fix=fix
        )
    elif "Actuator" in type_name and (joint := _limp_joint(prim)):
        message = f"Nothing holds or drives its joint: {type_name} is {engine}'s, and ovphysx does not read it."
        fix = f"Give the joint a {DRIVE}. Angular gains are per degree."
        yield Hit(message, names.PRIM_TYPE, fix=fix, repair=drive_for(prim, joint))
    elif any("EqualityJoint" in name for name in foreign) and prim.schemas.isdisjoint(_COUPLINGS):
        message = f"The joint does not follow the other: the coupling is {engine}'s, and ovphysx does not read it."
        yield Hit(message, names.SCHEMAS, fix=f"Couple the joints with {_COUPLINGS[0]}.")
    elif lost := [name for name in foreign if _is_lost(prim, name)]:
        fix = f"Author springs and damping with {DRIVE}, per degree where angular, and the rest with {AXIS}."
        yield Hit(f"The prim moves as if it had no {listed(lost)}, which only {engine} reads.", lost[0], fix=fix)
    else:
        yield Hit(
            f"It has settings for {engine}, which ovphysx does not read.", severity=Severity.INFO, fix="Nothing to do."
        )


def _limp_joint(prim: Subject) -> Subject | None:
    """The joint that an actuator would hold, if it has no drive.

    A plain motor does nothing until it is commanded, in any engine. One with a bias holds a position.
    """
    bias, target = (
        prim.authoring.opinion(name) if name in prim.authored.foreign else None
        for name in ("mjc:biasType", "mjc:target")
    )
    if not bias or bias.value == "none" or not target or target.usd_type != "rel":
        return None
    driven = map(prim.stage.prim, target.value)
    return next(
        (joint for joint in driven if joint.type_name in names.JOINT_TYPES and not joint.instances(DRIVE)), None
    )


def _is_lost(prim: Subject, name: str) -> bool:
    endings = _COUNTERPARTS.get(name.partition(":")[2])
    if not endings or not prim.authored.kind.is_physics:
        return False
    opinion = prim.authoring.opinion(name)
    has_counterpart = any(column.endswith(endings) and prim.number(column) for column in prim.row.cells())
    return bool(opinion and opinion.value) and not has_counterpart
