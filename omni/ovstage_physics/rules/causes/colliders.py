"""Colliders that differ from the visual geometry."""

import math
from collections.abc import Iterator

import numpy as np

from ...analysis.geometry import Shape, placed, within
from ...analysis.run import ContactHistory
from ...analysis.symptom import Kind
from ...analysis.wheels import wheels_of
from ...contract.derived import material_of
from ...contract.effective import effective
from ...lint.contexts import PrimContext
from ...lint.repairs import assigned, editable, with_value
from ...lint.rule import Hit, Reads, rule
from ...mechanics import fixtures
from ...model import names
from ...model.cells import Array
from ...model.finding import AtFault, Severity
from ...model.paths import ROOT, parent_of
from ...model.repair import Opinion, Repair, Verb
from ...model.scenario import Change
from .case import Case, Suspect

_APPROXIMATION, _ENABLED, _TRIGGER = "physics:approximation", "physics:collisionEnabled", "PhysxTriggerAPI"
_EMPTY_SPACE = 0.02  # of a mesh's middle side: how far from it a contact may be. A sound decomposition is within 1%
_MOST_CONTACTS, _POINTS = 12, 5  # that are measured
_SDF_RESOLUTION = 128


@rule(
    "collider-fills-space",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[
        kind
        for kind in Kind
        if kind not in (Kind.LAUNCH, Kind.ADRIFT, Kind.WHIP, Kind.SUSPENDED, Kind.FROZEN, Kind.BUMPING)
    ],
    fix="Use none for a static mesh. For a moving one, use convexHull if it is convex, and else sdf.",
)
def collider_fills_space(case: Case) -> Iterator[Suspect]:
    """A contact bears a load in empty space, away from the mesh that its collider approximates.

    A convex hull closes every hole and hollow of its mesh, and a bounding sphere has no flat side to stand on.
    """
    gaps: dict[Shape, float] = {}
    for contact, shape in _mesh_contacts(case):
        gaps[shape] = max(gaps.get(shape, 0.0), _gap(case, contact, shape))
    allowed = {shape: min(_EMPTY_SPACE * shape.sides[1], 0.002) for shape in gaps}
    oversized = sorted(
        (shape for shape in gaps if gaps[shape] > allowed[shape] > 0), key=lambda shape: -gaps[shape] / allowed[shape]
    )
    for group in [[shape] for shape in oversized[:2]] + ([oversized] if len(oversized) > 1 else []):
        prims, gap = [case.prim(shape.path) for shape in group], gaps[group[0]]
        kind = effective(prims[0], _APPROXIMATION)
        message = f"{prims[0].path} collides as its {kind}, and bears a load {case.length(gap)} from its mesh."
        hit = Hit(message, _APPROXIMATION, prims=tuple(prim.path for prim in prims))
        oddness = min(math.log10(gap / allowed[group[0]]), 1)
        yield Suspect(
            hit,
            _finer(prims),
            is_seen=True,
            oddness=oddness - 1,
            is_defect=True,
            measured={"gap": case.in_lengths(gap)},
        )


@rule(
    "mesh-faces-away",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.FALL_THROUGH, Kind.PASS_THROUGH, Kind.SINKING],
    fix="Reverse the winding of its faces, or change its orientation. Or give it the approximation convexHull.",
)
def mesh_faces_away(case: Case) -> Iterator[Suspect]:
    """A body goes through a triangle mesh from behind.

    A triangle stops only what comes at its front. doubleSided changes nothing, and a negative scale turns the faces.
    """
    shape, prim = case.run.model.shape_at.get(case.symptom.part), case.prim(case.symptom.part)
    if (
        not shape
        or not shape.is_solid
        or prim.type_name != "Mesh"
        or effective(prim, _APPROXIMATION) not in ("none", "meshSimplification")
    ):
        return
    if case.kind is not Kind.FALL_THROUGH or case.symptom.values["is_from_behind"]:
        other = "rightHanded" if prim.parsed("orientation") == "leftHanded" else "leftHanded"
        hit = Hit("It hits the back of that mesh's faces.", "orientation", prims=(prim.path,))
        change = Change("its faces flipped", with_value(prim, "orientation", other, "token"))
        yield Suspect(hit, [change], is_seen=case.kind is Kind.FALL_THROUGH, is_defect=True)


