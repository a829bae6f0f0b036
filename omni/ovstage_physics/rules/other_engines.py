"""Settings for other simulators."""

from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement, product
from typing import Any

from ..contract.derived import material_of
from ..contract.friction import combined
from ..contract.joint_columns import AXIS, DRIVE, PRISMATIC, REVOLUTE
from ..contract.scene import step_rate
from ..lint import mjcf, repairs
from ..lint.authored_names import other_engine
from ..lint.comparisons import same
from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, alike, rule
from ..lint.wording import effort, listed, number
from ..model import names
from ..model.finding import Severity
from ..model.repair import Repair

_COUPLINGS = ("PhysxMimicJointAPI", "NewtonMimicAPI")
# Settings of any engine, and the ends of the names of ours that do the same job.
_COUNTERPARTS = {
    "stiffness": (":physics:stiffness",),
    "damping": (":physics:damping", "newton:damping", ":viscousFrictionCoefficient"),
    "armature": (":armature",),
    "frictionloss": ("newton:friction", "FrictionEffort"),
}
# A setting of MuJoCo's that is in none of the tables below is taken to change the motion, unless it is zero or off.
_WITHOUT_EFFECT = frozenset(
    """group rgba width maxhullvert target qpos qvel ctrl act mpos mquat time flag:sensor flag:energy flag:fwdinv
    flag:invdiscrete flag:autoreset flag:island flag:midphase flag:warmstart option:magnetic option:o_friction
    option:o_margin option:o_solimp option:o_solref compiler:angle compiler:autoLimits compiler:alignFree
    compiler:fitAABB compiler:fuseStatic compiler:saveInertial compiler:useThread compiler:discardVisual""".split()
)
_SOLVER_OPTIONS = frozenset(
    """flag:eulerdamp flag:multiccd flag:nativeccd flag:refsafe option:ccd_iterations option:ccd_tolerance option:cone
    option:impratio option:integrator option:iterations option:jacobian option:ls_iterations option:ls_tolerance
    option:noslip_iterations option:noslip_tolerance option:sdf_initpoints option:sdf_iterations option:solver
    option:tolerance""".split()
)
_JUDGED_APART = frozenset(
    """ref springref body:gravcomp gravcomp priority actuatorfrclimited actuatorfrcrange:min
    actuatorfrcrange:max""".split()
)
_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(("solref", "solreflimit", "solreffriction"), [0.02, 1]),  # noqa: RUF024 (never changed)
    **dict.fromkeys(("solimp", "solimplimit", "solimpfriction"), [0.9, 0.95, 0.001, 0.5, 2]),  # noqa: RUF024
    **{
        f"flag:{name}": True
        for name in "actuation clampctrl constraint contact damper equality filterparent frictionloss gravity limit "
        "passive spring".split()
    },
    "condim": 3,
    "solmix": 1,
    "torqueScale": 1,
    "compiler:setTotalMass": -1,
    "compiler:inertiaGroupRange:max": 5,
}
_COMBINE_MODE = "physxMaterial:frictionCombineMode"
_MOST_MATERIALS = 6  # for which every choice of modes is tried


@rule(
    "other-engine-setting",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    fix="Author the same with UsdPhysics or PhysX schemas.",
)
def other_engine_setting(prim: PrimContext) -> Iterator[Hit]:
    """A prim has another engine's type, APIs or attributes.

    ovphysx reads none of them. Each that changes the motion is a warning, unless the stage also has it in a form that
    ovphysx reads. The rest is only noted.
    """
    if not (foreign := prim.authored.foreign):
        return
    engine, type_name = other_engine(foreign[0]), prim.authored.kind.type_name
    if "Tendon" in type_name:
        fix = "Couple the joints with PhysxTendonAxisRootAPI and PhysxTendonAxisAPI, or with a mimic joint."
        hits = [
            Hit(
                f"No tendon is built: {type_name} is {engine}'s, and ovphysx does not read it.",
                names.PRIM_TYPE,
                fix=fix,
            )
        ]
    elif type_name == "MjcActuator":
        hits = list(_actuator_hits(prim))
    else:
        hits = [*_coupling_hits(prim), *_joint_hits(prim), *_gravity_hits(prim), *_other_hits(prim)]
    yield from hits or [_note(prim)]


