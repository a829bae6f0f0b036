"""Contacts and filters that an experiment finds at fault."""

from collections.abc import Iterable, Iterator

import numpy as np
from pxr import UsdGeom

from ...analysis.body_symptoms import thickness_of
from ...analysis.case import Case, Change, Suspect
from ...analysis.grips import fingers_of
from ...analysis.joint_symptoms import radius_of
from ...analysis.observation import Pressing
from ...analysis.symptom import Kind
from ...contract.derived import material_of
from ...lint.bounds import bounds_in, is_drawn, solid_parts
from ...lint.groups import FILTERED_GROUPS, groups_of, listed_groups
from ...lint.repairs import assigned, editable, with_value
from ...lint.rule import Hit, Reads, rule
from ...lint.subject import Subject
from ...lint.wording import effort, listed
from ...mechanics import fixtures
from ...mechanics.mechanism import Mechanism
from ...model import names
from ...model.cells import Array
from ...model.finding import AtFault, Severity
from ...model.paths import lineage
from ...model.repair import Opinion, Repair, Verb
from ...model.transforms import rigid

_INVERTED = "physxScene:invertCollisionGroupFilter"
_TRIGGER = "PhysxTriggerAPI"
_PLANE = "/OvstagePhysicsGround"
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
    contacts = [one for one in run.pressings(mechanism.bodies) if one[2:4] in alike]
    own = next(one for one in contacts if one[2:4] == symptom.key[1:])
    other = run.mechanism_of.get(own.other)
    contacts = [own, *(one for one in contacts if one is not own and run.mechanism_of.get(one.other) is other)]
    colliders = tuple(dict.fromkeys(one.collider for one in contacts))
    free = [one for one in (mechanism, other) if one and not one.mounts and other is not mechanism]
    if free:
        loose = min(free, key=lambda one: one.mass)
        depth = max(-float(one.separations[0]) for one in contacts)
        push = own.forces[0] * (1 if loose is mechanism else -1)
        way = push / length if (length := np.linalg.norm(push)) else run.up
        where = "up" if way @ run.up > 0.9 else "apart"
        changes = [
            Change(f"it moved {run.length(by * depth)} {where}", _moved(loose, by * depth * way)) for by in (1, 2, 5)
        ]
        prims = colliders if loose is mechanism else (own.other_collider, *colliders)
        yield Suspect(Hit("", prims=prims, fix="Move it clear."), changes, weight=0.9)
    others = tuple(one.other_collider for one in contacts if other)
    hit = Hit(
        "No joint between them turns their collision off." if other is mechanism else "",
        prims=tuple(dict.fromkeys(colliders + others)),
    )
    yield Suspect(hit, [_filtered(case, contacts)], weight=0.8)


@rule(
    "contact-in-the-way",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.OFF_TARGET, Kind.OFF_SPEED, Kind.WHEELSPIN, Kind.SWING, Kind.JITTER],
    fix="Change the target or the layout, shrink the collider, or filter the pair with physics:filteredPairs.",
)
def contact_in_the_way(case: Case) -> Iterator[Suspect]:
    """A collider stops a joint or a wheeled robot.

    A collider is often larger than what is drawn, above all the hull of a concave mesh. Fingers that close on each
    other are only noted, and a gripper that stalls on its part is not reported.
    """
    run, own = case.run, {body.path for body in case.bodies}
    wheels = {body.path for axis in case.axes for body in case.mechanism.beyond(axis.joint)}
    is_wheeled = case.kind in (Kind.WHEELSPIN, Kind.OFF_SPEED) and not case.mechanism.mounts
    contacts = run.pressings(case.mechanism.bodies if is_wheeled else case.bodies)
    contacts = [one for one in contacts if one.peak and one.samples[-1] > len(run.trace.times) / 2]
    contacts = [one for one in contacts if one.other not in own or is_wheeled]
    # What a free robot stands on is not in its way, unless its body drags there.
    blocking = [
        one
        for one in contacts
        if case.mechanism.mounts or not _carries(case, one) or (is_wheeled and one.body not in wheels)
    ]
    blocking = [
        one
        for one in blocking
        if one.other in case.mechanism.paths or run.is_static(one.other) or run.mechanism_of[one.other].mounts
    ]
    groups = [[one] for one in blocking[:_MOST_PAIRS]] + ([blocking] if len(blocking) > 1 else [])
    stalled = {body.path for axis in case.axes[1:] for body in case.mechanism.beyond(axis.joint)} - own
    for group in groups:
        first, force = group[0], float(np.linalg.norm(group[0].forces[-1]))
        shown = effort(force, run.stage.units, is_torque=False)
        hidden = (
            " It cannot be seen."
            if run.is_static(first.other) and not is_drawn(run.stage.prim(first.other_collider))
            else ""
        )
        is_clasp = case.kind is Kind.OFF_TARGET and (first.other in stalled or _is_follower(case, first.other))
        prims = tuple(dict.fromkeys(path for one in group for path in (one.other_collider, one.collider)))
        message = f"{first.other_collider} is in the way of {first.collider}, with a force of {shown}.{hidden}"
        hit = Hit(message, prims=prims, severity=Severity.INFO if is_clasp else None)
        yield Suspect(hit, [_filtered(case, group)], weight=0.9, measured={"contact_force": force})