@rule(
    "ground-without-collider",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.FALL_THROUGH, Kind.PASS_THROUGH, Kind.SLIP],
    explained_by=["body-without-collider"],
    fix=f"Apply {names.COLLIDER} to it, and leave physics:collisionEnabled on.",
)
def ground_without_collider(case: Case) -> Iterator[Suspect]:
    """A body goes through a floor, a table or a finger that has no collider.

    Geometry is solid only where it has a collider. It is only noted where the collision was disabled, and the body
    lands on something else.
    """
    run = case.run
    for side in should_touch(case):
        shapes = [run.model.shape_at[prim.path] for prim in side]
        solid = {shape.body or shape.path for shape in shapes if shape.is_solid}
        off = [shape for shape in shapes if shape.has_collider and not shape.is_solid]
        non_colliding = [
            case.prim(shape.path)
            for shape in off or [shape for shape in shapes if (shape.body or shape.path) not in solid]
        ]
        if not non_colliding:
            continue
        is_trigger = _TRIGGER in non_colliding[0].schemas
        message = "Its collision is disabled." if off else "That geometry has no collider."
        message = f"{_TRIGGER} makes it a trigger, which stops nothing." if is_trigger else message
        column = _TRIGGER if is_trigger else _ENABLED if off else names.COLLIDER
        severity = Severity.INFO if off and case.lands_elsewhere and not is_trigger else None
        repair: Repair = ()
        for geometry in non_colliding:
            repair += with_value(geometry, _ENABLED, True, "bool", names.COLLIDER)
            repair += (Opinion(geometry.path, Verb.REMOVE, _TRIGGER),) if _TRIGGER in geometry.schemas else ()
        hit = Hit(message, column, prims=tuple(geometry.path for geometry in non_colliding), severity=severity)
        yield Suspect(hit, [Change("a collider on it", repair)], is_seen=True)


@rule(
    "body-missing",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.SLIP],
    fix=f"Apply {names.RIGID_BODY} to it.",
)
def body_missing(case: Case) -> Iterator[Suspect]:
    """A part that a gripper is to lift is a static collider.

    A collider that belongs to no rigid body is part of the world.
    """
    assert case.grasp
    prim, shape = case.prim(case.grasp.part), case.grasp.shape
    if not prim.body and shape and shape.sides[2] < case.grasp.robot.size / 2:
        repair = editable(prim, Opinion(prim.path, Verb.APPLY, names.RIGID_BODY))
        hit = Hit(
            "It is not a rigid body, and so is fixed to the world.",
            names.RIGID_BODY,
            prims=(prim.path, *{parent_of(prim.path)} - {ROOT}),
        )
        yield Suspect(hit, [Change("a rigid body on it", repair)], is_seen=True)


@rule(
    "collider-unseen",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.HOVERING],
    fix="Deactivate the collider, or set physics:collisionEnabled to false. Hiding it is not enough.",
)
def collider_unseen(case: Case) -> Iterator[Suspect]:
    """A body rests on an invisible collider.

    Visibility does not affect physics. A hidden default ground plane is the usual one.
    """
    if (support := case.run.model.shape_at.get(case.symptom.part)) and not support.is_drawn:
        hit = Hit(f"It rests on {support.path}, which is hidden and still collides.", _ENABLED, prims=(support.path,))
        yield Suspect(hit, [Change("its collision disabled", _switched_off(case.prim(support.path)))])


