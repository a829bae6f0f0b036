"""Groups of connected bodies: what kind of mechanism they are, and whether their articulation was built."""

import math

import numpy as np

from ..contract.joint_columns import REVOLUTE
from ..contract.joints import BOUNDS, can_articulate, is_bound, limits
from ..model import names
from ..model.cells import Array
from ..model.paths import lineage, parent_of
from ..model.readback import BuiltKind
from ..model.transforms import unscaled
from .bounds import bounds_in
from .contexts import PrimContext

# The rules that report a lost articulation, at the prims that `lost_articulation` gives.
LOST_ARTICULATION = ("articulation-not-built", "articulation-link-kinematic")
_OFF_CENTRE = 0.1  # of a body's size


def assembly(start: PrimContext) -> list[PrimContext]:
    """The bodies that an articulation would take, from a body or a joint."""
    stage, graph = start.stage, start.stage.graph
    members = graph.connected(
        start.path, through=lambda path: not graph.is_joint(path) or can_articulate(stage.prim(path))
    )
    return [stage.prim(path) for path in members if not graph.is_joint(path)]


def lost_articulation(start: PrimContext) -> list[str]:
    """The assembly's roots that built no articulation, and its bodies. Empty if there is no such root."""
    stage, bodies = start.stage, assembly(start)
    if any(body.is_built_as(BuiltKind.LINK) for body in bodies):
        return []
    near = {path for member in (start, *bodies) for path in lineage(member.path)}
    near |= {joint.path for body in bodies for joint in body.joints}
    near |= {path for parent in {parent_of(body.path) for body in bodies} for path in stage.rows.tree.children(parent)}
    roots = (stage.prim(path) for path in sorted(near) if stage.rows.has_schema(path, names.ARTICULATION_ROOT))
    lost = [root for root in roots if is_enabled_root(root) and not root.is_built_as(BuiltKind.ARTICULATION)]
    return [prim.path for prim in (*lost, *bodies)] if lost else []


def axis_of(joint: PrimContext) -> tuple[Array, Array]:
    """A point on the axis of a revolute or prismatic joint, and its direction, in world space."""
    frame = joint.stage.graph.joint_frames(joint.path)[0]
    return frame[3, :3], frame["XYZ".index(joint.parsed("physics:axis")), :3]


def posed_at(joint: PrimContext) -> float:
    """A hinge's or slider's position by its bodies' transforms. An angle is wrapped towards its range."""
    first, second = joint.stage.graph.joint_frames(joint.path)
    own = "XYZ".index(joint.parsed("physics:axis"))
    with np.errstate(all="ignore"):
        if joint.type_name != REVOLUTE:
            return float(first[own, :3] @ (second[3, :3] - first[3, :3]))
        across = first[:3, :3] @ second[(own + 1) % 3, :3]
    angle, (low, high) = (
        math.degrees(math.atan2(across[(own + 2) % 3], across[(own + 1) % 3])),
        map(joint.parsed, BOUNDS),
    )
    middle = (low + high) / 2 if is_bound(low) and is_bound(high) and low <= high else 0.0
    return middle + math.remainder(angle - middle, 360) if math.isfinite(angle) else angle


def start_of(joint: PrimContext, instance: str) -> float:
    """Where an axis starts. An articulation goes by the joint state, and a plain joint by its bodies."""
    if joint.is_built_as(BuiltKind.LINK_JOINT):
        return float(joint.parsed(f"state:{instance}:physics:position"))
    return posed_at(joint) if instance in ("angular", "linear") else 0.0


def is_rotor(joint: PrimContext) -> bool:
    """Whether it is a hinge without limits, whose body carries nothing and is centred on it, as a wheel is."""
    return is_hub(joint) and not limits(joint)["angular"].active


def is_hub(joint: PrimContext) -> bool:
    """As `is_rotor`, with or without limits."""
    if not joint.has_row or joint.type_name != REVOLUTE:
        return False
    body = next((body for body in reversed(joint.joined_bodies) if len(body.joints) == 1), None)
    if body is None or (box := bounds_in(body, body.geometry_below)) is None:
        return False
    (point, direction), frame = axis_of(joint), unscaled(body.world)
    centre = box.mean(axis=0) @ frame[:3, :3] + frame[3, :3]
    return bool(np.linalg.norm(np.cross(centre - point, direction)) < _OFF_CENTRE * math.dist(*box))


def is_enabled_root(root: PrimContext) -> bool:
    return bool(root.parsed("physxArticulation:articulationEnabled"))
