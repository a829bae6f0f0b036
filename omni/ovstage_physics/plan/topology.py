"""How rows hang together, before a change and after it."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from ..model import names
from ..model.joint_graph import JointGraph
from ..model.paths import is_under
from ..model.row_diff import Before, RowDiff
from ..model.rows import Row, Rows
from ..model.transforms import is_usable, world_matrix


class Topology(JointGraph):
    """The joint graph across a change: a prim has what either of its versions has."""

    def __init__(self, rows: Rows, changes: Mapping[str, RowDiff]) -> None:
        super().__init__(rows)
        self.changes = changes
        self.before = Before(rows, changes)

    def versions(self, path: str) -> list[Row]:
        change = self.changes.get(path)
        return [row for row in (change.old if change else None, self.rows.get(path)) if row]

    def has(self, path: str, schema: str) -> bool:
        change = self.changes.get(path)
        return self.rows.has_schema(path, schema) or bool(change and change.old and schema in change.old.schemas)

    def is_kinematic(self, path: str) -> bool:
        row = self.rows.get(path)
        return row is not None and names.RIGID_BODY in row.schemas and bool(row.get("physics:kinematicEnabled"))

    def bodies_under(self, path: str) -> list[str]:
        return [below for below in self.rows.tree.under(path) if self.rows.has_schema(below, names.RIGID_BODY)]

    def joints_once_on(self, path: str) -> list[str]:
        """The changed joints that named the path before their change."""
        return self._former_joints.get(path, [])

    @cached_property
    def _former_joints(self) -> dict[str, list[str]]:
        joints: dict[str, list[str]] = {}
        for path, change in self.changes.items():
            if change.old:
                for end in (end for column in names.JOINT_ENDS for end in change.old.targets(column)):
                    joints.setdefault(end, []).append(path)
        return joints

    def assembly(self, path: str) -> Iterator[str]:
        """All that an edit to a body or joint may disturb. To be safe, no joint is left out, and no nested body."""
        return self.connected(path, with_nested=True)

    def is_articulated(self, path: str) -> bool:
        """Whether a body or joint may be part of an articulation."""
        roots = (table for table in self.rows.tables() if names.ARTICULATION_ROOT in table.layout.schemas)
        return any(roots) and any(self.nearest(member, names.ARTICULATION_ROOT) for member in self.assembly(path))

    def moves_rigidly(self, path: str) -> bool:
        old, new = world_matrix(self.before, path), self.world(path)
        if not (is_usable(old) and is_usable(new)):
            return False
        motion = np.linalg.solve(old[:3, :3], new[:3, :3])
        return bool(np.linalg.det(motion) > 0 and np.allclose(motion @ motion.T, np.eye(3), atol=1e-5, rtol=0))

    def is_instanced_by_points(self, path: str) -> bool:
        """Whether the prim lies in, or above, a point instancer or one of its prototypes."""
        instancers = self.rows.of_type(names.POINT_INSTANCER)
        anchors = (
            anchor for instancer in instancers for anchor in (instancer, *self.rows[instancer].targets("prototypes"))
        )
        return any(is_under(path, anchor) or is_under(anchor, path) for anchor in anchors)