@rule(
    "friction-combined-otherwise",
    Severity.WARNING,
    reads=Reads.USD,
    on=["Scope"],
    fix=f"Author {_COMBINE_MODE} on the materials. Of two modes PhysX takes the later of average, min, multiply, max.",
)
def friction_combined_otherwise(scope: PrimContext) -> Iterator[Hit]:
    """The friction between two colliders from an MJCF differs from MuJoCo's.

    MuJoCo takes the friction of the geom with the higher mjc:priority, and else the larger. PhysX takes the mean.
    """
    stage = scope.stage
    children = map(stage.prim, stage.rows.tree.children(scope.path))
    materials = [child for child in children if {names.MATERIAL, "NewtonMaterialAPI"} <= child.schemas]
    geoms = {
        (material, mjcf.setting(user, "priority", 0), bool(user.body)): user
        for material in (materials if len(materials) > 1 else ())
        for user in (stage.prim(path) for path, _ in stage.rows.referrers(material.path))
        if "MjcCollisionAPI" in user.authored.foreign and material_of(user) == material.path
    }
    friction = {material: material.parsed("physics:dynamicFriction") for material, _, _ in geoms}
    pairs = [
        (first, second, max((rank, friction[first]), (other_rank, friction[second]))[1], rank != other_rank)
        for (first, rank, moves), (second, other_rank, other_moves) in combinations_with_replacement(geoms, 2)
        if moves or other_moves
    ]

    def misfits(modes: dict[PrimContext, str]) -> Iterator[tuple[PrimContext, PrimContext, float, float, bool]]:
        for first, second, wanted, by_priority in pairs:
            found = combined((modes[first], modes[second]), friction[first], friction[second])
            if abs(found - wanted) > 0.01 * wanted:
                yield first, second, wanted, found, by_priority

    if wrong := next(misfits({material: material.parsed(_COMBINE_MODE) for material in friction}), None):
        first, second, wanted, found, by_priority = wrong
        reason = "that of the higher mjc:priority" if by_priority else "the larger"
        message = (
            f"The friction between {first.path} and {second.path} is {number(found)}. "
            f"MuJoCo takes {reason}, {number(wanted)}."
        )
        yield Hit(message, _COMBINE_MODE, repair=_with_modes(list(friction), lambda modes: not any(misfits(modes))))


def _with_modes(materials: list[PrimContext], fits: Callable[[dict[PrimContext, str]], bool]) -> Repair:
    count = len(materials)
    choices = product(("max", "min"), repeat=count) if count <= _MOST_MATERIALS else [("max",) * count]
    modes = next(filter(fits, (dict(zip(materials, choice, strict=True)) for choice in choices)), {})
    return tuple(
        opinion
        for material, mode in modes.items()
        for opinion in repairs.with_value(material, _COMBINE_MODE, mode, "token", "PhysxMaterialAPI")
    )


def _actuator_hits(prim: PrimContext) -> Iterator[Hit]:
    if not (joint := mjcf.joint_of(prim)):
        fix = f"Drive the joints themselves with {DRIVE}, or push the body with apply_force."
        yield Hit(
            "It does nothing: no drive can act on its mjc:target, which is no hinge or slider.", "mjc:target", fix=fix
        )
        return
    actuator, lag = mjcf.read_actuator(prim, joint), mjcf.setting(prim, "dynType", "none")
    if not actuator.is_linear:
        message = "No drive does what its mjc:dynType, mjc:gainType and mjc:biasType describe."
        yield Hit(message, names.PRIM_TYPE, fix="Compute its effort in your controller, and send it with set_efforts.")
    elif not actuator.is_motor and not mjcf.has_gain(joint):
        message = "Nothing holds or drives its joint: ovphysx does not read its mjc:gainPrm and mjc:biasPrm."
        fix = f"Give the joint a {DRIVE}. Angular gains are per degree."
        if not (repair := mjcf.conversion(joint)):
            fix += " No single drive is exact for this joint's mjc:forceRange, mjc:ref and actuators."
        yield Hit(message, names.PRIM_TYPE, fix=fix, repair=repair)
    elif lag != "none":
        message = "Its joint follows a command at once: ovphysx does not read the filter in mjc:dynType and mjc:dynPrm."
        yield Hit(message, "mjc:dynType", fix="Filter the commands in your controller.")


def _coupling_hits(prim: PrimContext) -> Iterator[Hit]:
    if any("EqualityJoint" in name for name in prim.authored.foreign) and prim.schemas.isdisjoint(_COUPLINGS):
        message = "The joint does not follow its reference: the coupling is MuJoCo's, and ovphysx does not read it."
        yield Hit(message, names.SCHEMAS, fix=f"Couple the joints with {_COUPLINGS[0]}.")


