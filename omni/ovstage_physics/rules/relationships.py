"""Relationships."""

from collections.abc import Iterator

from pxr import Sdf

from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, alike, rule
from ..model import names
from ..model.finding import Severity
from ..model.paths import is_under
from ..populate.producer_quirks import PHYSICS_MATERIALS
from ..populate.prototypes import is_live
from ..usd.relationships import targets_of

_TENDON_PARTS = ("PhysxTendonAttachmentAPI", "PhysxTendonAttachmentLeafAPI")
_MIMICS = ("referenceJoint", "mimicJoint")
_FOLLOWED = (*_MIMICS, "includes", "parentLink", "prototypes")
_JOINT = ({"PhysicsJoint"}, "a joint")
# What the target of a relationship must be, by the last part of its name.
_TARGETS: dict[str, tuple[set[str], str]] = {
    "physics": (set(PHYSICS_MATERIALS), f"a material with {names.MATERIAL}"),
    "simulationOwner": ({names.SCENE}, f"a {names.SCENE}"),
    "filteredGroups": ({names.COLLISION_GROUP}, f"a {names.COLLISION_GROUP}"),
    **dict.fromkeys(("referenceJoint", "mimicJoint", "hinge", "hinge0", "hinge1", "prismatic"), _JOINT),
}
_WITHOUT_TARGET = {
    **dict.fromkeys(names.JOINT_ENDS, "The joint is left out, and holds nothing"),
    names.PHYSICS_BINDING: "The default friction of 0.5 is used",
}


@rule(
    "target-missing",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    explained_by=["held-back"],
    log_signs=["disjointed body transforms"],
    fix="Point the relationship at a prim that exists.",
)
def target_missing(prim: PrimContext) -> Iterator[Hit]:
    """A relationship points at nothing.

    The target was renamed, removed or deactivated, or lies outside the prim that was referenced, and so out of reach.
    """
    for name in prim.authored.relationships:
        published = prim.row.targets(name)
        if published and all(path in prim.stage.rows for path in published):
            continue
        if not (relationship := prim.usd.GetRelationship(name)):
            continue
        targets = targets_of(relationship)
        problems = [f"{target}, which {state}" for target in targets if (state := _absence(prim, target))]
        if not targets and (stack := relationship.GetPropertyStack()):
            lost = stack[0].targetPathList.GetAddedOrExplicitItems() if hasattr(stack[0], "targetPathList") else ()
            problems = [f"{target}, which is outside the prim that was referenced" for target in lost]
        if problems:
            others = f", and {len(problems) - 1} more like it" if len(problems) > 1 else ""
            is_joint = name in names.JOINT_ENDS and prim.parsed("physics:jointEnabled")
            result = _WITHOUT_TARGET.get(name, "The engine ignores it")
            yield Hit(
                f"{name} names {problems[0]}{others}. {result}.",
                name,
                severity=Severity.ERROR if is_joint else None,
                explained_at=[prim.path] if prim.type_name in names.JOINT_TYPES else [],
            )


@rule(
    "target-of-wrong-kind",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    explained_by=["api-unknown"],
    fix="Name another prim, or give the target the right type or API.",
)
def target_of_wrong_kind(prim: PrimContext) -> Iterator[Hit]:
    """A relationship points at the wrong kind of prim.

    A physics binding needs a physics material, an owner must be a scene, and a coupling needs joints.
    """
    for name in prim.authored.relationships:
        if (wanted := _TARGETS.get(name.rpartition(":")[2])) is None:
            continue
        for target in map(prim.stage.prim, prim.row.targets(name)):
            if not target.usd or not (target.has_row or is_live(target.usd)):
                continue
            if wanted[0].isdisjoint(target.authored.meant.traits):
                result = _WITHOUT_TARGET.get(name, "It has no effect")
                message = f"{name} names {target.path}, which is not {wanted[1]}. {result}."
                yield Hit(message, name, explained_at=[target.path])


@rule(
    "relationship-cycle",
    Severity.WARNING,
    reads=Reads.USD,
    on=["PhysxMimicJointAPI", "NewtonMimicAPI", names.POINT_INSTANCER, names.COLLISION_GROUP, *_TENDON_PARTS],
    fix="Point one relationship of the cycle elsewhere.",
)
def relationship_cycle(prim: PrimContext) -> Iterator[Hit]:
    """Relationships form a cycle.

    Mimic joints that follow each other, tendon attachments that are each other's parents, collections that include each
    other, and a point instancer that instances itself have no beginning. The engine builds a part of them, or nothing.
    """
    for column in prim.row.layout.path_columns:
        start = (prim.path, column)
        seen: set[tuple[str, str]] = set()
        pending = list(_leads_to(prim, column))
        while pending and start not in seen:
            if (step := pending.pop()) not in seen:
                seen.add(step)
                pending += _leads_to(prim.stage.prim(step[0]), step[1])
        if start in seen:
            yield Hit(f"{column} forms a cycle, back to this prim.", column)


def _absence(prim: PrimContext, path: Sdf.Path) -> str | None:
    target = prim.usd.GetPrimAtPath(path.GetPrimPath())
    if not target:
        return "does not exist"
    return None if target.IsActive() and target.IsDefined() else "is inactive, or only an over"


def _leads_to(prim: PrimContext, column: str) -> Iterator[tuple[str, str]]:
    """The relationships, each as (prim, column), that carry on from this one."""
    rows, name = prim.stage.rows, column.rpartition(":")[2]
    if name not in _FOLLOWED:
        return
    for target in prim.row.targets(column):
        path, _, collection = target.partition(".")
        if name == "includes":
            if collection:
                yield path, f"{collection}:includes"
        elif name == "parentLink":
            yield path, f"physxTendon:{prim.written(column.replace(name, 'parentAttachment'))}:parentLink"
        elif name == "prototypes":
            yield from (
                (instancer, name) for instancer in rows.of_type(names.POINT_INSTANCER) if is_under(instancer, path)
            )
        else:
            yield from (
                (path, link) for link in prim.stage.prim(path).row.layout.path_columns if link.endswith(_MIMICS)
            )
