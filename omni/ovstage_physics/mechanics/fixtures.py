"""What a test or an experiment adds to a stage, or takes from it, as repairs."""

from collections.abc import Iterable

import numpy as np
from pxr import Usd

from ..contract.view import StageView
from ..lint.repairs import assigned
from ..model import names
from ..model.cells import Array
from ..model.joint_graph import ends_of
from ..model.paths import ROOT, lineage, parent_of
from ..model.repair import Opinion, Repair, Verb
from ..model.transforms import quaternion_of, rigid

FLOOR = "/OvstagePhysicsFloor"


def is_fixture(path: str) -> bool:
    """Whether we added the prim, so that the user's stage is not to be blamed for it."""
    return "/OvstagePhysics" in path


def mount(stage: StageView, body: str, path: str) -> Repair:
    """A fixed joint at `path`, which holds a body where it is. Its frame moves with the body's parent."""
    anchor = parent_of(body) if not stage.graph.body_of(parent_of(body)) else ROOT
    pose, frame = rigid(stage.graph.world(body)), stage.graph.world(anchor)
    return (
        Opinion(path, Verb.DEFINE, "PhysicsFixedJoint"),
        *([assigned(path, names.BODY0, [anchor], "rel")] if anchor != ROOT else []),
        assigned(path, names.BODY1, [body], "rel"),
        assigned(path, "physics:localPos0", (pose[3] @ np.linalg.inv(frame))[:3].tolist(), "point3f"),
        assigned(path, "physics:localRot0", quaternion_of(pose @ np.linalg.inv(rigid(frame))).tolist(), "quatf"),
    )


def isolation(stage: StageView, usd: Usd.Stage, bodies: Iterable[str], *, keeps_statics: bool) -> Repair:
    """Takes away all but some bodies and what is joined to them.

    Those are activated too: a clone that refers to another robot would go with it.
    """
    rows, graph = stage.rows, stage.graph
    own: set[str] = set()
    for body in bodies:
        own.update(() if body in own else graph.connected(body))
    anchors = (end for path in own if graph.is_joint(path) for end in ends_of(rows[path]))
    needed = {above for path in (*own, *anchors) for above in lineage(path)}
    joints = (path for kind in (*names.JOINT_TYPES, names.POINT_INSTANCER) for path in rows.of_type(kind))
    activity: dict[str, bool] = {}
    for path in (*rows.with_schema(names.RIGID_BODY), *rows.with_schema(names.COLLIDER), *sorted(joints)):
        prim, owner = usd.GetPrimAtPath(path), None if graph.is_joint(path) else graph.body_of(path)
        while prim and prim.IsInstanceProxy():
            prim = prim.GetParent()
        is_static = not stage.prim(owner).is_dynamic if owner else names.COLLIDER in rows[path].schemas
        if prim and not prim.IsInPrototype() and (owner in own or not owner or owner == path):
            editable = prim.GetPath().pathString
            stays = owner in own or editable in needed or (keeps_statics and is_static)
            activity[editable] = stays or activity.get(editable, False)
    return tuple(Opinion(path, Verb.ACTIVATE if stays else Verb.DEACTIVATE) for path, stays in sorted(activity.items()))


def floor(up: Array, height: float, spared: Iterable[str] = ()) -> Repair:
    """A plane at FLOOR, which the `spared` bodies do not touch."""
    return (
        *collider(FLOOR, "Plane", frame_about(up, height * up)),
        Opinion(FLOOR, Verb.APPLY, "PhysicsFilteredPairsAPI"),
        assigned(FLOOR, names.FILTERED_PAIRS, list(spared), "rel"),
    )


def collider(path: str, type_name: str, world: Array) -> Repair:
    """A collider whose own axis is Z. `world` is its transform from its parent."""
    return (
        Opinion(path, Verb.DEFINE, type_name),
        Opinion(path, Verb.APPLY, names.COLLIDER),
        assigned(path, "xformOp:transform", world.ravel().tolist(), "matrix4d"),
        assigned(path, "xformOpOrder", ["xformOp:transform"], "token[]"),
    )


def frame_about(direction: Array, origin: Array) -> Array:
    """A transform whose Z is the direction."""
    across = np.cross(np.eye(3)[np.abs(direction).argmin()], direction)
    across /= np.linalg.norm(across)
    frame = np.eye(4)
    frame[:, :3] = across, np.cross(direction, across), direction, origin
    return frame
