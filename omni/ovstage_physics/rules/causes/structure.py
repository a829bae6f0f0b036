"""Mounts, loops, masses and gravity that an experiment finds at fault."""

from collections.abc import Iterator

import numpy as np

from ...analysis.case import Case, Change, Suspect
from ...analysis.joint_symptoms import wheels_of
from ...analysis.symptom import Kind
from ...lint.repairs import blocked, editable, with_value
from ...lint.rule import Hit, Reads, rule
from ...lint.wording import number, quantity, value_of
from ...mechanics import fixtures
from ...mechanics.mechanism import mass_of
from ...model import names
from ...model.finding import Severity
from ...model.paths import ROOT
from ...model.readback import BuiltKind
from ...model.repair import Opinion, Repair, Verb

_HIGH_RATIO = 30
_MOST_LOOPS = 4  # that are tried one by one


@rule(
    "base-not-fixed",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.TIPPING],
    fix="Add a fixed joint from the world to the base, or make the base heavier or wider.",
)
def base_not_fixed(case: Case) -> Iterator[Suspect]:
    """An arm stands loose on its base, and falls over.

    An importer's option to fix the base was left off, or the joint was lost.
    """
    base, contacts = case.mechanism.base, case.run.outer_pressings(case.mechanism)
    if case.mechanism.joints and {one.body for one in contacts if one.samples[0] <= 6} == {base.path}:
        repair = editable(base, *fixtures.mount(case.run.stage, base.path, f"{base.path}/OvstagePhysicsMount"))
        hit = Hit("No joint ties its base to the world, and its weight falls outside it.", prims=(base.path,))
        yield Suspect(hit, [Change("the base fixed", repair)], weight=0.7)


@rule(
    "base-fixed",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.WHEELSPIN, Kind.OFF_SPEED],
    fix="Remove the joint. An importer adds it when its option to fix the base is on.",
)
def base_fixed(case: Case) -> Iterator[Suspect]:
    """A wheeled robot is fixed to the world.

    Its wheels spin or jam against the ground.
    """
    mounts = [joint for joint in case.mechanism.mounts if joint.type_name == "PhysicsFixedJoint"]
    if mounts and case.axes[0] in wheels_of(case.run, case.mechanism):
        repair = tuple(opinion for joint in mounts for opinion in editable(joint, Opinion(joint.path, Verb.DEACTIVATE)))
        if any(names.ARTICULATION_ROOT in joint.schemas for joint in mounts):
            repair += (Opinion(case.mechanism.base.path, Verb.APPLY, names.ARTICULATION_ROOT),)
        hit = Hit(
            f"This joint fixes {case.mechanism.base.path} to the world.", prims=tuple(joint.path for joint in mounts)
        )
        yield Suspect(hit, [Change("the joint removed", repair)], weight=0.95)


@rule(
    "joints-fight",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.FLING, Kind.BLOW_UP, Kind.STRETCH, Kind.OFF_TARGET, Kind.OFF_SPEED, Kind.JITTER],
    fix="Remove the joint, or give it the axis and the frames that the rest of the loop allows.",
)
def joints_fight(case: Case) -> Iterator[Suspect]:
    """A joint that closes a loop allows no motion that the others do.

    It is often a leftover, or a second joint to the world. A linkage that holds a drive back is meant to, so a hinge
    that only does that is noted.
    """
    loops = [joint for joint in case.mechanism.loop_joints if joint.is_built_as(BuiltKind.JOINT)]
    for group in [[joint] for joint in loops[:_MOST_LOOPS]] + ([loops] if len(loops) > 1 else []):
        is_linkage = case.axis is not None and all(joint.type_name != "PhysicsFixedJoint" for joint in group)
        repair = tuple(
            opinion for joint in group for opinion in with_value(joint, "physics:jointEnabled", False, "bool")
        )
        message = f"{group[0].path} closes a loop, and works against the other joints."
        hit = Hit(message, prims=tuple(joint.path for joint in group), severity=Severity.INFO if is_linkage else None)
        yield Suspect(hit, [Change("it switched off", repair)], weight=0.28 if is_linkage else 0.6)


