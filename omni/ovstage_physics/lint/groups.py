"""Which collision groups a collider is in, and which groups list each other."""

from ..contract.view import PrimView, StageView
from ..model import names
from ..model.paths import lineage

FILTERED_GROUPS = "physics:filteredGroups"
INCLUDES, EXCLUDES = "collection:colliders:includes", "collection:colliders:excludes"


def groups_of(collider: PrimView) -> list[str]:
    stage = collider.stage
    if not stage.has_groups:
        return []
    is_included: dict[str, bool] = {}
    for path in lineage(collider.path):  # the nearest mention counts
        for group, column in stage.rows.referrers(path):
            if column in (INCLUDES, EXCLUDES) and stage.prim(group).type_name == names.COLLISION_GROUP:
                is_included.setdefault(group, path not in stage.prim(group).row.targets(EXCLUDES))
    return sorted(group for group, is_in in is_included.items() if is_in)


def listed_groups(stage: StageView, group: str) -> frozenset[str]:
    """The groups that it lists, and those that list it."""
    listing = (other for other, column in stage.rows.referrers(group) if column == FILTERED_GROUPS)
    return frozenset((*stage.prim(group).row.targets(FILTERED_GROUPS), *listing))
