"""Contacts and filters that an experiment finds at fault."""

from collections.abc import Iterable, Iterator

import numpy as np
from pxr import UsdGeom

from ...analysis.contact_symptoms import is_drawn_near
from ...analysis.geometry import unit
from ...analysis.robot_model import Mechanism
from ...analysis.run import ContactHistory
from ...analysis.symptom import Kind
from ...contract.scene import simulated_scenes, step_rate
from ...lint.groups import FILTERED_GROUPS, groups_of, listed_groups
from ...lint.repairs import with_value
from ...lint.rule import Hit, Reads, rule
from ...lint.wording import listed
from ...model import names
from ...model.cells import Array
from ...model.finding import Severity
from ...model.paths import lineage
from ...model.repair import Opinion, Repair, Verb
from ...model.scenario import Change
from .case import Case, Suspect
from .colliders import should_touch
from .evidence import forces_of

_INVERTED = "physxScene:invertCollisionGroupFilter"
_MOST_PAIRS = 3  # that are tried one by one


@rule(
    "shapes-overlap",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.OVERLAP],
    fix="Move them apart, shrink a collider, or filter the pair with physics:filteredPairs.",
)
def shapes_overlap(case: Case) -> Iterator[Suspect]:
    """Two colliders start inside each other, and the solver throws them apart.

    Links that share a joint do not collide, but links that are two joints apart do. An overlap that changes no motion
    is only noted.
    """
    run, mechanism, symptom = case.run, case.mechanism, case.symptom
    alike = {other.key[1:] for other in (symptom, *case.others) if other.kind is Kind.OVERLAP}
    contacts = [contact for contact in run.contacts(mechanism.bodies) if contact[2:4] in alike]
    own = next(contact for contact in contacts if contact[2:4] == symptom.key[1:])
    other = run.model.mechanism_of.get(own.other)
    contacts = [
        own,
        *(contact for contact in contacts if contact is not own and run.model.mechanism_of.get(contact.other) is other),
    ]
    colliders = tuple(dict.fromkeys(contact.collider for contact in contacts))
    free = [side for side in (mechanism, other) if side and not side.mounts and other is not mechanism]
    if free:
        loose = min(free, key=lambda side: side.mass)
        depth = max(-float(contact.separations[0]) for contact in contacts)
        way = unit(own.forces[0]) * (1 if loose is mechanism else -1) if own.forces[0].any() else run.up
        where = "up" if way @ run.up > 0.9 else "apart"
        changes = [
            Change(f"it moved {case.length(by * depth)} {where}", _moved(case, loose, by * depth * way))
            for by in (1, 2, 5)
        ]
        prims = colliders if loose is mechanism else (own.other_collider, *colliders)
        yield Suspect(Hit("", "xformOp:translate", prims=prims, fix="Move it out of the overlap."), changes, hides=True)
    others = tuple(contact.other_collider for contact in contacts if other)
    message = "No joint between them turns their collision off." if other is mechanism else ""
    hit = Hit(message, names.FILTERED_PAIRS, prims=tuple(dict.fromkeys(colliders + others)))
    yield Suspect(hit, [_filtered(case, contacts)], hides=True)


