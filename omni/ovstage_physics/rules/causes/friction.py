"""Friction that an experiment finds at fault."""

from collections.abc import Iterator

from ...analysis.case import Case, Change, Suspect
from ...analysis.grips import grips_on
from ...analysis.joint_symptoms import wheels_of
from ...analysis.symptom import Kind
from ...contract.derived import material_of
from ...contract.friction import combined_friction
from ...lint.repairs import assigned, with_value
from ...lint.rule import Hit, Reads, rule
from ...lint.wording import number
from ...model import names
from ...model.finding import Severity
from ...model.repair import Opinion, Repair, Verb

_FRICTIONS = ("physics:staticFriction", "physics:dynamicFriction")
_SLIPPERY = 0.25


@rule(
    "friction-too-low",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.SLIP, Kind.SLIDING, Kind.WHEELSPIN, Kind.TIPPING, Kind.OFF_TARGET],
    fix="Raise the material's friction, and look at its physxMaterial:frictionCombineMode.",
)
def friction_too_low(case: Case) -> Iterator[Suspect]:
    """A grip, a foot or a wheel slips for want of friction.

    Two materials are averaged, unless one asks for the least or the product. A body that slides down a slope may be
    meant to, and is only noted.
    """
    run, stage = case.run, case.run.stage
    contacts = grips_on(run, case.mechanism) if case.kind is Kind.SLIP else run.outer_pressings(case.mechanism)
    if not (contacts := [one for one in contacts if one.slip_speeds.max() > 0.01 * case.mechanism.size]):
        return
    colliders = [stage.prim(path) for path in contacts[0][2:4]]
    first, second = (material_of(collider) or "" for collider in colliders)
    friction = combined_friction(stage, (first, second))[1]
    if friction > _SLIPPERY and case.kind not in (Kind.SLIP, Kind.SLIDING):
        return
    touching = [stage.prim(path) for path in dict.fromkeys(path for one in contacts for path in one[2:4])]
    materials = [stage.prim(path) for path in dict.fromkeys(filter(None, map(material_of, touching)))]
    materials.sort(key=lambda material: material.parsed(_FRICTIONS[1]))
    message = f"The friction between {colliders[0].path} and {colliders[1].path} is {number(friction)}."
    if materials and materials[0].parsed(_FRICTIONS[1]) < 1:
        slickest = [
            material
            for material in materials
            if material.parsed(_FRICTIONS[1]) <= 1.01 * materials[0].parsed(_FRICTIONS[1])
        ]
        changes = [
            Change(
                f"a friction of {value}",
                tuple(
                    opinion
                    for material in slickest
                    for name in _FRICTIONS
                    for opinion in with_value(material, name, value)
                ),
            )
            for value in (0.5, 1.0)
        ]
        hit = Hit(message, _FRICTIONS[1], prims=tuple(material.path for material in slickest))
        yield Suspect(
            hit,
            changes,
            weight=0.85 if friction < _SLIPPERY or materials[0].parsed(_FRICTIONS[1]) < 0.1 else 0.3,
            measured={"friction": friction},
        )


@rule(
    "friction-too-high",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[Kind.WHEELSPIN, Kind.OFF_SPEED, Kind.TIPPING, Kind.OFF_TARGET],
    fix="Give the part that should slide a material with little friction, and a frictionCombineMode of min.",
)
def friction_too_high(case: Case) -> Iterator[Suspect]:
    """A skid or a caster grips the ground, and holds a wheeled robot back.

    A sphere that stands in for a caster cannot roll, and so must slide.
    """
    run, stage = case.run, case.run.stage
    wheels = {body.path for wheel in wheels_of(run, case.mechanism) for body in case.mechanism.beyond(wheel.joint)}
    skids = [one for one in run.outer_pressings(case.mechanism) if one.body not in wheels and run.lasts(one)]
    if not wheels or not skids or case.mechanism.mounts:
        return
    colliders, slick = (
        [stage.prim(path) for path in dict.fromkeys(one.collider for one in skids)],
        "/OvstagePhysicsSlick",
    )
    repair: Repair = (
        Opinion(slick, Verb.DEFINE, "Material"),
        *(Opinion(slick, Verb.APPLY, api) for api in (names.MATERIAL, "PhysxMaterialAPI")),
        *(assigned(slick, name, 0.0, "float") for name in _FRICTIONS),
        assigned(slick, "physxMaterial:frictionCombineMode", "min", "token"),
    )
    for collider in colliders:
        repair += with_value(collider, names.PHYSICS_BINDING, [slick], "rel", "MaterialBindingAPI")
    own, other = (material_of(stage.prim(path)) or "" for path in skids[0][2:4])
    friction = combined_friction(stage, (own, other))[1]
    message = f"{colliders[0].path} drags on the ground with a friction of {number(friction)}."
    hit = Hit(message, prims=(*(collider.path for collider in colliders), *filter(None, [own])))
    yield Suspect(hit, [Change("no friction there", repair)], weight=0.87, measured={"friction": friction})
