"""Collision groups."""

from collections.abc import Iterator

from ..contract.view import PrimView
from ..lint.contexts import PrimContext
from ..lint.groups import EXCLUDES, FILTERED_GROUPS, groups_of, listed_groups
from ..lint.rule import Hit, Reads, alike, recorded_as, rule
from ..lint.wording import listed
from ..model import names
from ..model.finding import AtFault, Severity

_MERGE = "physics:mergeGroup"


@rule(
    "group-inversion-ignored",
    Severity.WARNING,
    reads=Reads.ROWS,
    at_fault=AtFault.ENGINE,
    recorded=recorded_as("note", names.COLLISION_GROUP, "physics:invertFilteredGroups"),
    is_ovphysx_only=False,
    fix="List the groups to avoid, or set physxScene:invertCollisionGroupFilter, which inverts every group.",
)
def group_inversion_ignored(prim: PrimView) -> Iterator[Hit]:
    """A collision group's invertFilteredGroups is never read.

    The group avoids the groups that it lists, which is the opposite of what was asked.
    """
    if prim.number(column := "physics:invertFilteredGroups"):
        yield Hit("The group's filter is not inverted, because ovphysx never reads invertFilteredGroups.", column)


@rule(
    "group-merge-ignored",
    Severity.WARNING,
    reads=Reads.USD,
    on=[names.COLLISION_GROUP],
    at_fault=AtFault.ENGINE,
    is_ovphysx_only=False,
    fix=f"List the filters in each group's {FILTERED_GROUPS}.",
)
def group_merge_ignored(prim: PrimContext) -> Iterator[Hit]:
    """A collision group's mergeGroup is never read.

    In USD, groups with one mergeGroup share their filters. In ovphysx each has only its own.
    """
    stage = prim.stage
    if not (merged := _merged_with(prim)):
        return
    avoided = {other for group in merged for other in listed_groups(stage, group)}
    wanted = avoided.union(*(_merged_with(stage.prim(other)) for other in avoided))
    if missing := sorted(wanted - listed_groups(stage, prim.path)):
        yield Hit(
            f"The group is not filtered against {listed(missing)}, because ovphysx never reads mergeGroup.",
            _MERGE,
            fix=f"Add {listed(missing, len(missing))} to {FILTERED_GROUPS}.",
        )


@rule(
    "collider-in-two-groups",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    on=[names.COLLIDER],
    log_signs=["only in one collision group"],
    at_fault=AtFault.ENGINE,
    is_ovphysx_only=False,
    fix=f"Put the collider in one group that has all the filters, or name it in the {EXCLUDES} of the others.",
)
def collider_in_two_groups(prim: PrimContext) -> Iterator[Hit]:
    """A collider is in several collision groups, and gets the filters of only one.

    ovphysx keeps one group for each collider. Groups that have the same filters are not reported.
    """
    stage = prim.stage
    groups = groups_of(prim)
    if len(groups) > 1 and len({listed_groups(stage, group) for group in groups}) > 1:
        yield Hit(f"The collider gets the filters of only one of its groups, {listed(groups)}.")


def _merged_with(group: PrimContext) -> list[str]:
    """The groups that have its mergeGroup, itself among them."""
    if not (name := _merge_name(group)):
        return []
    groups = group.stage.rows.of_type(names.COLLISION_GROUP)
    return [other for other in groups if _merge_name(group.stage.prim(other)) == name]


def _merge_name(group: PrimContext) -> object:
    opinion = group.authoring.opinion(_MERGE) if group.has_row and group.usd else None
    return opinion.value if opinion else None