@rule(
    "ground-without-collider",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.FALL_THROUGH],
    fix=f"Apply {names.COLLIDER} to it, and leave physics:collisionEnabled on.",
)
def ground_without_collider(case: Case) -> Iterator[Suspect]:
    """A body falls through a floor or a table that is only drawn.

    Geometry is solid only where it has a collider. It is only noted where the collision was switched off, and the body
    lands on something else.
    """
    if any(one.collider.path == case.symptom.part for one in case.run.phantoms):
        ground = case.run.stage.prim(case.symptom.part)
        is_off, is_trigger = names.COLLIDER in ground.schemas, _TRIGGER in ground.schemas
        is_meant = is_off and not is_trigger and any(map(case.run.lasts, case.run.outer_pressings(case.mechanism)))
        message = "Its collision is switched off." if is_off else "That is drawn, and has no collider."
        message = f"{_TRIGGER} makes it a trigger, which stops nothing." if is_trigger else message
        hit = Hit(
            message, "physics:collisionEnabled", prims=(ground.path,), severity=Severity.INFO if is_meant else None
        )
        repair = with_value(ground, "physics:collisionEnabled", True, "bool", names.COLLIDER)
        repair += (Opinion(ground.path, Verb.REMOVE, _TRIGGER),) if is_trigger else ()
        yield Suspect(hit, [Change("a collider on it", repair)], weight=0.97)


@rule(
    "contact-filtered",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.FALL_THROUGH, Kind.SLIP],
    fix="Let the two collide, in their groups' physics:filteredGroups or in physics:filteredPairs.",
)
def contact_filtered(case: Case) -> Iterator[Suspect]:
    """A filter lets a body fall through the ground, or through the fingers that should hold it.

    With physxScene:invertCollisionGroupFilter, as clones have it, groups collide only with those that they list. It is
    only noted where the body lands on something else.
    """
    run, stage = case.run, case.run.stage
    colliders, others = case.mechanism.colliders, [stage.prim(case.symptom.part)]
    is_caught = any(map(run.lasts, run.outer_pressings(case.mechanism)))
    if case.kind is Kind.SLIP:
        others, is_caught = [part for finger in fingers_of(run, case.mechanism) for part in finger.colliders], False
    sides = [{path for collider in side for path in lineage(collider.path)} for side in (colliders, others)]
    for holder in map(stage.prim, sorted(sides[0] | sides[1])):
        opposite = sides[holder.path in sides[0]]
        if not opposite.isdisjoint(targets := holder.row.targets(names.FILTERED_PAIRS)):
            kept = [target for target in targets if target not in opposite]
            hit = Hit(
                "physics:filteredPairs keeps the two apart.",
                names.FILTERED_PAIRS,
                prims=(holder.path,),
                severity=Severity.INFO if is_caught else None,
            )
            yield Suspect(
                hit,
                [Change("the pair not filtered", with_value(holder, names.FILTERED_PAIRS, kept, "rel"))],
                weight=0.95,
            )
    own = sorted({group for collider in colliders for group in groups_of(collider)})
    if not (theirs := sorted({group for other in others for group in groups_of(other)})) or not own:
        return
    is_inverted = bool(run.scene and stage.prim(run.scene).parsed(_INVERTED))
    if listed_groups(stage, own[0]).isdisjoint(theirs) != is_inverted:
        return
    repair: Repair = ()
    for group, opposite_groups in (*((group, theirs) for group in own), *((group, own) for group in theirs)):
        now = stage.prim(group).row.targets(FILTERED_GROUPS)
        wanted = [*now, *opposite_groups] if is_inverted else [one for one in now if one not in opposite_groups]
        repair += with_value(stage.prim(group), FILTERED_GROUPS, list(dict.fromkeys(wanted)), "rel")
    why = "The scene inverts the filters, and neither lists the other" if is_inverted else "One lists the other"
    message = f"It is in {listed(own)}, and that is in {listed(theirs)}. {why}."
    hit = Hit(message, FILTERED_GROUPS, prims=(*own, *theirs), severity=Severity.INFO if is_caught else None)
    yield Suspect(hit, [Change("the two groups colliding", repair)], weight=0.95)


