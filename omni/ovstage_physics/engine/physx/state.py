"""Carrying poses, velocities and joint state across a change."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import ovphysx
from ovphysx.types import SimObjectType

from ...model.cells import Array
from ...model.changeset import Carry, Quantity
from ...model.control import BodyState
from ...model.joint_axis import Motion
from ...model.transforms import quaternion_of, rigid, rotation_matrices
from .attributes import ATTRIBUTES
from .objects import BODY_KINDS, Objects, Values, prim_of

_BODY, _LINK = BODY_KINDS
_ARTICULATION, _JOINT = SimObjectType.ARTICULATION, SimObjectType.ARTICULATION_JOINT
_POSE = ("position", "orientation")
_VELOCITY = ("linearVelocity", "angularVelocity")
_MOTION = (*_POSE, *_VELOCITY)
_JOINT_STATE = ("jointPosition", "jointVelocity")
_TARGETS = {"kinematicTargetPosition": "position", "kinematicTargetOrientation": "orientation"}
_OF_INSTANCERS = dict(zip(_MOTION, ("positions", "orientations", "velocities", "angularVelocities"), strict=True))
# More than an undisturbed body changes by in a microsecond.
_UNNOTICED = dict.fromkeys(_POSE, 2e-5) | dict.fromkeys(_VELOCITY, 1e-4) | dict.fromkeys(_JOINT_STATE, 1e-3)
# More than rounding and a solver's slack: in stage units, and in the elements of a quaternion.
_NOTICEABLE = 5e-3
_OF_ROOTS = {name: f"root{name[0].upper()}{name[1:]}" for name in _MOTION}


@dataclass(frozen=True, slots=True)
class State:
    # Links are among the bodies, since a change may turn the one into the other.
    bodies: Values = field(default_factory=lambda: defaultdict(dict))
    joints: Values = field(default_factory=lambda: defaultdict(dict))

    def at_the_start(self, rebuilt: Collection[str]) -> "State":
        """The state less what a fresh start takes from the stage: velocities, and all of what is built again."""
        for name in _VELOCITY:
            self.bodies.pop(name, None)
        for values in (*self.bodies.values(), *self.joints.values()):
            for path in rebuilt:
                values.pop(path, None)
        return self

    def overlaid_with(self, other: "State") -> "State":
        for ours, theirs in ((self.bodies, other.bodies), (self.joints, other.joints)):
            for name, values in theirs.items():
                ours[name].update(values)
        return self


def capture(objects: Objects, carry: Carry) -> State:
    paths = None if carry.paths is None else [carry.renamed.get(path, path) for path in carry.paths]
    bodies = objects.read(_BODY, (*_MOTION, "isSleeping"), paths)
    # A kinematic body that was moved since the last step is still on its way.
    kinematic = [carry.renamed.get(path, path) for path in carry.kinematic]
    for name, targets in objects.read(_BODY, list(_TARGETS), kinematic).items():
        bodies[_TARGETS[name]].update(targets)
    for name, values in objects.read(_LINK, _MOTION, paths).items():
        bodies[name].update(values)
    state = State(bodies, objects.read(_JOINT, _JOINT_STATE, paths))
    for values in (*state.bodies.values(), *state.joints.values()):
        values.update({new: values[old] for new, old in carry.renamed.items() if old in values})
        for path in carry.afresh:
            values.pop(path, None)
    _take_along(bodies, carry.shifts)
    for path, pose in carry.placed.items():
        bodies["position"][path], bodies["orientation"][path] = pose[3, :3], quaternion_of(pose)
    for path, joint in carry.joint_axes.items():
        if path not in state.joints["jointPosition"] and all(body in bodies["position"] for body in joint.bodies):
            motions = (Motion(*(bodies[name][body] for name in _MOTION)) for body in joint.bodies)
            for name, value in zip(_JOINT_STATE, joint.state(*motions), strict=True):
                state.joints[name][path] = np.array([value])
    return state


def restore(objects: Objects, saved: State, carry: Carry, *, joints: bool = True) -> tuple[str, ...]:
    """Writes the state back. Returns the links whose pose or velocity the user set to no effect."""
    _restore_bodies(objects, saved, carry)
    if not objects.read(_LINK, ["position"], carry.paths)["position"]:
        return ()
    if joints:  # first, since only their state tells the root from a link that is built in the same place
        for name, now in objects.read(_JOINT, _JOINT_STATE, carry.paths).items():
            values = _usable(saved.joints, name, carry)
            objects.write(
                _JOINT, name, {path: values[path] for path in now if np.shape(values.get(path, ())) == now[path].shape}
            )
    links = objects.read(_LINK, _MOTION, carry.paths)
    roots = objects.read(_ARTICULATION, [*_OF_ROOTS.values(), "isFixedBase"], carry.paths)
    root_links = _root_links(roots, links)
    floating = {path: link for path, link in root_links.items() if not roots["isFixedBase"][path].any()}
    for name, root_name in _OF_ROOTS.items():
        values = _usable(saved.bodies, name, carry)
        carried = {key: values[link] for key, link in floating.items() if link in values}
        prims = set(map(prim_of, carried))
        siblings = {key: value for key, value in roots[root_name].items() if prim_of(key) in prims}
        objects.write(_ARTICULATION, root_name, siblings | carried)
    if joints:
        objects.update_links(root_links)
    followers = links["position"].keys() & {*carry.placed, *(path for path, _ in carry.user_set)}
    return tuple(sorted(followers.difference(root_links.values())))


def write_bodies(objects: Objects, states: Sequence[BodyState]) -> None:
    for lane, name in enumerate(_MOTION, 1):
        objects.write(_BODY, name, {state.key: np.asarray(state[lane]) for state in states})


def take_a_tiny_step(objects: Objects, physx: ovphysx.PhysX) -> None:
    """Makes ovphysx finish what it leaves to the next step.

    In that instant a new articulation's links stand at their authored angles, and may kick whatever is there. This
    undoes it.
    """
    everything = Carry(paths=None)
    before = capture(objects, everything)
    physx.step_sync(1e-6)
    after = capture(objects, everything)
    kicked = {
        path
        for old, new in ((before.bodies, after.bodies), (before.joints, after.joints))
        for name, tolerance in _UNNOTICED.items()
        for path in _differing(old[name], new[name], tolerance)
    }
    if kicked:
        restore(objects, before, Carry(paths=sorted(kicked)))


def displaced_links(objects: Objects, saved: State, carry: Carry) -> tuple[str, ...]:
    """The links that are not where they were, though the user has put nothing anywhere."""
    was_placed = any(quantity in (Quantity.POSITION, Quantity.JOINT_POSITION) for _, quantity in carry.user_set)
    if was_placed or not saved.bodies["position"]:
        return ()
    now = objects.read(_LINK, _POSE, carry.paths)
    paths = sorted(now["position"].keys() & saved.bodies["position"].keys())
    if not paths:
        return ()
    old_places, old_turns = (np.array([saved.bodies[name][path] for path in paths]) for name in _POSE)
    places, turns = (np.array([now[name][path] for path in paths]) for name in _POSE)
    has_moved = np.abs(places - old_places) > _NOTICEABLE + 1e-5 * np.abs(places)
    turned_by = np.minimum(np.abs(turns - old_turns).max(axis=1), np.abs(turns + old_turns).max(axis=1))
    return tuple(paths[index] for index in np.flatnonzero(has_moved.any(axis=1) | (turned_by > _NOTICEABLE)))


def _take_along(bodies: Values, shifts: Mapping[str, Array]) -> None:
    """Moves each body with its frame, so that it goes on within that frame as it would have."""
    paths = [path for path in shifts if path in bodies["position"]]
    if not paths:
        return
    matrices = np.array([shifts[path] for path in paths])
    turns = rigid(matrices)[:, :3, :3]
    old = {name: np.array([bodies[name][path] for path in paths]) for name in _MOTION}
    new = {
        "position": np.einsum("ni,nij->nj", old["position"], matrices[:, :3, :3]) + matrices[:, 3, :3],
        "orientation": quaternion_of(rotation_matrices(old["orientation"]) @ turns),
        "linearVelocity": np.einsum("ni,nij->nj", old["linearVelocity"], matrices[:, :3, :3]),
        "angularVelocity": np.einsum("ni,nij->nj", old["angularVelocity"], turns),
    }
    for name, values in new.items():
        bodies[name].update(zip(paths, values, strict=True))


def _restore_bodies(objects: Objects, saved: State, carry: Carry) -> None:
    now = objects.read(_BODY, _MOTION, carry.paths)
    kinematic = set(carry.kinematic)
    for name, plural in _OF_INSTANCERS.items():
        values = _usable(saved.bodies, name, carry)
        settable = (path for path in now[name] if path in values and (name in _POSE or path not in kinematic))
        objects.write(_BODY, name, {path: values[path] for path in settable})
        for path, fresh in now[plural].items():
            if (old := saved.bodies[plural].get(path)) is not None:
                slots = carry.instancer_slots.get(path, np.arange(len(fresh)))
                slots = slots[slots < min(len(old), len(fresh))]
                slots = slots[saved.bodies["orientations"][path][slots].any(axis=1)]  # an empty slot is all zeros
                fresh[slots] = old[slots]
                objects.write(_BODY, name, {path: fresh})
    touched = kinematic.union(path for path, _ in carry.user_set)
    sleeping = saved.bodies["isSleeping"]
    awake = {path: not sleeping[path].any() for path in now["position"] if path in sleeping and path not in touched}
    objects.write_wake(awake)


def _usable(saved: Values, name: str, carry: Carry) -> dict[str, Array]:
    """The saved values, without those that the user has just set, and without NaN, which an edit may fix."""
    user_set = {path for path, quantity in carry.user_set if ATTRIBUTES[quantity] == name}
    values = {path: value for path, value in saved[name].items() if path not in user_set}
    if values and np.isfinite(np.concatenate(list(values.values()))).all():
        return values
    return {path: value for path, value in values.items() if np.isfinite(value).all()}


def _root_links(roots: Values, links: Values) -> dict[str, str]:
    """Each articulation's root link.

    ovphysx does not name an articulation's root link, but it gives that link's pose.
    """
    at: dict[bytes, list[str]] = {}
    for link, position in links["position"].items():
        at.setdefault(position.tobytes() + links["orientation"][link].tobytes(), []).append(link)

    def likeness(path: str, link: str) -> tuple[int, float]:
        """How likely the link is to be the root.

        Among robots in one place, the path tells. Among links in one place, the velocity; or the root is first.
        """
        gap = sum(np.abs(links[name][link] - roots[_OF_ROOTS[name]][path]).sum() for name in _VELOCITY)
        return len(posixpath.commonpath([prim_of(path), link])), -float(gap)

    found = {}
    for path, position in roots["rootPosition"].items():
        if candidates := at.get(position.tobytes() + roots["rootOrientation"][path].tobytes()):
            found[path] = max(candidates, key=partial(likeness, path))
    return found


def _differing(before: dict[str, Array], after: dict[str, Array], tolerance: float) -> list[str]:
    paths = [path for path in before if path in after]
    if not paths:
        return []
    change = np.abs(np.concatenate([after[path] for path in paths]) - np.concatenate([before[path] for path in paths]))
    owners = np.repeat(np.arange(len(paths)), [len(before[path]) for path in paths])
    return [paths[index] for index in np.unique(owners[change > tolerance])]
