"""Whole articulations: what they are made of, their dynamics, and their roots."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np
from ovphysx.types import SimObjectType

from ...model.cells import Array
from ...model.control import Axes, BodyState, BuiltRobot, Dynamics
from ...model.errors import EngineError
from ...model.transforms import rotation_matrices
from .channel import Group
from .objects import Objects, prim_of

_ROBOT = SimObjectType.ARTICULATION
_AXES = "dofJointPath"
_DYNAMICS = {
    Dynamics.GRAVITY: ("gravityForce",),
    Dynamics.MASS_MATRIX: ("massMatrix",),
    Dynamics.JACOBIAN: ("jacobian",),
    Dynamics.ROOT_POSE: ("rootPosition", "rootOrientation"),
    Dynamics.ROOT_VELOCITY: ("rootLinearVelocity", "rootAngularVelocity"),
}
_ROOT_STATE = ("rootPosition", "rootOrientation", "rootLinearVelocity", "rootAngularVelocity")


def built_robots(objects: Objects) -> list[BuiltRobot]:
    found = objects.read(_ROBOT, ("linkCount", "dofCount", "isFixedBase"))
    # ovphysx lists links and joints robot by robot, and does not say where one ends.
    links = iter(objects.read(SimObjectType.ARTICULATION_LINK, ["mass"])["mass"])
    joints = objects.read(SimObjectType.ARTICULATION_JOINT, ["jointPosition"])["jointPosition"]
    listed_axes = (joint for joint, positions in joints.items() for _ in range(positions.size))
    ordered = {
        joint: axes for group in objects.groups(_ROBOT, (_AXES,)) for axes in _axes_in(objects, group) for joint in axes
    }
    counts, robots = Counter(map(prim_of, found["linkCount"])), []
    for key, count in found["linkCount"].items():
        own, axes = tuple(islice(links, int(count))), list(islice(listed_axes, int(found["dofCount"][key])))
        name = key if counts[prim_of(key)] == 1 else f"{prim_of(key)}#{own[0]}"
        robots.append(BuiltRobot(name, bool(found["isFixedBase"][key]), own, ordered.get(axes[0], ()) if axes else ()))
    return robots


def dynamics(objects: Objects, keys: tuple[str, ...], which: Dynamics) -> Array:
    """One flat row for each of some robots that are alike."""
    pieces: dict[str, dict[str, Array]] = {attribute: {} for attribute in _DYNAMICS[which]}
    for attribute, rows in pieces.items():
        groups = objects.groups(_ROBOT, (attribute,), keys)
        values = (row for group in groups for row in group.values)
        rows.update(zip(_keys_of(objects, groups, keys, by_shape=attribute not in _ROOT_STATE), values, strict=True))
    try:
        return np.hstack([np.array([rows[key] for key in keys], np.float64) for rows in pieces.values()])
    except KeyError as missing:
        raise EngineError(
            f"ovphysx gives no {_DYNAMICS[which][0]} for {missing}. It has none of over 65,535 numbers."
        ) from None


def write_roots(objects: Objects, states: Sequence[BodyState]) -> None:
    keys = tuple(state.key for state in states)
    for place, attribute in enumerate(_ROOT_STATE, 1):
        groups, new = objects.groups(_ROBOT, (attribute,), keys), {state.key: state[place] for state in states}
        rows = ((path, row) for group in groups for path, row in zip(group.paths, group.values, strict=True))
        named = zip(_keys_of(objects, groups, keys, by_shape=False), rows, strict=True)
        objects.write(_ROBOT, attribute, {path: new.get(key, row) for key, (path, row) in named})


def _keys_of(objects: Objects, groups: list[Group], keys: tuple[str, ...], *, by_shape: bool) -> list[str]:
    """The key of each row. ovphysx gives all the articulations of a root prim, and names each by that prim.

    They come in the order in which they were built or, `by_shape`, in a group for each topology.
    """
    paths = [path for group in groups for path in group.paths]
    if not any("#" in key for key in keys):
        return paths
    roots = set(map(prim_of, keys))
    robots = [robot for robot in built_robots(objects) if prim_of(robot.key) in roots]
    if by_shape and len(groups) < len(robots):
        shapes: dict[object, list[BuiltRobot]] = {}
        for robot in robots:
            shapes.setdefault((robot.is_fixed, len(robot.links), len(robot.axes)), []).append(robot)
        if len(shapes) != len(groups):
            raise EngineError(
                f"ovphysx does not say which dynamics are whose below {min(roots)}. Give each robot its own root API."
            )
        robots = [robot for alike in shapes.values() for robot in alike]
    turns = {root: iter([robot.key for robot in robots if prim_of(robot.key) == root]) for root in roots}
    return [next(turns[prim_of(path)], path) for path in paths]


def _axes_in(objects: Objects, group: Group) -> list[Axes]:
    return [tuple(map(objects.path_of, filter(None, row))) for row in group.values.tolist()]


def centres_of_mass(objects: Objects, links: tuple[str, ...]) -> Array:
    found = objects.read(SimObjectType.ARTICULATION_LINK, ("centerOfMassPosition", "orientation"), links)
    centres, turns = (
        np.array([found[name][link] for link in links]) for name in ("centerOfMassPosition", "orientation")
    )
    in_the_world: Array = np.einsum("ni,nij->nj", centres, rotation_matrices(turns))
    return in_the_world
