"""The poses of bodies over time, and how far two such motions are apart."""

from typing import NamedTuple

import numpy as np

from ..analysis.geometry import unit
from ..model.cells import Array
from ..rollout.runner import Rollout

FAR = 1e3  # times the tolerance, for a pose that is not finite
_MOST_POSES = 2_000_000  # that a reference records


class Motion(NamedTuple):
    """In metres, in our world's frame."""

    times: Array
    bodies: tuple[str, ...]
    positions: Array  # (times, bodies, 3)
    orientations: Array  # (times, bodies, 4), as (x, y, z, w)

    @classmethod
    def of(cls, rollout: Rollout) -> "Motion":
        trace = rollout.trace
        positions = trace.positions.astype(float) * rollout.units.meters_per_unit
        return cls(trace.times, trace.bodies, positions, trace.orientations.astype(float))

    def at(self, times: Array, like: "Motion") -> "Motion":
        """At those times, with the bodies of `like`. One that it lacks was not built, and stays where it starts."""
        place = np.interp(times, self.times, np.arange(len(self.times)))
        before = place.astype(int)
        after, share = np.minimum(before + 1, len(self.times) - 1), (place - before)[:, None, None]
        first, second = self.orientations[before], self.orientations[after]
        second = second * np.where((first * second).sum(axis=2, keepdims=True) < 0, -1, 1)
        own = (
            self.positions[before] + share * (self.positions[after] - self.positions[before]),
            unit(first + share * (second - first)),
        )
        column_of = {body: column for column, body in enumerate(self.bodies)}
        kept = [column for column, body in enumerate(like.bodies) if body in column_of]
        found = [np.repeat(values[:1], len(times), axis=0) for values in (like.positions, like.orientations)]
        for values, its in zip(found, own, strict=True):
            values[:, kept] = its[:, [column_of[like.bodies[column]] for column in kept]]
        return Motion(times, like.bodies, *found)


class Tolerance(NamedTuple):
    metres: float
    radians: float
    share: float | Array = 0.0  # of the way that each body has gone, which adds to both
    seconds: float = 0.0  # by which one side may be ahead


class Distances(NamedTuple):
    """Each is (times, bodies)."""

    metres: Array
    radians: Array
    of_metres: Array  # over the tolerance
    of_radians: Array

    @property
    def ratios(self) -> Array:
        return np.asarray(np.maximum(self.of_metres, self.of_radians))


def distances(ours: Motion, theirs: Motion, tolerance: Tolerance) -> Distances:
    """At our times, for their bodies."""
    own, aligned = ours.at(ours.times, theirs), theirs.at(ours.times, theirs)
    shifts = (0, -tolerance.seconds, tolerance.seconds) if tolerance.seconds else (0,)
    others = [theirs.at(ours.times + shift, theirs) for shift in shifts]
    metres, radians = np.min([_apart(*own[2:], *other[2:]) for other in others], axis=0)
    earlier = (np.concatenate([values[:1], values[:-1]]) for values in aligned[2:])
    gone, turned = np.nan_to_num(_apart(*aligned[2:], *earlier)).cumsum(axis=1) * tolerance.share
    ratios = (metres / (tolerance.metres + gone), radians / (tolerance.radians + turned))
    # Two runs that have both blown up are not told apart.
    is_lost = np.isnan(own.positions).any(axis=2) & np.isnan(aligned.positions).any(axis=2)
    return Distances(metres, radians, *(np.nan_to_num(ratio, nan=FAR).clip(max=FAR) * ~is_lost for ratio in ratios))


def stride_for(steps: int, bodies: int) -> int:
    """Every how many steps a reference records its poses."""
    return 1 + steps * bodies // _MOST_POSES


def _apart(positions: Array, orientations: Array, other_positions: Array, other_orientations: Array) -> Array:
    chords = np.minimum(*(np.linalg.norm(orientations + sign * other_orientations, axis=2) for sign in (1, -1)))
    return np.array([np.linalg.norm(positions - other_positions, axis=2), 4 * np.arcsin((chords / 2).clip(max=1))])
