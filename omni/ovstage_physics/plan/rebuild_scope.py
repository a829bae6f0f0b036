"""All that must be rebuilt together with a row, since ovphysx would otherwise keep or lose part of it."""

from collections.abc import Collection, Iterable, Iterator

from ..model import names
from ..model.joint_graph import ends_of
from ..model.paths import ROOT, lineage, parent_of
from ..model.rows import Row
from .topology import Topology

_ANALYTIC = ("Cube", "Sphere", "Capsule", "Cylinder", "Cone")
_GROUP_MEMBERS = "collection:colliders:includes"
_PHYSICS_FAMILIES = ("Phys", "Newton", "OmniPhysics", names.POINT_INSTANCER)

# Rebuilding has been measured for these, and for no other physics types and APIs.
_REBUILDABLE = names.JOINT_TYPES | frozenset(
    """
    PhysicsArticulationRootAPI PhysicsCollisionAPI PhysicsDriveAPI PhysicsFilteredPairsAPI PhysicsJointStateAPI
    PhysicsLimitAPI PhysicsMassAPI PhysicsMaterialAPI PhysicsMeshCollisionAPI PhysicsRigidBodyAPI
    PhysxArticulationAPI PhysxCollisionAPI PhysxConvexDecompositionCollisionAPI PhysxConvexHullCollisionAPI
    PhysxJointAxisAPI PhysxLimitAPI PhysxMaterialAPI PhysxMimicJointAPI PhysxPhysicsDistanceJointAPI
    PhysxRigidBodyAPI PhysxTendonAttachmentAPI PhysxTendonAttachmentLeafAPI PhysxTendonAttachmentRootAPI
    PhysxTendonAxisAPI PhysxTendonAxisRootAPI
    """.split()
)


def why_not_rebuilt(path: str, topology: Topology) -> str | None:
    """Why only a re-attach will do for a row, if that is so."""
    for version in topology.versions(path):
        for trait in (version.type_name, *sorted(version.schemas)):
            if trait.startswith(_PHYSICS_FAMILIES) and ":" not in trait and trait not in _REBUILDABLE:
                return f"rebuilding {path} is not known to work, as it has {trait}"
    row = topology.rows.get(path)
    if row and names.COLLIDER in row.schemas and row.has(names.PROTO_PATH):
        in_a_body = any(topology.rows.has_schema(ancestor, names.RIGID_BODY) for ancestor in lineage(parent_of(path)))
        if not in_a_body:
            return "ovphysx builds a static collider inside an instance only when it attaches"
    return None


def rebuild_scope(seeds: Iterable[str], topology: Topology, limit: int) -> set[str]:
    """The seeds and all that depends on them. It stops soon after it passes the limit."""
    scope = set(seeds)
    pending = list(scope)
    while pending and len(scope) <= limit:
        found = set(_dependents(pending.pop(), topology)) - scope
        scope |= found
        pending += found
    return scope


def has_loop(scope: Collection[str], topology: Topology) -> bool:
    """Whether the scope holds an articulation whose joints are no tree."""
    if not any(topology.rows.has_schema(path, names.ARTICULATION_ROOT) for path in scope):
        return False
    joined: dict[str, set[str]] = {}  # for each body, all that the joints so far tie it to
    for row in filter(None, map(topology.rows.get, scope)):
        is_left_out = row.get(names.EXCLUDED_FROM_ARTICULATION) or not row.get("physics:jointEnabled", True)
        if row.type_name not in names.JOINT_TYPES or is_left_out:
            continue
        bodies = (topology.body_of(end) or ROOT for end in ends_of(row))
        first, second = (joined.setdefault(body, {body}) for body in bodies)
        if first is second:
            return True
        first |= second
        joined |= dict.fromkeys(second, first)
    return False


def _dependents(path: str, topology: Topology) -> Iterator[str]:
    rows = topology.rows
    yield from rows.tree.children(path)
    yield from topology.joints_once_on(path)
    for referrer, column in rows.referrers(path):
        is_binder_only = column.startswith("material:") and not _uses_material(rows[referrer])
        if not column.startswith("collection:") and not is_binder_only:
            yield referrer
    is_body, is_collider = topology.has(path, names.RIGID_BODY), topology.has(path, names.COLLIDER)
    if topology.is_joint(path):
        yield from topology.bodies_of(path)
    if (is_body or topology.is_joint(path)) and (root := topology.nearest(path, names.ARTICULATION_ROOT)):
        yield root
    if is_collider:
        yield from _filters_around(path, topology)
        # Only when it builds the whole body does the parser turn a triangle mesh into a hull, as a moving one needs.
        row = rows.get(path)
        if row and row.type_name not in _ANALYTIC and (body := topology.body_of(path)):
            yield body
    elif not is_body and topology.has(parent_of(path), names.COLLIDER):  # a subset, or a borrowed shape
        yield parent_of(path)


def _filters_around(collider: str, topology: Topology) -> Iterator[str]:
    """The rows whose filters may take the collider in.

    Filters and groups are resolved to shapes when they are built, so a new shape is in none.
    """
    was_built = (old := topology.before.get(collider)) is not None and names.COLLIDER in old.schemas
    for ancestor in lineage(collider):
        if any(row.targets(names.FILTERED_PAIRS) for row in topology.versions(ancestor)):
            yield ancestor
        for referrer, column in topology.rows.referrers(ancestor):
            if column == names.FILTERED_PAIRS or (column == _GROUP_MEMBERS and not was_built):
                yield referrer


def _uses_material(row: Row) -> bool:
    return names.COLLIDER in row.schemas or row.type_name == "GeomSubset"
