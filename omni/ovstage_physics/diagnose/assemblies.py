"""Bodies that joints tie together, and whether their articulation was built."""

from ..contract.joints import can_articulate
from ..model import names
from ..model.paths import lineage, parent_of
from ..model.readback import BuiltKind
from .subject import Subject

# The rules that report a lost articulation, at the prims that `lost_articulation` gives.
LOST_ARTICULATION = ("articulation-not-built", "articulation-link-kinematic")


def assembly(start: Subject) -> list[Subject]:
    """The bodies that an articulation would take, from a body or a joint."""
    stage, graph = start.stage, start.stage.graph
    members = graph.connected(
        start.path, through=lambda path: not graph.is_joint(path) or can_articulate(stage.prim(path))
    )
    return [stage.prim(path) for path in members if not graph.is_joint(path)]


def lost_articulation(start: Subject) -> list[str]:
    """The roots at, above or beside the assembly that came to nothing, and its bodies. Empty if no root did."""
    stage, bodies = start.stage, assembly(start)
    if any(body.is_built_as(BuiltKind.LINK) for body in bodies):
        return []
    near = {path for member in (start, *bodies) for path in lineage(member.path)}
    near |= {joint.path for body in bodies for joint in body.joints}
    near |= {path for parent in {parent_of(body.path) for body in bodies} for path in stage.rows.tree.children(parent)}
    roots = (stage.prim(path) for path in sorted(near) if stage.rows.has_schema(path, names.ARTICULATION_ROOT))
    lost = [root for root in roots if is_enabled_root(root) and not root.is_built_as(BuiltKind.ARTICULATION)]
    return [prim.path for prim in (*lost, *bodies)] if lost else []


def is_enabled_root(root: Subject) -> bool:
    return bool(root.parsed("physxArticulation:articulationEnabled"))