@rule(
    "mass-ratio-too-high",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.STRETCH, Kind.SINKING, Kind.JITTER, Kind.FLING, Kind.BLOW_UP, Kind.FALL_THROUGH, Kind.SWING],
    fix="Make the light bodies heavier, or join them in an articulation, which carries any ratio.",
)
def mass_ratio_too_high(case: Case) -> Iterator[Suspect]:
    """Light bodies carry one that is far heavier, which the solver cannot follow.

    Each iteration passes a load on only in proportion to the masses, so joints stretch and stacks sink.
    """
    bodies = [body for mechanism in case.mechanisms for body in mechanism.bodies]
    heaviest = max(bodies, key=mass_of)
    light = sorted((body for body in bodies if 0 < mass_of(body) * _HIGH_RATIO < mass_of(heaviest)), key=mass_of)
    if not light:
        return
    ratio, units = mass_of(heaviest) / mass_of(light[0]), case.run.stage.units
    changes = []
    for wanted in (wanted for wanted in (100, 20, 5) if 3 * wanted < ratio):
        mass = float(number(mass_of(heaviest) / wanted))
        repair: Repair = ()
        for body in (body for body in light if mass_of(body) < mass):
            repair += (
                *with_value(body, "physics:mass", mass, api=names.MASS),
                *blocked(body, "physics:diagonalInertia"),
            )
        changes.append(Change(f"the light ones at {quantity(mass, 'mass', units)}", repair))
    masses = (quantity(mass_of(body), "mass", units) for body in (light[0], heaviest))
    message = f"A body of {next(masses)} bears on {heaviest.path}, of {next(masses)}: a ratio of {number(ratio)} to 1."
    if changes:
        hit = Hit(message, "physics:mass", prims=(*(body.path for body in light), heaviest.path))
        yield Suspect(hit, changes, weight=0.65 if ratio > 300 else 0.3, measured={"mass_ratio": ratio})


@rule(
    "articulation-missing",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.STRETCH, Kind.OFF_TARGET, Kind.JITTER, Kind.SWING, Kind.FLING],
    fix=f"Apply {names.ARTICULATION_ROOT} to the joint that holds its base, or to the base if that is free.",
)
def articulation_missing(case: Case) -> Iterator[Suspect]:
    """A robot is made of plain joints, which give under load.

    The solver only approaches what a plain joint and its drive ask for. An articulation's joints cannot come apart.
    """
    mechanism, axis = case.mechanism, case.axis
    if len(mechanism.bodies) < 2 or any(body.is_built_as(BuiltKind.LINK) for body in mechanism.bodies):
        return
    root = mechanism.mounts[0] if mechanism.mounts else mechanism.base
    repair = editable(root, Opinion(root.path, Verb.APPLY, names.ARTICULATION_ROOT))
    for joint in mechanism.loop_joints:
        repair += with_value(joint, names.EXCLUDED_FROM_ARTICULATION, True, "bool")
    is_the_drives_doing = (
        axis and axis.is_servo and abs(case.gravity_load(axis) or 0) > axis.drive("stiffness") * axis.tolerance
    )
    hit = Hit(
        "Its joints are in no articulation.",
        prims=(root.path, *(joint.path for joint in mechanism.joints if joint is not root)),
    )
    yield Suspect(hit, [Change("an articulation", repair)], weight=0.1 if is_the_drives_doing else 0.58)


@rule(
    "velocity-left-over",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.LAUNCH],
    fix="Clear physics:velocity and physics:angularVelocity.",
)
def velocity_left_over(case: Case) -> Iterator[Suspect]:
    """A body that stands on something has an authored velocity.

    A stage that is saved during Play keeps the velocities of that moment. Round numbers were typed, and are only noted.
    """
    repair: Repair = ()
    for body in case.bodies:
        for column in ("physics:velocity", "physics:angularVelocity"):
            repair += with_value(body, column, [0.0, 0.0, 0.0], "vector3f")
    base = case.mechanism.base
    message = f"It has an authored velocity of {value_of(base, '', base.parsed('physics:velocity'))}."
    yield Suspect(Hit(message, "physics:velocity", prims=(base.path,)), [Change("no velocity", repair)], weight=0.9)


@rule(
    "gravity-misses-floor",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.ADRIFT],
    fix="Set the stage's upAxis to match its content, or correct physics:gravityDirection.",
)
def gravity_misses_floor(case: Case) -> Iterator[Suspect]:
    """Gravity does not point at the floor.

    A stage that authors no upAxis has Y up, and gravity follows that unless the scene gives a direction.
    """
    run, stage = case.run, case.run.stage
    floor = next(one for one in run.obstacles if one.collider.path == case.symptom.part)
    down = (
        np.round(floor.normal * np.sign((floor.frame[3, :3] - run.middle(case.mechanism)[0]) @ floor.normal), 6) + 0.0
    )
    scene = stage.prim(run.scene or "/OvstagePhysicsScene")
    repair: Repair = () if run.scene else (Opinion(scene.path, Verb.DEFINE, names.SCENE),)
    repair += (Opinion(scene.path, Verb.SET, names.GRAVITY_DIRECTION, tuple(down.tolist()), "vector3f"),)
    message = f"Gravity points along {value_of(scene, '', (0.0 - run.up).tolist())}"
    if run.scene and scene.is_authored(names.GRAVITY_DIRECTION):
        hit = Hit(f"{message}, as the scene says.", names.GRAVITY_DIRECTION, prims=(scene.path,))
    else:
        source = "is" if stage.usd.HasAuthoredMetadata("upAxis") else "is not authored, and so is"
        hit = Hit(f"{message}, because upAxis {source} {stage.units.up_axis}.", names.UP_AXIS, prims=(ROOT,))
    yield Suspect(hit, [Change(f"gravity along {value_of(scene, '', down.tolist())}", repair)], weight=0.9)