@rule(
    "wheel-not-round",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.BUMPING, Kind.WHEELSPIN, Kind.OFF_COURSE, Kind.OFF_SPEED],
    fix="Give the wheel a Cylinder or a Sphere as its collider, centred on the axle and along it.",
)
def wheel_not_round(case: Case) -> Iterator[Suspect]:
    """A wheel's collider is not round about its axle.

    A convex hull has 64 vertices at most, so a wheel made from a mesh rolls on flats.
    """
    repair: Repair = ()
    colliders: list[Shape] = []
    for wheel in wheels_of(case.run, case.mechanism) if not case.mechanism.mounts else ():
        body, prim = wheel.signals.subtree[0], case.prim(wheel.signals.subtree[0].path)
        pose, along = case.run.poses(body.path)[0], case.run.line(wheel.signals)[1][0]
        hub, direction = within(wheel.hubs[0], pose), pose[:3, :3] @ along
        if all(_is_round_about(case, shape, hub, direction) for shape in body.colliders):
            continue
        tyre, frame = (
            f"{body.path}/OvstagePhysicsTyre",
            fixtures.frame_about(direction, hub / prim.units.meters_per_unit),
        )
        repair += editable(
            prim, *fixtures.collider(tyre, "Cylinder", frame @ np.diag([*np.reciprocal(prim.world_scale), 1]))
        )
        radius = float(np.ptp(body.corners - np.outer(body.corners @ direction, direction), axis=0).max()) / 2
        sizes = {"radius": radius, "height": float(np.ptp(body.corners, axis=0).min())}
        repair += tuple(assigned(tyre, name, case.in_lengths(size), "double") for name, size in sizes.items())
        repair += (assigned(tyre, "purpose", "guide", "token"), *_binding(tyre, case.prim(body.colliders[0].path)))
        repair += tuple(opinion for shape in body.colliders for opinion in _switched_off(case.prim(shape.path)))
        colliders += body.colliders
    if colliders:
        is_mesh = colliders[0].kind == "Mesh"
        shape = "the hull of a mesh" if is_mesh else f"a {colliders[0].kind} that is not round about the axle"
        hit = Hit(
            f"The wheel's collider is {shape}.",
            _APPROXIMATION if is_mesh else None,
            prims=tuple(collider.path for collider in colliders),
        )
        is_seen = case.kind is Kind.BUMPING
        yield Suspect(hit, [Change("cylinders in their place", repair)], is_seen=is_seen, hides=not is_seen)


@rule(
    "ground-loses-contact",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.SINKING, Kind.BUMPING, Kind.WHEELSPIN, Kind.OFF_COURSE, Kind.JITTER, Kind.TIPPING],
    at_fault=AtFault.ENGINE,
    fix="Use a Plane for the ground, or make it smaller and thicker.",
)
def ground_loses_contact(case: Case) -> Iterator[Suspect]:
    """Contacts are lost on a ground that is a very wide, thin box.

    A cylinder of 20 cm sinks into a box of 30 m by 20 cm, and rolls well on a plane in the same place.
    """
    run = case.run
    for contact in run.outer_contacts(case.mechanism):
        ground, own = run.model.shape_at.get(contact.other_collider), run.model.shape_at.get(contact.collider)
        if not ground or not own or ground.body or ground.kind != "Cube" or abs(ground.normal @ run.up) < 0.999:
            continue
        # The sign of it is a shape that is deep inside the ground, and that nothing presses there.
        flatness = ground.sides[2] / max(ground.sides[0], own.thickness)
        if flatness > 30 and contact.separations.min() < -0.02 * own.thickness:
            prim, plane = case.prim(ground.path), f"{ground.path}_OvstagePhysicsPlane"
            top = fixtures.frame_about(run.up, case.in_lengths(float((ground.corners @ run.up).max())) * run.up)
            repair = fixtures.collider(plane, "Plane", top @ np.linalg.inv(case.prim(parent_of(ground.path)).world))
            repair = editable(prim, *repair, *_binding(plane, prim), *_switched_off(prim))
            message = f"{ground.path} is {case.length(ground.sides[2])} wide and {case.length(ground.sides[0])} thick."
            yield Suspect(
                Hit(message, prims=(ground.path,)),
                [Change("a plane in its place", repair)],
                oddness=float(np.log10(flatness)),
                hides=True,
            )
            return


def should_touch(case: Case) -> tuple[list[PrimContext], list[PrimContext]]:
    """The shapes of the two objects that pass through each other."""
    model = case.run.model
    own = [shape for body in case.bodies for shape in body.shapes]
    if grasp := case.grasp:
        own = own if grasp.part in model.mechanism_of else [grasp.shape] if grasp.shape else []
        others = [shape for finger in grasp.fingers for shape in finger.shapes]
    else:
        others = [model.shape_at[case.symptom.part]]
    return [case.prim(shape.path) for shape in own], [case.prim(shape.path) for shape in others]


