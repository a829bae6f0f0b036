"""Friction that no single material accounts for."""

from collections.abc import Iterator

from ...analysis.symptom import Kind
from ...analysis.wheels import wheels_of
from ...contract.derived import material_of
from ...contract.friction import combined_friction
from ...lint.repairs import assigned, editable, with_value
from ...lint.rule import Hit, Reads, rule
from ...lint.wording import number
from ...model import names
from ...model.finding import Severity
from ...model.repair import Opinion, Repair, Verb
from ...model.scenario import Change
from .case import WHEEL_SYMPTOMS, Case, Suspect

_COMBINE_MODE = "physxMaterial:frictionCombineMode"


@rule(
    "friction-too-high",
    Severity.WARNING,
    reads=Reads.SYMPTOM,
    on=[*WHEEL_SYMPTOMS, Kind.OFF_SPEED, Kind.TIPPING],
    fix="Give the part that should slide a material with little friction, and a frictionCombineMode of min.",
)
def friction_too_high(case: Case) -> Iterator[Suspect]:
    """Friction holds back a skid, a caster, or a part that is pushed.

    A sphere that stands in for a caster cannot roll, and so must slide.
    """
    run, mechanism, (first, last) = case.run, case.mechanism, case.window
    wheels = {body.path for wheel in wheels_of(run, mechanism) for body in wheel.signals.subtree}
    contacts = [
        contact
        for contact in run.outer_contacts(mechanism)
        if contact.during(first, last).any() and contact.samples[0] <= run.samples(0.1)
    ]
    skids = [
        contact
        for contact in contacts
        if contact.body not in wheels and contact.forces.sum(axis=0) @ run.up > 0.7 * contact.loads.sum()
    ]
    if not wheels or not skids or mechanism.mounts:
        return
    colliders = [case.prim(path) for path in dict.fromkeys(skid.collider for skid in skids)]
    slick = f"{skids[0].body}/OvstagePhysicsSlick"
    repair: Repair = editable(
        case.prim(skids[0].body),
        Opinion(slick, Verb.DEFINE, "Material"),
        *(Opinion(slick, Verb.APPLY, api) for api in (names.MATERIAL, "PhysxMaterialAPI")),
        *(assigned(slick, f"physics:{name}Friction", 0.0, "float") for name in ("static", "dynamic")),
        assigned(slick, "physxMaterial:frictionCombineMode", "min", "token"),
    )
    for collider in colliders:
        repair += with_value(collider, names.PHYSICS_BINDING, [slick], "rel", "MaterialBindingAPI")
    own, other = (material_of(case.prim(path)) or "" for path in skids[0][2:4])
    friction = combined_friction(case.stage, (own, other))[1]
    message = f"{colliders[0].path} drags on the ground with a friction of {number(friction)}."
    is_its_own = own and all(
        material_of(case.prim(contact.collider)) != own for contact in contacts if contact.body in wheels
    )
    if is_its_own and case.prim(own).parsed("physics:dynamicFriction") < friction / 4:
        repair = with_value(case.prim(own), _COMBINE_MODE, "min", "token", "PhysxMaterialAPI")
        hit = Hit(f"{message} Its own is far less, and is combined with the ground's.", _COMBINE_MODE, prims=(own,))
        yield Suspect(
            hit, [Change("frictionCombineMode at min", repair)], is_seen=True, measured={"friction": friction}
        )
    paths = (*(collider.path for collider in colliders), *filter(None, [own]))
    hit = Hit(
        message,
        "physics:dynamicFriction" if is_its_own else names.PHYSICS_BINDING,
        prims=paths[::-1] if is_its_own else paths,
    )
    yield Suspect(
        hit,
        [Change("no friction there", repair)],
        oddness=min(friction, 1.0),
        measured={"friction": friction},
    )
