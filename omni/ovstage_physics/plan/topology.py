"""How rows hang together, before a change and after it."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from ..model import names
from ..model.paths import is_under, lineage
from ..model.row_diff import Before, Change
from ..model.rows import Row, Rows
from ..model.transforms import is_usable, world_matrix


class Topology:
    """Every answer costs in proportion to the prims involved, never to the stage."""

    def __init__(self, rows: Rows, changes: Mapping[str, Change]) -> None:
        self.rows = rows
        self.changes = changes
        self.before = Before(rows, changes)

    def versions(self, path: str) -> list[Row]:
        change = self.changes.get(path)
        return [row for row in (change.old if change else None, self.rows.get(path)) if row]

    def has(self, path: str, schema: str) -> bool:
        change = self.changes.get(path)
        return self.rows.has_schema(path, schema) or bool(change and change.old and schema in change.old.schemas)

    def is_joint(self, path: str) -> bool:
        return any(row.type_name in names.JOINT_TYPES for row in self.versions(path))

    def is_kinematic(self, path: str) -> bool:
        row = self.rows.get(path)
        return row is not None and names.RIGID_BODY in row.schemas and bool(row.get("physics:kinematicEnabled"))

    def nearest(self, path: str, schema: str) -> str | None:
        return next((each for each in lineage(path) if self.has(each, schema)), None)

    def bodies_under(self, path: str) -> list[str]:
        return [each for each in self.rows.tree.under(path) if self.rows.has_schema(each, names.RIGID_BODY)]

    def bodies_of(self, joint: str) -> list[str]:
        ends = (target for row in self.versions(joint) for column in names.JOINT_ENDS for target in row.targets(column))
        return [body for end in ends if (body := self.nearest(end, names.RIGID_BODY))]

    def joints_on(self, path: str) -> list[str]:
        return [joint for joint, column in self.rows.referrers(path) if column in names.JOINT_ENDS]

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
        """The bodies and joints that are joined to a body or joint, directly or not."""
        seen, pending = {path}, [path]
        while pending:
            yield (current := pending.pop())
            if self.is_joint(current):
                neighbours = self.bodies_of(current)
            else:
                neighbours = [joint for part in self.rows.tree.under(current) for joint in self.joints_on(part)]
            pending += [each for each in neighbours if each not in seen]
            seen.update(neighbours)

    def is_articulated(self, path: str) -> bool:
        """Whether a body or joint may be part of an articulation."""
        roots = (table for table in self.rows.tables() if names.ARTICULATION_ROOT in table.layout.schemas)
        return any(roots) and any(self.nearest(each, names.ARTICULATION_ROOT) for each in self.assembly(path))

    def moves_rigidly(self, path: str) -> bool:
        old, new = world_matrix(self.before, path), world_matrix(self.rows, path)
        if not (is_usable(old) and is_usable(new)):
            return False
        motion = np.linalg.solve(old[:3, :3], new[:3, :3])
        return bool(np.linalg.det(motion) > 0 and np.allclose(motion @ motion.T, np.eye(3), atol=1e-5, rtol=0))

    def is_instanced_by_points(self, path: str) -> bool:
        """Whether the prim lies in, or above, a point instancer or one of its prototypes."""
        instancers = self.rows.of_type(names.POINT_INSTANCER)
        anchors = (
            each for instancer in instancers for each in (instancer, *self.rows[instancer].targets("prototypes"))
        )
        return any(is_under(path, anchor) or is_under(anchor, path) for anchor in anchors)