def _mesh_contacts(case: Case) -> Iterator[tuple[ContactHistory, Shape]]:
    """The contacts that bear a load on a mesh that is approximated, with that mesh."""
    for contact in [contact for contact in case.contacts if contact.loads.any()][:_MOST_CONTACTS]:
        for shape in filter(None, map(case.run.model.shape_at.get, contact[2:4])):
            if shape.kind == "Mesh" and effective(case.prim(shape.path), _APPROXIMATION) not in ("none", "sdf"):
                yield contact, shape


def _gap(case: Case, contact: ContactHistory, shape: Shape) -> float:
    """The distance in metres from the mesh to the loaded contact points, beyond the colliders' own separation."""
    other = case.run.model.shape_at.get(contact.collider if shape.path != contact.collider else contact.other_collider)
    if case.kind is Kind.OVERLAP and other and other.fills_its_box and len(shape.triangles):
        corners = placed(shape.triangles.reshape(-1, 3), shape.frame @ case.run.poses(shape.body)[0])
        inside = within(corners, other.frame @ case.run.poses(other.body)[0])
        depth = np.minimum(inside - other.low, other.high - inside).min(axis=1).max()
        if depth < -contact.separations[0] / 2:  # the collider is in there, and its mesh is not
            return float(-contact.separations[0] - max(depth, 0))
    entries = np.flatnonzero(contact.during(case.window[0] - 1, case.window[1]) & (contact.loads > 0))
    gaps = []
    for entry in entries[:: len(entries) // _POINTS + 1]:
        sample = int(contact.samples[entry])  # the engine found the point in a substep before this sample
        points = within(contact.points[entry], case.run.poses(shape.body)[max(sample - 1, 0) : sample + 1])
        distance = min(map(shape.distance_to_mesh, (*points, points.mean(axis=0))))
        gaps.append(distance - (0 if sample <= 1 and case.kind is Kind.OVERLAP else abs(contact.separations[entry])))
    return float(np.median(gaps)) if gaps else 0.0


def _finer(prims: list[PrimContext]) -> list[Change]:
    """Better approximations, from the cheapest up."""

    def approximated(prim: PrimContext, moving: str) -> Repair:
        kind = moving if prim.body and prim.body.is_dynamic else "none"
        repair = with_value(prim, _APPROXIMATION, kind, "token", "PhysicsMeshCollisionAPI")
        if kind == "sdf":
            repair += with_value(
                prim, "physxSDFMeshCollision:sdfResolution", _SDF_RESOLUTION, "int", "PhysxSDFMeshCollisionAPI"
            )
        return repair

    is_moving = any(prim.body and prim.body.is_dynamic for prim in prims)
    now = effective(prims[0], _APPROXIMATION)
    ladder = (
        ["convexHull", "sdf"]
        if now.startswith(("bounding", "sphere"))
        else ["sdf"]
        if now != "convexHull"
        else ["convexDecomposition", "sdf"]
    )
    return [
        Change(f"the approximation {kind}", tuple(opinion for prim in prims for opinion in approximated(prim, kind)))
        for kind in (ladder if is_moving else ["none"])
    ]


def _is_round_about(case: Case, shape: Shape, point: Array, direction: Array) -> bool:
    is_centred = np.linalg.norm(np.cross(placed(np.zeros(3), shape.frame) - point, direction)) < 0.02 * shape.thickness
    if shape.kind in ("Cylinder", "Capsule"):
        own = shape.frame["XYZ".index(case.prim(shape.path).parsed("axis") or "Z"), :3]
        return bool(is_centred and abs(own @ direction) > 0.999)
    return bool(is_centred and shape.kind == "Sphere")


def _switched_off(collider: PrimContext) -> Repair:
    return with_value(collider, _ENABLED, False, "bool")


def _binding(path: str, like: PrimContext) -> Repair:
    """Gives a new collider the material of the one that it replaces."""
    if material := material_of(like):
        return Opinion(path, Verb.APPLY, "MaterialBindingAPI"), assigned(path, names.PHYSICS_BINDING, [material], "rel")
    return ()
