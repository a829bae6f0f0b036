"""Mounts, loops, masses and gravity that an experiment finds at fault."""

import math
from collections.abc import Iterator

import numpy as np

from ...analysis.robot_model import WELD
from ...analysis.symptom import Kind
from ...analysis.wheels import wheels_of
from ...contract.scene import simulated_scenes
from ...lint.repairs import blocked, editable, with_value
from ...lint.rule import Hit, Reads, rule
from ...lint.wording import number, quantity, value_of, with_unit
from ...mechanics import fixtures
from ...model import names
from ...model.finding import Severity
from ...model.paths import ROOT
from ...model.repair import Opinion, Repair, Verb
from ...model.scenario import Change
from .case import Case, Suspect
from .evidence import SOLVER_SYMPTOMS, Effect, Site, forces_of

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
    """An arm falls over, because its base is not fixed.

    An importer's option to fix the base was left off, or the joint was lost.
    """
    base, contacts = case.prim(case.mechanism.base.path), case.run.outer_contacts(case.mechanism)
    stands_on = {
        contact.body for contact in contacts if contact.samples[0] <= min(case.run.samples(0.1), case.window[0])
    }
    if case.mechanism.joints and stands_on == {base.path}:
        repair = editable(base, *fixtures.mount(case.stage, base.path, f"{base.path}/OvstagePhysicsMount"))
        hit = Hit("No joint fixes its base to the world.", WELD, prims=(base.path,))
        yield Suspect(hit, [Change("the base fixed", repair)], is_seen=True)


@rule(
    "base-fixed",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.WHEELSPIN, Kind.OFF_COURSE, Kind.OFF_SPEED, Kind.SLIP, Kind.OFF_TARGET],
    fix="Remove the joint. An importer adds it when its option to fix the base is on.",
)
def base_fixed(case: Case) -> Iterator[Suspect]:
    """A wheeled robot, or a part that a robot is to move, is fixed to the world.

    The wheels spin or jam against the ground, or the part stays behind.
    """
    shares = forces_of(case).shares
    has_wheels = any(wheel.signals in case.axes[:1] or not case.axis for wheel in wheels_of(case.run, case.mechanism))
    welded = (mechanism for mechanism in case.mechanisms if not any(joint.axes for joint in mechanism.joints))
    pulled = [
        mechanism for mechanism in welded if any(Site(Effect.ANCHOR, body.path) in shares for body in mechanism.bodies)
    ]
    for mechanism in [case.mechanism] if has_wheels else pulled:
        if not (mounts := [case.prim(joint.path) for joint in mechanism.mounts if joint.kind == WELD]):
            continue
        repair = tuple(opinion for joint in mounts for opinion in editable(joint, Opinion(joint.path, Verb.DEACTIVATE)))
        if any(names.ARTICULATION_ROOT in joint.schemas for joint in mounts):
            repair += (Opinion(mechanism.base.path, Verb.APPLY, names.ARTICULATION_ROOT),)
        message = f"This joint fixes {mechanism.base.path} to the world."
        hit = Hit(message, "physics:jointEnabled", prims=tuple(joint.path for joint in mounts))
        is_seen = has_wheels or bool(case.grasp)  # what is merely bumped into may well be a fixture
        yield Suspect(hit, [Change("the joint removed", repair)], is_seen=is_seen, hides=not is_seen)


@rule(
    "joints-fight",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.FLING, Kind.BLOW_UP, Kind.STRETCH, Kind.OFF_TARGET, Kind.OFF_SPEED, Kind.JITTER, Kind.SLIP, Kind.RESISTED],
    fix="Remove the joint, or give it the axis and the frames that the rest of the loop allows.",
)
def joints_fight(case: Case) -> Iterator[Suspect]:
    """A joint that closes a loop allows no motion that the others do.

    It is often a leftover, or a second joint to the world. A linkage that holds a drive back is meant to, so a hinge
    that only does that is noted.
    """
    loops = [
        joint
        for mechanism in case.mechanisms
        for joint in mechanism.loop_joints
        if joint.is_built and not joint.is_articulated
    ]
    for group in [[joint] for joint in loops[:_MOST_LOOPS]] + ([loops] if len(loops) > 1 else []):
        has_weld = any(joint.kind == WELD for joint in group)
        is_linkage = not has_weld and case.kind not in SOLVER_SYMPTOMS
        prims = [case.prim(joint.path) for joint in group]
        repair = tuple(opinion for prim in prims for opinion in with_value(prim, "physics:jointEnabled", False, "bool"))
        message = f"{group[0].path} closes a loop, and works against the other joints."
        severity = Severity.INFO if is_linkage and not case.log else None
        hit = Hit(message, "physics:jointEnabled", prims=tuple(joint.path for joint in group), severity=severity)
        yield Suspect(hit, [Change("it disabled", repair)], is_seen=has_weld, hides=not has_weld)


