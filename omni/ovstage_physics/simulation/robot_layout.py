"""The robots that the engine built, with the names, units and order that users see."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from ..contract import joints
from ..contract.view import StageView
from ..model.control import AxisName, BuiltRobot
from ..model.errors import InputError
from ..model.paths import lineage

_MOST_NAMED = 3


@dataclass(frozen=True)
class Robot:
    built: BuiltRobot
    stage: StageView

    @property
    def path(self) -> str:
        """The prim that has its root API. Where that gives several articulations, its root link."""
        return self.built.key.rpartition("#")[2]

    @property
    def root_prim(self) -> str:
        return self.built.key.partition("#")[0]

    def is_at(self, wanted: list[str]) -> bool:
        """Whether its root API or its root link is at or below a path that matches those names."""
        paths = (self.root_prim, self.built.links[0])
        return any(_matches(above, wanted) for path in paths for above in lineage(path))

    @cached_property
    def axes(self) -> list[AxisName]:
        """In the order of the engine's dynamics."""
        axes: list[AxisName] = []
        for joint, count in Counter(self.built.axes).items():
            instances = joints.moving_axes(self.stage.prim(joint))
            axes += (
                AxisName(joint, instances[index] if len(instances) == count else f"axis{index}")
                for index in range(count)
            )
        return axes

    @cached_property
    def scope(self) -> str:
        """The prim that has all of its links and joints below it."""
        return posixpath.commonpath([posixpath.dirname(path) for path in (*self.built.links, *self.built.axes)])

    @cached_property
    def links(self) -> list[str]:
        """Breadth first, as the engine's Jacobian has them."""
        depths: dict[str, int] = {}
        graph = self.stage.graph
        for link in self.built.links:  # which are depth first, so a link's parent is the latest that is joined to it
            held_by = (joint for joint in graph.joints_on(link) if joints.can_articulate(self.stage.prim(joint)))
            neighbours = {body for joint in held_by for body in graph.bodies_of(joint)}
            depths[link] = next((depths[earlier] + 1 for earlier in reversed(depths) if earlier in neighbours), 0)
        return sorted(depths, key=depths.__getitem__)

    def within(self, path: str) -> str:
        """A part's path from the scope, which is the same for robots that are alike."""
        return path.removeprefix(self.scope).lstrip("/")

    @cached_property
    def form(self) -> tuple[bool, frozenset[tuple[str, str]], frozenset[str]]:
        """What robots that are alike have in common."""
        axes = frozenset((self.within(joint), instance) for joint, instance in self.axes)
        return self.built.is_fixed, axes, frozenset(map(self.within, self.built.links))


def axis_names(robot: Robot) -> tuple[str, ...]:
    """Each joint's own name, or its path where two share one, and then the axis where it has several."""
    counts = Counter(robot.built.axes)
    namesakes = Counter(posixpath.basename(joint) for joint in counts)
    names = []
    for joint, instance in robot.axes:
        name = posixpath.basename(joint) if namesakes[posixpath.basename(joint)] == 1 else robot.within(joint)
        names.append(name if counts[joint] == 1 else f"{name}:{instance}")
    return tuple(names)


def matching(robots: Sequence[Robot], pattern: str | None) -> list[Robot]:
    """The robots at or below the paths that match, in their natural order. They must be alike."""
    if not robots:
        raise InputError("The engine built no articulation. findings() says why, if the stage has one.")
    wanted = None if pattern is None else pattern.strip("/").split("/")
    found = [robot for robot in robots if pattern in (None, "/") or robot.is_at(wanted or [])]
    if not found:
        raise InputError(
            f"No articulation is at or below {pattern}. The engine built: {_listed(robot.path for robot in robots)}."
        )
    found.sort(key=natural_order)
    require_alike(found)
    return found


def natural_order(robot: Robot) -> list[int | str]:
    """A key that puts env2 before env10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", robot.built.key)]


def require_alike(robots: Sequence[Robot]) -> None:
    first = robots[0]
    if other := next((robot for robot in robots if robot.form != first.form), None):
        raise InputError(
            f"{first.path} and {other.path} are not alike: {_difference(first, other)}. "
            "Ask for each kind of robot with a pattern of its own."
        )


def _matches(path: str, wanted: list[str]) -> bool:
    parts = path[1:].split("/")
    return len(parts) == len(wanted) and all(map(fnmatchcase, parts, wanted))


def _difference(first: Robot, other: Robot) -> str:
    (is_fixed, axes, links), (other_is_fixed, other_axes, other_links) = first.form, other.form
    if axes != other_axes:
        return (
            f"only one has the axis {_listed(sorted(f'{joint} ({instance})' for joint, instance in axes ^ other_axes))}"
        )
    if is_fixed != other_is_fixed:
        return "only one has a fixed base"
    return f"only one has the link {_listed(sorted(links ^ other_links))}"


def _listed(names: Iterable[str]) -> str:
    everything = list(names)
    more = f" and {len(everything) - _MOST_NAMED:,} more" if len(everything) > _MOST_NAMED else ""
    return ", ".join(everything[:_MOST_NAMED]) + more
