"""What a test or an experiment adds to a stage, or takes from it, as repairs."""

from collections.abc import Iterable

import numpy as np

from ..contract.view import StageView
from ..lint.repairs import assigned
from ..model import names
from ..model.cells import Array
from ..model.repair import Opinion, Repair, Verb
from ..model.transforms import quaternion_of, rigid

FLOOR = "/OvstagePhysicsFloor"


def is_fixture(path: str) -> bool:
    """Whether we added the prim, so that the user's stage is not to be blamed for it."""
    return "/OvstagePhysics" in path


def mount(stage: StageView, body: str, path: str) -> Repair:
    """A fixed joint at `path`, which holds a body where it is."""
    pose = rigid(stage.graph.world(body))
    return (
        Opinion(path, Verb.DEFINE, "PhysicsFixedJoint"),
        assigned(path, names.BODY1, [body], "rel"),
        assigned(path, "physics:localPos0", pose[3, :3].tolist(), "point3f"),
        assigned(path, "physics:localRot0", quaternion_of(pose).tolist(), "quatf"),
    )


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
