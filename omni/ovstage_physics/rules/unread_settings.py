"""Valid settings that ovphysx does not read."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..contract.axes import MIMIC, NEWTON_MIMIC
from ..contract.components import COMPONENTS, instances
from ..contract.effective import inert
from ..contract.joint_columns import D6, INSTANCES_READ, LIMIT, PER_AXIS, PRISMATIC, REVOLUTE, TURNS
from ..contract.joints import in_articulation
from ..lint import repairs
from ..lint.assemblies import is_rotor, lost_articulation
from ..lint.column_report import raw_fallback
from ..lint.comparisons import same
from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, alike, rule
from ..lint.wording import listed, quantity, value_of, without_effect
from ..model import names
from ..model.finding import Severity
from ..model.repair import Opinion, Repair, Verb
from ..populate.producer_quirks import MODIFIERS
from ..populate.schemas import catalog, instantiate

_DEFORMABLE = "OmniPhysicsDeformableBodyAPI"
# For each API, the types or APIs of which its prim must have one.
_HOSTS: dict[str, tuple[str, ...]] = {
    **{
        name: (component.requires,)
        for name, component in COMPONENTS.items()
        if component.requires and name not in PER_AXIS
    },
    **dict.fromkeys((*PER_AXIS, MIMIC, "PhysxTendonAxisAPI", "PhysxTendonAxisRootAPI", NEWTON_MIMIC), (D6,)),
    "PhysxCollisionAPI": (names.COLLIDER, _DEFORMABLE),
    names.MASS: (names.RIGID_BODY, names.COLLIDER, _DEFORMABLE, "PhysxParticleSetAPI"),
    "PhysicsFilteredPairsAPI": (
        *(names.RIGID_BODY, names.COLLIDER, names.ARTICULATION_ROOT, _DEFORMABLE, "PhysxParticleSystem"),
    ),
}
_HAVE_OWN_RULE = ("maxBiasCoefficient", "contactDistance")


@rule(
    "attribute-without-api",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    explained_by=["api-unknown"],
    fix="Apply the API, or remove the attribute.",
)
def attribute_without_api(prim: PrimContext) -> Iterator[Hit]:
    """An attribute is authored without the API or the type that declares it.

    The parser reads an API's attributes only where that API is applied. A stiffness that was left on a free wheel or
    rotor is only noted, and has no fix.
    """
    # The attributes may well belong to an API that ovphysx does not know.
    explained_at = [prim.path] if None in prim.authored.unknown_apis.values() else []
    for owner, strays in prim.authored.strays.items():
        if not (meant := _meant(prim, strays, owner)):
            continue
        (name, value), *others = meant.items()
        api, also = (
            catalog().api(owner),
            f" The same goes for {listed(other for other, _ in others)}." if others else "",
        )
        cause = (
            f"{owner} is not applied"
            if api
            else f"a {prim.authored.kind.type_name or 'typeless prim'} has no such attribute"
        )
        result = f"{name} = {value_of(prim, name, value)} has no effect"
        if name == "physics:mass" and (mass := prim.built.mass) is not None:
            result = f"The body weighs {quantity(mass, 'mass', prim.units)}, and {result}"
        message = f"{result}, because {cause}.{also}"
        if "drive:angular:physics:stiffness" in meant and is_rotor(prim):
            fix = f"Remove it. Applying {owner} would lock what looks like a wheel or a rotor."
            yield Hit(message, name, severity=Severity.INFO, fix=fix, explained_at=explained_at)
        elif (
            api
            and (api.name in MODIFIERS or api.name in PER_AXIS or owner == names.MATERIAL)
            and _can_take(prim, owner)
        ):
            repair = repairs.editable(prim, *repairs.applied(prim, owner, *meant))
            yield Hit(message, name, fix=f"Apply {owner}.", repair=repair, explained_at=explained_at)
        else:
            yield Hit(
                message, name, fix=f"Move it to a prim that has {owner}, or remove it.", explained_at=explained_at
            )


@rule(
    "api-misplaced",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    on=_HOSTS,
    fix="Move the API to a prim that can take it.",
)
def api_misplaced(prim: PrimContext) -> Iterator[Hit]:
    """An API is on a prim that cannot take it.

    Most APIs only add to another, or to one type of prim: a drive needs a joint, and a mass needs a body or a collider.
    """
    by_hosts: dict[tuple[str, ...], list[str]] = {}
    for api in prim.authored.kind.applied:
        if not _has_host(prim, api):
            by_hosts.setdefault(_HOSTS[api.partition(":")[0]], []).append(api)
    for hosts, apis in by_hosts.items():
        values = [name for api in apis for name in _meant(prim, _properties(prim, api), api)]
        needed = " or ".join("a joint" if host == D6 else host for host in hosts[:2])
        lost = f" That loses {listed(values)}." if values else ""
        message = f"{without_effect(apis)} here: the prim needs to be, or to have, {needed}.{lost}"
        # Without values, only a shape that was meant to collide or to move has lost anything.
        is_loss = values or ("Gprim" in prim.authored.kind.traits and hosts[0] == names.RIGID_BODY and not prim.body)
        yield Hit(message, names.SCHEMAS, severity=None if is_loss else Severity.INFO)


@rule(
    "instance-not-read",
    Severity.WARNING,
    reads=Reads.USD,
    on=[*PER_AXIS, MIMIC],
    fix="Use an instance that the joint reads.",
)
def instance_not_read(prim: PrimContext) -> Iterator[Hit]:
    """A per-axis API is applied under an instance name that this type of joint never reads.

    A revolute joint reads only angular, and a prismatic one only linear. A mimic joint is read only as rotX, rotY or
    rotZ, even on a prismatic joint. A leftover beside an instance that does the work is only noted.
    """
    if prim.type_name not in names.JOINT_TYPES:
        return
    for api in (*PER_AXIS, MIMIC):
        if api not in prim.schemas:
            continue
        read, applied = _read(prim.type_name, api), instances(prim.schemas, api)
        strange = [instance for instance in applied if instance not in read]
        own = f"{api}:{read[0]}" if len(read) == 1 and read[0] in applied else None
        is_spare = bool(own and strange and _meant(prim, _properties(prim, own), own))  # the right one does the work
        for instance in strange:
            name = f"{api}:{instance}"
            values = _meant(prim, _properties(prim, name), name)
            reads = f"only {listed(read, 7)}" if read else f"no instance of {api}"
            lost = f" That loses {listed(values)}." if values and not is_spare else ""
            message = f"{name} has no effect, because a {prim.type_name} reads {reads}.{lost}"
            meant = next((known for known in read if known.lower() == instance.lower()), None)
            if read and prim.type_name in (REVOLUTE, PRISMATIC) and len(applied) == 1:
                meant = meant or read[0]  # it has one axis, so there is no doubt which
            fix = f"Apply it as {api}:{meant}, and rename its attributes to match." if meant else None
            if api == LIMIT and prim.type_name in (REVOLUTE, PRISMATIC):
                fix = "Author physics:lowerLimit and physics:upperLimit instead."
            repair = _reapplied(prim, name, f"{api}:{meant}") if meant and meant not in applied else ()
            is_loss = values and not is_spare and not _only_soften_a_link(prim, values)
            yield Hit(message, names.SCHEMAS, severity=None if is_loss else Severity.INFO, fix=fix, repair=repair)


@rule(
    "setting-overruled",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    fix="Change the setting that overrides it, or remove this one.",
)
def setting_overruled(prim: PrimContext) -> Iterator[Hit]:
    """A setting is not read, because of another.

    Joint state, armature and friction work only in an articulation, soft limits only outside one, and cooking settings
    only for their own approximation. A limit that is merely not soft is only noted.
    """
    if not prim.has_row:
        return
    by_reason: dict[str, list[str]] = {}
    for name in prim.authored.declared:
        if not name.startswith(("physx", "state:")) or name.endswith(_HAVE_OWN_RULE):
            continue
        slot = prim.slot(name)
        reason = inert(prim, name) if slot and not slot.inert and prim.is_authored(name) else None
        if slot and reason and _meant(prim, [name], slot.group):
            by_reason.setdefault(reason, []).append(name)
    for reason, columns in by_reason.items():
        is_loss = prim.type_name in names.JOINT_TYPES and prim.parsed("physics:jointEnabled")
        severity = (
            None if is_loss and not (lost_articulation(prim) or _only_soften_a_link(prim, columns)) else Severity.INFO
        )
        yield Hit(f"The engine does not use {listed(columns)}: {reason}.", columns[0], severity=severity)


def _only_soften_a_link(joint: PrimContext, columns: Iterable[str]) -> bool:
    """The limit holds all the same, and no edit can make it soft."""
    soften = (name.startswith("physxLimit:") and name.endswith((":stiffness", ":damping")) for name in columns)
    return all(soften) and in_articulation(joint)


def _can_take(prim: PrimContext, applied: str) -> bool:
    api, _, instance = applied.partition(":")
    if api in (*PER_AXIS, MIMIC):
        return instance in _read(prim.authored.meant.type_name, api)
    return (
        prim.authored.kind.type_name == "Material" if api == names.MATERIAL else api in _HOSTS and _has_host(prim, api)
    )


def _read(type_name: str, api: str) -> tuple[str, ...]:
    if api == MIMIC:
        return TURNS if type_name in (REVOLUTE, PRISMATIC, D6) else ()
    return INSTANCES_READ.get(type_name, {}).get(api, ())


def _has_host(prim: PrimContext, applied: str) -> bool:
    hosts = _HOSTS.get(applied.partition(":")[0])
    return hosts is None or not prim.authored.meant.traits.isdisjoint(hosts)


def _meant(prim: PrimContext, properties: Iterable[str], owner: str) -> dict[str, Any]:
    """The values that ask for something. Exporters spell out every fallback, and those lose nothing."""
    found = {}
    for name in properties:
        opinion = prim.authoring.opinion(name)
        fallback = raw_fallback(name, *(("", (owner,)) if catalog().api(owner) else (owner, ())))
        if opinion and opinion.value != [] and not same(opinion.value, fallback):
            found[name] = opinion.value
    return found


def _properties(prim: PrimContext, applied: str) -> list[str]:
    api = catalog().api(applied)
    own = {instantiate(name, applied) for name in api.properties} if api else set()
    return [name for name in prim.authored.declared if name in own]


def _reapplied(prim: PrimContext, old: str, new: str) -> Repair:
    properties = _properties(prim, old)
    before, after = (f":{name.partition(':')[2]}:" for name in (old, new))
    moves = {name: name.replace(before, after, 1) for name in properties}
    if not repairs.is_movable(prim, *properties) or any(map(prim.authoring.opinion, _existing(prim, moves.values()))):
        return ()
    values = (opinion for name, new_name in moves.items() for opinion in repairs.renamed(prim, name, new_name))
    return repairs.editable(prim, Opinion(prim.path, Verb.REMOVE, old), Opinion(prim.path, Verb.APPLY, new), *values)


def _existing(prim: PrimContext, properties: Iterable[str]) -> Iterator[str]:
    return filter(prim.usd.HasProperty, properties)
