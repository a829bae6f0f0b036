"""Bodies, the joints between them, and what those tie together."""

from collections.abc import Callable, Iterator

import numpy as np

from . import names
from .cells import Array
from .paths import ROOT, lineage
from .rows import Row, Rows
from .transforms import rotation_matrices, unscaled, world_matrix


class JointGraph:
    """The joints of some rows. An answer costs in proportion to the prims involved, never to the stage.

    It keeps the transforms that it works out, so it serves only until the rows change.
    """

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self._worlds: dict[str, Array] = {}

    def versions(self, path: str) -> list[Row]:
        """The rows that count as the prim's. A graph that spans a change has two."""
        return [self.rows[path]] if path in self.rows else []

    def has(self, path: str, schema: str) -> bool:
        return self.rows.has_schema(path, schema)

    def is_joint(self, path: str) -> bool:
        return any(row.type_name in names.JOINT_TYPES for row in self.versions(path))

    def nearest(self, path: str, schema: str) -> str | None:
        """The first prim at or above the path that has the schema."""
        return next((ancestor for ancestor in lineage(path) if self.has(ancestor, schema)), None)

    def body_of(self, path: str) -> str | None:
        """The rigid body that the prim is, or is a part of."""
        return self.nearest(path, names.RIGID_BODY)

    def parts(self, path: str) -> Iterator[str]:
        """The prim and the rows below it, less those of other bodies."""
        yield path
        for child in self.rows.tree.children(path):
            if not self.rows.has_schema(child, names.RIGID_BODY):
                yield from self.parts(child)

    def bodies_of(self, joint: str) -> list[str]:
        """The body at each end of a joint that has one."""
        bodies = (self.body_of(end) for row in self.versions(joint) for end in ends_of(row))
        return [body for body in bodies if body]

    def joints_naming(self, path: str) -> list[str]:
        """The joints that have this very prim as an end."""
        referrers = (referrer for referrer, column in self.rows.referrers(path) if column in names.JOINT_ENDS)
        return [referrer for referrer in referrers if self.is_joint(referrer)]

    def joints_on(self, body: str, *, with_nested: bool = False) -> list[str]:
        """The joints that name a body or one of its parts. `with_nested` adds those of the bodies below it."""
        parts = self.rows.tree.under(body) if with_nested else self.parts(body)
        return [joint for part in parts for joint in self.joints_naming(part)]

    def connected(
        self, start: str, *, through: Callable[[str], bool] | None = None, with_nested: bool = False
    ) -> Iterator[str]:
        """A body or joint, then the bodies and joints that it leads to. It takes only those that `through` accepts."""
        seen, pending = {start}, [start]
        while pending:
            current = pending.pop()
            yield current
            if self.is_joint(current):
                neighbours = self.bodies_of(current)
            else:
                neighbours = self.joints_on(current, with_nested=with_nested)
            for neighbour in neighbours:
                if neighbour not in seen:
                    seen.add(neighbour)
                    if through is None or through(neighbour):
                        pending.append(neighbour)

    def world(self, path: str) -> Array:
        """The prim's authored transform in world space."""
        return world_matrix(self.rows, path, self._worlds)

    def joint_frames(self, joint: str) -> tuple[Array, Array]:
        """The joint's two frames as authored, in world space and without scale."""
        row = self.rows[joint]
        first, second = ends_of(row)
        return self._frame(row, 0, first), self._frame(row, 1, second)

    def _frame(self, joint: Row, side: int, end: str) -> Array:
        world = self.world(end)
        place = joint.get(f"physics:localPos{side}", [0, 0, 0])
        turn = joint.get(f"physics:localRot{side}", [0, 0, 0, 1])
        with np.errstate(all="ignore"):
            frame = unscaled(world)
            frame[3, :3] += place @ world[:3, :3]
            if any(turn[:3]):
                frame[:3, :3] = rotation_matrices(turn / np.linalg.norm(turn)) @ frame[:3, :3]
        return frame


def ends_of(joint: Row) -> tuple[str, str]:
    """The two prims that a joint names. The root stands for the world."""
    first, second = (next(iter(joint.targets(column)), ROOT) for column in names.JOINT_ENDS)
    return first, second