@rule(
    "contact-in-the-way",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[
        Kind.OFF_TARGET,
        Kind.OFF_SPEED,
        Kind.WHEELSPIN,
        Kind.OFF_COURSE,
        Kind.SWING,
        Kind.JITTER,
        Kind.SLIP,
        Kind.MIMIC_ERROR,
    ],
    fix="Change the target or the layout, shrink the collider, or filter the pair with physics:filteredPairs.",
)
def contact_in_the_way(case: Case) -> Iterator[Suspect]:
    """A collider stops a joint or a wheeled robot.

    A collider is often larger than its visual. Fingers that close on each other are only noted, and a gripper that
    stalls on its part is not reported.
    """
    run, shares = case.run, {frozenset(pair): share for pair, share in forces_of(case).blocking.items()}
    carried, wheels = (
        {body.path for body in case.bodies},
        {body.path for signals in case.axes for body in signals.subtree},
    )
    for contact in case.contacts:
        is_own = contact.body in carried and contact.other not in carried
        is_dragged = (
            not case.mechanism.mounts and contact.body not in wheels and case.kind in (Kind.WHEELSPIN, Kind.OFF_SPEED)
        )
        if (case.kind in (Kind.SWING, Kind.JITTER) and is_own) or (
            is_dragged and contact.body in case.mechanism.body_at
        ):
            shares.setdefault(frozenset(contact[2:4]), 1.0)
    blocking = [
        contact for contact in case.contacts if frozenset(contact[2:4]) in shares and _does_not_yield(case, contact)
    ]
    for group in [[contact] for contact in blocking[:_MOST_PAIRS]] + ([blocking] if len(blocking) > 1 else []):
        first, shape = group[0], run.model.shape_at.get(group[0].other_collider)
        force = float(np.median(first.loads[first.during(case.window[0] - 1, case.window[1])]))
        is_hidden = bool(
            shape
            and not shape.is_drawn
            and not shape.body
            and not is_drawn_near(run, first.centres[-1], 0.02 * case.mechanism.size)
        )
        prims = tuple(dict.fromkeys(path for contact in group for path in (contact.other_collider, contact.collider)))
        message = f"{first.other_collider} blocks {first.collider}, with a force of {case.force(force)}."
        column = "physics:collisionEnabled" if is_hidden else names.FILTERED_PAIRS
        hit = Hit(message + " It is invisible." * is_hidden, column, prims=prims)
        share = min(1.0, sum(shares[frozenset(contact[2:4])] for contact in group))
        measured = {"contact_force": case.in_forces(force)}
        changes = [_filtered(case, group)]
        if is_hidden:  # or the next link would meet it
            changes.insert(
                0, Change("its collision disabled", with_value(case.prim(first.other_collider), column, False, "bool"))
            )
        yield Suspect(hit, changes, share=share, is_seen=is_hidden, hides=not is_hidden, measured=measured)


@rule(
    "contact-filtered",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.FALL_THROUGH, Kind.SLIP, Kind.PASS_THROUGH],
    fix="Let the two collide, in their groups' physics:filteredGroups or in physics:filteredPairs.",
)
def contact_filtered(case: Case) -> Iterator[Suspect]:
    """A filter lets a body fall through the ground, or a robot go through what it should touch.

    With physxScene:invertCollisionGroupFilter, as clones have it, groups collide only with those that they list. It is
    only noted where the body lands on something else.
    """
    stage, (colliders, others) = case.stage, should_touch(case)
    sides = [{path for collider in side for path in lineage(collider.path)} for side in (colliders, others)]
    for holder in map(stage.prim, sorted(sides[0] | sides[1])):
        opposite = sides[holder.path in sides[0]]
        if not opposite.isdisjoint(targets := holder.row.targets(names.FILTERED_PAIRS)):
            kept = [target for target in targets if target not in opposite]
            hit = Hit(
                "physics:filteredPairs filters their contact.",
                names.FILTERED_PAIRS,
                prims=(holder.path,),
                severity=Severity.INFO if case.lands_elsewhere else None,
            )
            yield Suspect(
                hit,
                [Change("the pair not filtered", with_value(holder, names.FILTERED_PAIRS, kept, "rel"))],
                is_seen=True,
            )
    own = sorted({group for collider in colliders for group in groups_of(collider)})
    if not (theirs := sorted({group for other in others for group in groups_of(other)})) or not own:
        return
    is_inverted = any(stage.prim(scene).parsed(_INVERTED) for scene in simulated_scenes(stage.rows)[:1])
    if listed_groups(stage, own[0]).isdisjoint(theirs) != is_inverted:
        return
    repair: Repair = ()
    for group, opposite_groups in (*((group, theirs) for group in own), *((group, own) for group in theirs)):
        now = stage.prim(group).row.targets(FILTERED_GROUPS)
        wanted = (
            [*now, *opposite_groups] if is_inverted else [target for target in now if target not in opposite_groups]
        )
        repair += with_value(stage.prim(group), FILTERED_GROUPS, list(dict.fromkeys(wanted)), "rel")
    why = "The scene inverts the filters, and neither lists the other" if is_inverted else "One group filters the other"
    message = f"It is in {listed(own)}, and the other is in {listed(theirs)}. {why}."
    hit = Hit(message, FILTERED_GROUPS, prims=(*own, *theirs), severity=Severity.INFO if case.lands_elsewhere else None)
    yield Suspect(hit, [Change("the two groups colliding", repair)], is_seen=True)