@rule(
    "too-fast-for-its-size",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.FALL_THROUGH],
    fix="Set physxRigidBody:enableSpeculativeCCD, thicken the obstacle, or raise physxScene:timeStepsPerSecond.",
)
def too_fast_for_its_size(case: Case) -> Iterator[Suspect]:
    """A body jumps over a thin collider between two steps.

    Contacts are looked for only where a body is at each step, unless continuous collision detection is on.
    """
    run = case.run
    stride = case.symptom.measured["speed"] * run.dt
    if not (obstacle := next((one for one in run.obstacles if one.collider.path == case.symptom.part), None)):
        return
    thickness = min(map(thickness_of, case.mechanism.colliders)) + obstacle.thickness
    if stride > thickness / 2:
        column = "physxRigidBody:enableSpeculativeCCD"
        repair = tuple(
            opinion for body in case.bodies for opinion in with_value(body, column, True, "bool", "PhysxRigidBodyAPI")
        )
        message = (
            f"It moves {run.length(stride)} in a step there, and the two together are {run.length(thickness)} thick."
        )
        hit = Hit(message, column, prims=tuple(body.path for body in case.bodies))
        yield Suspect(
            hit,
            [Change("enableSpeculativeCCD on", repair)],
            weight=0.6,
            measured={"stride": stride, "thickness": thickness},
        )


@rule(
    "collider-unseen",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.HOVERING],
    fix="Deactivate the collider, or set physics:collisionEnabled to false. Hiding it is not enough.",
)
def collider_unseen(case: Case) -> Iterator[Suspect]:
    """A body rests on a collider that cannot be seen.

    Visibility means nothing to physics. A hidden default ground plane is the usual one.
    """
    support = case.run.stage.prim(case.symptom.part)
    if not is_drawn(support):
        hit = Hit(
            f"It rests on {support.path}, which is hidden and still collides.",
            "physics:collisionEnabled",
            prims=(support.path,),
        )
        yield Suspect(hit, [Change("its collision off", _switched_off(support))], weight=0.9)


@rule(
    "wheel-not-round",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.BUMPING, Kind.WHEELSPIN, Kind.OFF_SPEED],
    fix="Give the wheel a Cylinder or a Sphere as its collider, centred on the axle and along it.",
)
def wheel_not_round(case: Case) -> Iterator[Suspect]:
    """A wheel's collider is not round about its axle.

    A convex hull has 64 vertices at most, so a wheel made from a mesh rolls on flats.
    """
    repair: Repair = ()
    colliders: list[Subject] = []
    for wheel in (axis for axis in case.axes if axis.instance == "angular" and not case.mechanism.mounts):
        body, (point, direction) = case.mechanism.beyond(wheel.joint)[0], wheel.line
        parts = solid_parts(body)
        if not parts or all(_is_round_about(part, point, direction) for part in parts):
            continue
        box, frame = bounds_in(body, parts), rigid(body.world)
        if box is None:
            continue
        centre = box.mean(axis=0) @ frame[:3, :3] + frame[3, :3]
        tyre, on_axle = f"{body.path}/OvstagePhysicsTyre", point + (centre - point) @ direction * direction
        repair += editable(
            body,
            *fixtures.collider(tyre, "Cylinder", fixtures.frame_about(direction, on_axle) @ np.linalg.inv(body.world)),
        )
        repair += (
            assigned(tyre, "radius", radius_of(wheel), "double"),
            assigned(tyre, "height", float((box[1] - box[0]).min()), "double"),
        )
        repair += (
            assigned(tyre, "purpose", "guide", "token"),
            *(opinion for part in parts for opinion in _switched_off(part)),
        )
        colliders += parts
    if colliders:
        shape = (
            "the hull of a mesh"
            if colliders[0].type_name == "Mesh"
            else f"a {colliders[0].type_name} that is not round about the axle"
        )
        hit = Hit(f"The wheel's collider is {shape}.", prims=tuple(collider.path for collider in colliders))
        yield Suspect(
            hit, [Change("cylinders in their place", repair)], weight=0.7 if case.kind is Kind.BUMPING else 0.1
        )


