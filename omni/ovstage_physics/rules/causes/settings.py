"""Settings that an experiment finds at fault, and symptoms for which it finds no cause."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...analysis.axis import END
from ...analysis.case import Case, Change, Suspect
from ...analysis.symptom import Kind
from ...contract.derived import material_of
from ...contract.scene import step_rate
from ...lint.repairs import cleared, with_value
from ...lint.rule import Hit, Reads, rule
from ...lint.subject import Subject
from ...lint.wording import short, value_of
from ...model import names
from ...model.finding import Severity
from ...model.units import EARTH_GRAVITY

# What a thing is, rather than how it is tuned. Other rules know what to put in the place of these.
_NO_SETTINGS = frozenset(
    "mass density localPos0 localPos1 localRot0 localRot1 axis lowerLimit upperLimit low high coneAngle0Limit "
    "coneAngle1Limit minDistance maxDistance position targetPosition targetVelocity maxForce gravityDirection "
    "velocity angularVelocity staticFriction dynamicFriction approximation principalAxes "
    "excludeFromArticulation invertCollisionGroupFilter enableGPUDynamics gearing offset gearRatio ratio".split()
)
# Each does just what it says, so whoever set it knows.
_SWITCHES = frozenset({"disableGravity", "startsAsleep", "lockedPosAxis", "lockedRotAxis"})
_OF_FRICTION = ("staticFrictionEffort", "dynamicFrictionEffort")
_OF_SPEED = ("maxJointVelocity", "maxActuatorVelocity", "maxAngularVelocity", "maxLinearVelocity")
_OF_CONTACT = (
    "restOffset",
    "maxContactImpulse",
    "compliantContactStiffness",
    "solveContact",
    "maxDepenetrationVelocity",
)
# The audit's findings that account for any odd motion of what they stand on.
_KNOWN_CAUSES = """
articulation-axis-locked articulation-link-kinematic articulation-loop articulation-not-built body-default-mass
body-not-built body-without-collider centre-of-mass-outside collider-in-two-groups collider-off-visual
collider-without-geometry concave-mesh-as-hull density-absurd drive-speed-held-by-stiffness drive-without-gain
driven-joint-disabled gravity-direction-zero gravity-off-scale gravity-unresolved group-inversion-ignored
group-merge-ignored held-back inertia-off-scale joint-limit-absent joint-limit-one-sided joint-not-built
joint-pose-without-state joint-snaps joint-starts-outside-limits joints-stacked limit-in-radians mimic-against-limits
mimic-not-built nested-body-loose reference-units-differ rest-offset-off-scale robot-without-drives scene-disabled
scene-passed-over shape-not-built speed-cap-below-target stage-units-unauthored tendon-not-built value-invalid
wheel-across-its-axle wheel-has-limits
""".split()
_OF_THE_SOLVER = (Kind.STRETCH, Kind.SINKING, Kind.JITTER, Kind.FLING, Kind.BLOW_UP, Kind.FALL_THROUGH, Kind.SWING)


@rule("setting-at-fault", Severity.WARNING, reads=Reads.SYMPTOM, on=list(Kind), fix="Clear the value, or correct it.")
def setting_at_fault(case: Case) -> Iterator[Suspect]:
    """A symptom goes when one authored value is back at its default.

    Every value that is authored away from its default is a suspect, on the bodies that misbehave, their joints, their
    colliders and materials, what they touch, and the scene. A switch that does just what it says, such as
    disableGravity, is only noted.
    """
    if case.kind in (Kind.LAUNCH, Kind.ADRIFT, Kind.LIMP):
        return
    holders: dict[tuple[str, str], list[Subject]] = {}
    for prim in _bearing_on(case):
        for column in _settings(prim):
            holders.setdefault((column, repr(prim.written(column))), []).append(prim)
    for (column, _), prims in holders.items():
        first, name = prims[0], short(column)
        if case.kind is Kind.OVERLAP and name not in ("restOffset", "margin", "collisionEnabled"):
            continue
        value, measured = first.written(column), first.number(column)
        severity = None
        if case.kind in (Kind.SUSPENDED, Kind.FROZEN):
            severity = (
                Severity.INFO if name in (*_SWITCHES, *_OF_FRICTION, "viscousFrictionCoefficient") else Severity.WARNING
            )
        hit = Hit(
            f"The cause is {column}, which is {value_of(first, column, value)}.",
            column,
            prims=tuple(prim.path for prim in prims),
            severity=severity,
            fix=f"Clear {column}, or correct it.",
        )
        together = [column.replace(name, other) for other in _OF_FRICTION] if name in _OF_FRICTION else [column]
        repair = tuple(opinion for prim in prims for each in together for opinion in cleared(prim, each))
        figures = {} if measured is None else {name: float(measured)}
        yield Suspect(
            hit, [Change(f"{name} at its default", repair)], weight=_weight(case, prims, column), measured=figures
        )


@rule(
    "solver-too-coarse",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=_OF_THE_SOLVER,
    fix="Raise physxScene:timeStepsPerSecond.",
)
def solver_too_coarse(case: Case) -> Iterator[Suspect]:
    """A symptom goes with shorter steps, and with no other change that was tried.

    Light parts, stiff drives and closed linkages all need more steps a second than 60.
    """
    if case.run.scene and (rate := step_rate(case.run.stage.rows)) <= 240:
        scene, column = case.run.stage.prim(case.run.scene), "physxScene:timeStepsPerSecond"
        change = Change(f"{4 * rate} steps a second", with_value(scene, column, 4 * rate, "uint", names.PHYSX_SCENE))
        yield Suspect(
            Hit(f"The scene takes {rate} steps a second.", column, prims=(scene.path,)), [change], weight=0.01
        )


@rule(
    "motion-unexplained",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=list(Kind),
    explained_by=_KNOWN_CAUSES,
    fix="Mend the other findings first. `ovstage-physics inspect FILE PRIM --at SECONDS` shows the loads and contacts.",
)
def motion_unexplained(case: Case) -> Iterator[Suspect]:
    """The run shows a symptom, and no experiment ended it.

    The finding says what was ruled out. It may take two changes at once, or one that is not among the suspects.
    """
    yield from ()


@rule(
    "diagnosis-cut-short",
    Severity.INFO,
    reads=Reads.SYMPTOM,
    on=list(Kind),
    fix="Raise --budget, or check a part alone.",
)
def diagnosis_cut_short(case: Case) -> Iterator[Suspect]:
    """Not all that could be tried was.

    Experiments have a budget, which is counted in steps so that two checks agree. On a large stage, only so many
    bodies are watched.
    """
    yield from ()


def _bearing_on(case: Case) -> list[Subject]:
    """The prims whose values may matter, the nearest to the symptom first."""
    stage, mechanisms = case.run.stage, case.mechanisms
    prims = [*(axis.joint for axis in case.axes[:1]), *case.bodies]
    prims += (stage.prim(path) for mechanism in mechanisms for path in sorted(mechanism.paths))
    prims += (*case.colliders, *(stage.prim(path) for path in map(material_of, case.colliders) if path))
    children = (joint.joined_bodies[-1] for joint in case.mechanism.mounts if len(joint.joined_bodies) == 2)
    prims += (body for body in children if not body.is_dynamic)
    if case.kind is Kind.SLIP:
        prims += (collider for mechanism in mechanisms for body in mechanism.bodies for collider in body.colliders)
    prims += [stage.prim(case.run.scene)] if case.run.scene else []
    return [prim for prim in dict.fromkeys(prims) if prim.has_row and prim.usd]


def _settings(prim: Subject) -> Iterator[str]:
    for column, slot in prim.slots().items():
        name = short(column)
        is_gain = column.startswith("drive:") and name in ("stiffness", "damping")
        if ":" not in column or name in _NO_SETTINGS or is_gain or slot.inert or not prim.is_authored(column):
            continue
        if name == "gravityMagnitude" and prim.parsed(column) * prim.units.meters_per_unit < 2 * EARTH_GRAVITY:
            continue
        if prim.usd.GetAttribute(column) and not _is_same(prim.parsed(column), slot.column.default_at(prim.units)):
            yield column


def _is_same(value: Any, default: Any) -> bool:
    if isinstance(value, float) and isinstance(default, float):
        return math.isclose(value, default, rel_tol=1e-3) or min(value, default) > 1e15
    return bool(value == default)


def _weight(case: Case, prims: list[Subject], column: str) -> float:
    """More than a drive's gains where the run shows the value at work, since high gains would overcome it too."""
    name, value, axis = short(column), prims[0].number(column), case.axis
    if name in _OF_CONTACT and case.kind in (Kind.SINKING, Kind.FALL_THROUGH, Kind.HOVERING, Kind.OVERLAP):
        return 0.92
    if name in ("gravityMagnitude", "kinematicEnabled", "rigidBodyEnabled", "collisionEnabled"):
        return 0.89
    if name.endswith("PositionIterationCount") and value is not None and value < 8:
        return 0.75
    if name.startswith("break") or (name in _SWITCHES and case.kind is Kind.SUSPENDED):
        return 0.9
    if name in ("centerOfMass", "diagonalInertia"):
        return 0.45 if case.kind is Kind.TIPPING else 0.05
    if name == "sleepThreshold" and case.kind is Kind.FROZEN:
        return 0.95
    if name == "type":  # an acceleration drive, with gains that were meant for a force drive
        return 0.52
    if axis is None or value is None:
        return 0.4
    is_near = any(prim is axis.joint or prim in case.bodies for prim in prims)
    speed, effort = float(np.abs(axis.speeds).max()), min(float(np.abs(axis.asked[END]).mean()), axis.drive("maxForce"))
    if name in _OF_SPEED:
        return 0.95 if is_near and value < 3 * speed + 1e-3 else 0.1
    if name in _OF_FRICTION:
        return 0.95 if is_near and value > 0.3 * effort else 0.1
    if name in ("viscousFrictionCoefficient", "velocityDependentResistance"):
        return 0.95 if is_near and value * np.abs(axis.speeds[END]).mean() > 0.3 * effort else 0.1
    if name == "armature":
        return 0.95 if is_near and value > 0.8 * case.inertia(axis) and speed else 0.1
    if name in ("linearDamping", "angularDamping"):
        return 0.95 if is_near and value > 2 else 0.1
    if name == "sleepThreshold":
        return (
            0.95
            if not np.ptp(axis.positions[END])
            and value > 100 * prims[0].slots()[column].column.default_at(prims[0].units)
            else 0.1
        )
    return 0.3
