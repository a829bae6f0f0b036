"""Bodies that joints tie together, and whether their articulation was built."""

from ..contract import joints
from ..contract.joints import can_articulate
from ..model import names
from ..model.paths import lineage, parent_of
from ..model.readback import Made
from .subject import Subject


def bodies_of(joint: Subject) -> list[Subject]:
    return [joint.stage.prim(body.path) for side in names.JOINT_ENDS if (body := joints.body_of(joint, side))]


def assembly(start: Subject) -> list[Subject]:
    """The bodies that an articulation would take, from a body or a joint."""
    pending = bodies_of(start) if start.type_name in names.JOINT_TYPES else [start]
    found = {body.path: body for body in pending}
    while pending:
        for joint in filter(can_articulate, pending.pop().joints):
            fresh = {body.path: body for body in bodies_of(joint) if body.path not in found}
            found |= fresh
            pending += fresh.values()
    return list(found.values())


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
