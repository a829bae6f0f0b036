"""Whole articulations: what they are made of, their dynamics, and their roots."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from ovphysx.types import SimObjectType

from ...model.cells import Array
from ...model.control import BuiltRobot, Dynamics, RootState
from ...model.errors import EngineError
from ...model.transforms import rotation_matrices
from .objects import Objects

_ROBOT = SimObjectType.ARTICULATION
_DYNAMICS = {
    Dynamics.GRAVITY: ("gravityForce",),
    Dynamics.MASS_MATRIX: ("massMatrix",),
    Dynamics.JACOBIAN: ("jacobian",),
    Dynamics.ROOT_POSE: ("rootPosition", "rootOrientation"),
}
_ROOT_STATE = ("rootPosition", "rootOrientation", "rootLinearVelocity", "rootAngularVelocity")


def built_robots(objects: Objects) -> list[BuiltRobot]:
    found = objects.read(_ROBOT, ("linkCount", "isFixedBase", "dofJointPath"))
    # ovphysx lists the links robot by robot, and does not say where one ends.
    links = iter(objects.read(SimObjectType.ARTICULATION_LINK, ["mass"])["mass"])
    return [
        BuiltRobot(
            key,
            bool(found["isFixedBase"][key]),
            tuple(islice(links, int(count))),
            tuple(objects.path_of(joint) for joint in np.ravel(found["dofJointPath"].get(key, ())).tolist() if joint),
        )
        for key, count in found["linkCount"].items()
    ]


def dynamics(objects: Objects, keys: tuple[str, ...], which: Dynamics) -> Array:
    """One flat row for each of some robots that are alike."""
    pieces: dict[str, dict[str, Array]] = {attribute: {} for attribute in _DYNAMICS[which]}
    for group in objects.groups(_ROBOT, _DYNAMICS[which], keys):
        pieces[objects.name_of(group.attribute)].update(zip(group.paths, group.values, strict=True))
    try:
        return np.hstack([np.array([rows[key] for key in keys], np.float64) for rows in pieces.values()])
    except KeyError as missing:
        raise EngineError(
            f"ovphysx gives no {_DYNAMICS[which][0]} for {missing}. It has none of over 65,535 numbers."
        ) from None


def write_roots(objects: Objects, states: Sequence[RootState]) -> None:
    now = objects.read(_ROBOT, _ROOT_STATE, [state.key for state in states])
    for place, attribute in enumerate(_ROOT_STATE, 1):
        objects.write(_ROBOT, attribute, now[attribute] | {state.key: state[place] for state in states})


def centres_of_mass(objects: Objects, links: tuple[str, ...]) -> Array:
    found = objects.read(SimObjectType.ARTICULATION_LINK, ("centerOfMassPosition", "orientation"), links)
    centres, turns = (
        np.array([found[name][link] for link in links]) for name in ("centerOfMassPosition", "orientation")
    )
    in_the_world: Array = np.einsum("ni,nij->nj", centres, rotation_matrices(turns))
    return in_the_world