@rule(
    "too-fast-for-its-size",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.FALL_THROUGH],
    fix="Set physxRigidBody:enableSpeculativeCCD, thicken the obstacle, or raise physxScene:timeStepsPerSecond.",
)
def too_fast_for_its_size(case: Case) -> Iterator[Suspect]:
    """A body tunnels through a thin collider between two steps.

    Contacts are looked for only where a body is at each step, unless continuous collision detection is on.
    """
    stride, obstacle = case.symptom.values["speed"] * case.run.dt, case.run.model.shape_at[case.symptom.part]
    stride *= min(1, 1 / step_rate(case.stage.rows) / case.run.dt)
    own = min((shape.thickness for shape in case.mechanism.colliders), default=np.inf)
    thickness = own + (0 if obstacle.kind == "Plane" else obstacle.sides[0])
    if obstacle.is_solid and stride > thickness / 2:
        column, prims = "physxRigidBody:enableSpeculativeCCD", [case.prim(body.path) for body in case.bodies]
        repair = tuple(
            opinion for prim in prims for opinion in with_value(prim, column, True, "bool", "PhysxRigidBodyAPI")
        )
        message = (
            f"It moves {case.length(stride)} in a step there, and the two together are {case.length(thickness)} thick."
        )
        hit = Hit(message, column, prims=tuple(prim.path for prim in prims))
        measured = {"stride": case.in_lengths(stride), "thickness": case.in_lengths(thickness)}
        yield Suspect(
            hit, [Change("enableSpeculativeCCD on", repair)], share=min(1, stride / thickness), measured=measured
        )


def _does_not_yield(case: Case, contact: ContactHistory) -> bool:
    """Whether the other body is an obstacle, unlike a loose part that is pushed or held."""
    own, other = (case.run.model.mechanism_of.get(path) for path in contact[:2])
    is_grip = case.grasp and case.grasp.part in contact[:2] and case.grasp.robot in (own, other)
    return not is_grip and (
        not other
        or other is own
        or bool(other.mounts and own and own is not other and (own.joints or own is not case.mechanism))
    )


def _filtered(case: Case, contacts: Iterable[ContactHistory]) -> Change:
    stage, others = case.stage, dict[str, list[str]]()
    for contact in contacts:
        known = others.setdefault(contact.body, list(stage.prim(contact.body).row.targets(names.FILTERED_PAIRS)))
        known += [] if contact.other in known else [contact.other]
    api = "PhysicsFilteredPairsAPI"
    repairs = (
        with_value(stage.prim(body), names.FILTERED_PAIRS, targets, "rel", api) for body, targets in others.items()
    )
    return Change("that contact filtered out", tuple(opinion for repair in repairs for opinion in repair))


def _moved(case: Case, mechanism: Mechanism, offset: Array) -> Repair:
    """A repair that translates the mechanism, by a new first xformOp on each of its top-level bodies."""
    paths, op = {body.path for body in mechanism.bodies}, "xformOp:translate:clear"
    repair: list[Opinion] = []
    for body in (case.prim(body.path) for body in mechanism.bodies):
        xformable = UsdGeom.Xformable(body.usd)
        order, stands_alone = list(xformable.GetXformOpOrderAttr().Get() or ()), xformable.GetResetXformStack()
        if stands_alone or paths.isdisjoint(above.path for above in body.ancestors()):
            parent = (
                np.eye(4) if stands_alone else np.array(xformable.ComputeParentToWorldTransform(body.stage.time_code))
            )
            order.insert(int(stands_alone), op)
            repair += with_value(
                body, op, (offset / body.units.meters_per_unit @ np.linalg.inv(parent[:3, :3])).tolist(), "double3"
            )
            repair.append(Opinion(body.path, Verb.SET, "xformOpOrder", tuple(order), "token[]"))
    return tuple(repair)