def _joint_hits(joint: PrimContext) -> Iterator[Hit]:
    if joint.type_name not in (REVOLUTE, PRISMATIC):
        return
    if zero := mjcf.setting(joint, "ref"):
        message = f"Its limits and targets are off by its mjc:ref of {zero}: USD counts from the authored pose."
        fix = "Subtract it from the limits, the targets and your commands, and clear it."
        yield Hit(message, "mjc:ref", fix=fix, repair=mjcf.conversion(joint))
    if mjcf.spring_stiffness(joint) and not mjcf.is_spring_carried(joint):
        drive = mjcf.drive_of(joint)
        yield Hit(
            "The joint lacks its spring: ovphysx does not read mjc:stiffness and mjc:springref.",
            "mjc:stiffness",
            fix="Add it to the drive's stiffness, per degree where angular, and weight the two targets by stiffness.",
            repair=mjcf.conversion(joint) if drive and drive.has_spring else (),
        )
    column = f"drive:{mjcf.instance_of(joint)}:physics:maxForce"
    is_unlimited = mjcf.has_gain(joint) and not joint.is_authored(column) and not mjcf.is_mere_spring(joint)
    if is_unlimited and (limit := mjcf.effort_limit(joint)):
        allowed = effort(limit, joint.units, is_torque=joint.type_name == REVOLUTE)
        message = f"The drive has no effort limit. mjc:actuatorfrcrange and the actuators' ranges allow {allowed}."
        yield Hit(message, column, fix="Copy it to maxForce.", repair=repairs.with_value(joint, column, limit))


def _gravity_hits(body: PrimContext) -> Iterator[Hit]:
    name = next((name for name in ("body:gravcomp", "gravcomp") if mjcf.setting(body, name)), None)
    column = "physxRigidBody:disableGravity"
    if name and body.is_dynamic and not ((share := mjcf.setting(body, name)) == 1 and body.parsed(column)):
        yield Hit(
            f"The body has its full weight: ovphysx does not read its mjc:{name} of {share}.",
            f"mjc:{name}",
            fix=f"For a value of 1, author {column}. Otherwise add gravity_efforts() to the joints.",
            repair=repairs.with_value(body, column, True, "bool", "PhysxRigidBodyAPI") if share == 1 else (),
        )


def _other_hits(prim: PrimContext) -> Iterator[Hit]:
    if prim.authored.kind.is_physics and (lost := [name for name in prim.authored.foreign if _is_lost(prim, name)]):
        message = f"It moves as if it had no {listed(lost, 8)}, which only {other_engine(lost[0])} reads."
        is_replaceable = lost[0].partition(":")[2] in _COUNTERPARTS
        fix = f"Author springs and damping with {DRIVE}, per degree where angular, and the rest with {AXIS}."
        other_fix = "PhysX has no such setting. Ignore this finding if the difference does not matter to you."
        yield Hit(message, lost[0], fix=fix if is_replaceable else other_fix)


def _is_lost(prim: PrimContext, attribute: str) -> bool:
    namespace, _, name = attribute.partition(":")
    if (
        not name
        or name in _WITHOUT_EFFECT
        or name in _SOLVER_OPTIONS
        or not (opinion := prim.authoring.opinion(attribute))
    ):
        return False
    value, is_on_one_axis = opinion.value, prim.type_name in (REVOLUTE, PRISMATIC)
    if namespace == "mjc" and (name in _JUDGED_APART or (name == "stiffness" and is_on_one_axis)):
        return False
    if endings := _COUNTERPARTS.get(name):
        return bool(value) and not any(column.endswith(endings) and prim.number(column) for column in prim.row.cells())
    if namespace != "mjc":
        return False
    if name in ("inertia", "shellinertia"):  # how a geom's mass follows from its shape
        return bool(value and prim.body and not prim.body.is_authored("physics:diagonalInertia"))
    if name == "compiler:inertiaFromGeom":
        bodies = map(prim.stage.prim, prim.stage.rows.with_schema(names.RIGID_BODY))
        return value == "true" and any(body.is_authored("physics:mass") for body in bodies)
    if name == "option:timestep":
        return not same(value * step_rate(prim.stage.rows), 1)
    if name in _DEFAULTS:
        return not same(value, _DEFAULTS[name])
    return any(value) if isinstance(value, list) else bool(value)


def _note(prim: PrimContext) -> Hit:
    foreign = prim.authored.foreign
    message = f"It has settings for {other_engine(foreign[0])}, which ovphysx does not read."
    fix = "None of them is known to change the motion."
    if solver := [name for name in foreign if name.partition(":")[2] in _SOLVER_OPTIONS]:
        fix = f"PhysX has a solver of its own, with nothing for {listed(solver)}."
    elif prim.authored.kind.type_name == "MjcActuator":
        fix = "Command its joint with set_position_targets, or with set_efforts times its mjc:gear."
    return Hit(message, severity=Severity.INFO, fix=fix)
