"""The robots of a running simulation, through its edits."""

from collections.abc import Callable

from ..contract.view import StageView
from ..engine.interface import Readings
from ..model.changeset import ChangeSet
from ..model.control import AxisName
from ..model.rows import Rows
from .robot_layout import Robot


class RobotIndex:
    """It asks the engine only when an edit may have changed what there is."""

    def __init__(self, rows: Callable[[], Rows]) -> None:
        self.revision = 0
        self._rows = rows
        self._robots: list[Robot] | None = None
        self._by_joint: dict[str, Robot] = {}
        self._renames: list[tuple[int, dict[str, str]]] = []  # with the revision that each came after

    def follow(self, changeset: ChangeSet) -> None:
        if renamed := {old: new for new, old in changeset.carry.renamed.items()}:
            self._renames.append((self.revision, renamed))
        if (
            changeset.reattach
            or changeset.rebuilds_joints
            or any(ordinal.deleted_rows for ordinal in changeset.ordinals)
        ):
            self.forget()

    def forget(self) -> None:
        self._robots = None
        self.revision += 1

    def robots(self, engine: Readings) -> list[Robot]:
        if self._robots is None:
            stage = StageView(self._rows())
            self._robots = [Robot(built, stage) for built in engine.robots()]
            self._by_joint = {joint: robot for robot in self._robots for joint in robot.built.axes}
        return self._robots

    def axes(self, engine: Readings) -> list[AxisName]:
        return [axis for robot in self.robots(engine) for axis in robot.axes]

    def robot_with(self, joint: str, engine: Readings) -> Robot | None:
        self.robots(engine)
        return self._by_joint.get(joint)

    def path_now(self, path: str, revision: int) -> str:
        """Where a body or a joint is that was at that path in an earlier revision."""
        for since, renamed in self._renames:
            path = renamed.get(path, path) if since >= revision else path
        return path