@rule(
    "mass-ratio-too-high",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=SOLVER_SYMPTOMS,
    fix="Make the light bodies heavier, or join them in an articulation, which carries any ratio.",
)
def mass_ratio_too_high(case: Case) -> Iterator[Suspect]:
    """Light bodies carry one that is far heavier, which the solver cannot follow.

    Each iteration passes a load on only in proportion to the masses, so joints stretch and stacks sink.
    """
    bodies = [body for mechanism in case.mechanisms for body in mechanism.bodies]
    heaviest, units = max(bodies, key=lambda body: body.mass), case.stage.units
    light = sorted((body for body in bodies if 0 < body.mass * _HIGH_RATIO < heaviest.mass), key=lambda body: body.mass)
    if not light:
        return
    ratio, changes = heaviest.mass / light[0].mass, []
    for wanted in (wanted for wanted in (100, 20, 5) if 3 * wanted < ratio):
        mass = float(number(heaviest.mass / wanted / units.kilograms_per_unit))
        repair: Repair = ()
        for prim in (case.prim(body.path) for body in light if body.mass < heaviest.mass / wanted):
            repair += (
                *with_value(prim, "physics:mass", mass, api=names.MASS),
                *blocked(prim, "physics:diagonalInertia"),
            )
        changes.append(Change(f"the light ones at {quantity(mass, 'mass', units)}", repair))
    masses = (quantity(body.mass / units.kilograms_per_unit, "mass", units) for body in (light[0], heaviest))
    message = f"A body of {next(masses)} carries {heaviest.path}, of {next(masses)}: a ratio of {number(ratio)} to 1."
    hit = Hit(message, "physics:mass", prims=(*(body.path for body in light), heaviest.path))
    # An articulation carries any ratio between its links, and most real robots have some that weigh next to nothing.
    is_carried = len(case.mechanisms) == 1 and all(joint.is_articulated for joint in case.mechanism.joints)
    oddness = min(math.log10(ratio / 100), 2)
    yield Suspect(hit, changes, oddness=oddness, hides=is_carried or oddness < 0.5, measured={"mass_ratio": ratio})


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
    mechanism = case.mechanism
    if len(mechanism.bodies) < 2 or any(joint.is_articulated for joint in mechanism.joints):
        return
    root = case.prim((mechanism.mounts[0] if mechanism.mounts else mechanism.base).path)
    repair = editable(root, Opinion(root.path, Verb.APPLY, names.ARTICULATION_ROOT))
    for joint in mechanism.loop_joints:
        repair += with_value(case.prim(joint.path), names.EXCLUDED_FROM_ARTICULATION, True, "bool")
    prims = (root.path, *(joint.path for joint in mechanism.joints if joint.path != root.path))
    hit = Hit("Its joints are in no articulation.", names.ARTICULATION_ROOT, prims=prims)
    share = forces_of(case).shares.get(Site(Effect.SOLVER, mechanism.name), 0.0)
    is_robot = any(signals.is_driven for signals in case.run.axes(mechanism))
    yield Suspect(hit, [Change("an articulation", repair)], share=share, hides=not is_robot)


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
            repair += with_value(case.prim(body.path), column, [0.0, 0.0, 0.0], "vector3f")
    base = case.prim(case.mechanism.base.path)
    message = f"It has an authored velocity of {with_unit(base, 'physics:velocity', base.parsed('physics:velocity'))}."
    yield Suspect(Hit(message, "physics:velocity", prims=(base.path,)), [Change("no velocity", repair)], is_seen=True)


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
    run, stage = case.run, case.stage
    floor, path = run.model.shape_at[case.symptom.part], next(iter(simulated_scenes(stage.rows)), None)
    down = (
        np.round(floor.normal * np.sign((floor.frame[3, :3] - run.middle(case.mechanism)[0]) @ floor.normal), 6) + 0.0
    )
    scene = stage.prim(path or "/OvstagePhysicsScene")
    repair: Repair = () if path else (Opinion(scene.path, Verb.DEFINE, names.SCENE),)
    repair += (Opinion(scene.path, Verb.SET, names.GRAVITY_DIRECTION, tuple(down.tolist()), "vector3f"),)
    message = f"Gravity points along {value_of(scene, '', (0.0 - run.up).tolist())}"
    if path and scene.is_authored(names.GRAVITY_DIRECTION):
        hit = Hit(f"{message}, as the scene says.", names.GRAVITY_DIRECTION, prims=(scene.path,))
    else:
        source = "is" if stage.usd.HasAuthoredMetadata("upAxis") else "is not authored, and so is"
        hit = Hit(f"{message}, because upAxis {source} {stage.units.up_axis}.", names.UP_AXIS, prims=(ROOT,))
    yield Suspect(hit, [Change(f"gravity along {value_of(scene, '', down.tolist())}", repair)], is_seen=True)
