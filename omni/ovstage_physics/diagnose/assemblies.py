"""Bodies that joints tie together, and whether their articulation was built."""

from ..contract.joints import can_articulate
from ..model import names
from ..model.paths import lineage, parent_of
from ..model.readback import Made
from .subject import Subject


def assembly(start: Subject) -> list[Subject]:
    """The bodies that an articulation would take, from a body or a joint."""
    stage, graph = start.stage, start.stage.graph
    members = graph.connected(
        start.path, through=lambda path: not graph.is_joint(path) or can_articulate(stage.prim(path))
    )
    return [stage.prim(path) for path in members if not graph.is_joint(path)]


def lost_articulation(start: Subject) -> bool:
    """Whether a root at, above or beside the assembly came to nothing. That is then the cause of what follows."""
    stage, bodies = start.stage, assembly(start)
    if any(body.was_made(Made.LINK) for body in bodies):
        return False
    near = {path for each in (start, *bodies) for path in lineage(each.path)}
    near |= {joint.path for body in bodies for joint in body.joints}
    near |= {path for parent in {parent_of(body.path) for body in bodies} for path in stage.rows.tree.children(parent)}
    roots = (stage.prim(path) for path in near if stage.rows.has_schema(path, names.ARTICULATION_ROOT))
    return any(is_enabled_root(root) and not root.was_made(Made.ARTICULATION) for root in roots)


def is_enabled_root(root: Subject) -> bool:
    return bool(root.parsed("physxArticulation:articulationEnabled"))