@rule(
    "ground-loses-contact",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.SINKING, Kind.BUMPING, Kind.WHEELSPIN, Kind.JITTER, Kind.TIPPING, Kind.FALL_THROUGH],
    at_fault=AtFault.ENGINE,
    fix="Use a Plane for the ground, or make it smaller and thicker.",
)
def ground_loses_contact(case: Case) -> Iterator[Suspect]:
    """Contacts are lost on a ground that is a very wide, thin box or mesh.

    A cylinder of 20 cm sinks into a box of 30 m by 20 cm, and rolls well on a plane in the same place.
    """
    run, touched = case.run, {one.other_collider for one in case.run.outer_pressings(case.mechanism)}
    for ground in (one for one in run.obstacles if one.collider.path in touched and one.collider.type_name != "Plane"):
        sides, is_level = ground.high - ground.low, abs(ground.normal @ run.up) > 0.999
        if (
            ground.fills_its_box
            and is_level
            and sides.max() > 30 * max(sides.min(), min(map(thickness_of, case.mechanism.colliders)))
        ):
            plane = fixtures.collider(
                _PLANE,
                "Plane",
                fixtures.frame_about(run.up, (ground.collider.corners @ run.up).max() * run.up),
            )
            message = f"{ground.collider.path} is {run.length(sides.max())} wide and {run.length(sides.min())} thick."
            if material := material_of(ground.collider):
                plane += (
                    Opinion(_PLANE, Verb.APPLY, "MaterialBindingAPI"),
                    assigned(_PLANE, names.PHYSICS_BINDING, [material], "rel"),
                )
            has_cylinders = any(collider.type_name in ("Cylinder", "Cone") for collider in case.mechanism.colliders)
            change = Change("a plane in its place", (*plane, *_switched_off(ground.collider)))
            yield Suspect(Hit(message, prims=(ground.collider.path,)), [change], weight=0.91 if has_cylinders else 0.2)


def _is_round_about(collider: Subject, point: Array, direction: Array) -> bool:
    frame, reach = rigid(collider.world), thickness_of(collider)
    is_centred = np.linalg.norm(np.cross(frame[3, :3] - point, direction)) < 0.02 * reach
    if collider.type_name in ("Cylinder", "Capsule"):
        return bool(is_centred and abs(frame["XYZ".index(collider.parsed("axis")), :3] @ direction) > 0.999)
    return bool(is_centred and collider.type_name == "Sphere")


def _carries(case: Case, pressing: Pressing) -> bool:
    push = pressing.forces.sum(axis=0)
    return case.run.mechanism_of.get(
        pressing.other
    ) is not case.mechanism and push @ case.run.up > 0.7 * np.linalg.norm(push)


def _is_follower(case: Case, body: str) -> bool:
    """Whether a coupling closes the body, as it does a gripper's second finger."""
    joints = case.mechanism.carrying([body])
    return any(axis.joint in joints and not axis.is_steady for axis in case.run.axes(case.mechanism))


def _switched_off(collider: Subject) -> Repair:
    return with_value(collider, "physics:collisionEnabled", False, "bool")


def _filtered(case: Case, contacts: Iterable[Pressing]) -> Change:
    stage, others = case.run.stage, dict[str, list[str]]()
    for pressing in contacts:
        known = others.setdefault(pressing.body, list(stage.prim(pressing.body).row.targets(names.FILTERED_PAIRS)))
        known += [] if pressing.other in known else [pressing.other]
    api = "PhysicsFilteredPairsAPI"
    repairs = (
        with_value(stage.prim(body), names.FILTERED_PAIRS, targets, "rel", api) for body, targets in others.items()
    )
    return Change("that contact filtered out", tuple(opinion for repair in repairs for opinion in repair))


def _moved(mechanism: Mechanism, offset: Array) -> Repair:
    """Puts an op in front of those of each body that is not below another."""
    paths, op = {body.path for body in mechanism.bodies}, "xformOp:translate:clear"
    repair: list[Opinion] = []
    for body in mechanism.bodies:
        xformable = UsdGeom.Xformable(body.usd)
        order, stands_alone = list(xformable.GetXformOpOrderAttr().Get() or ()), xformable.GetResetXformStack()
        if stands_alone or paths.isdisjoint(above.path for above in body.ancestors()):
            parent = (
                np.eye(4) if stands_alone else np.array(xformable.ComputeParentToWorldTransform(body.stage.time_code))
            )
            order.insert(int(stands_alone), op)
            repair += with_value(body, op, (offset @ np.linalg.inv(parent[:3, :3])).tolist(), "double3")
            repair.append(Opinion(body.path, Verb.SET, "xformOpOrder", tuple(order), "token[]"))
    return tuple(repair)
