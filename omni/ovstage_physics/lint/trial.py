"""The record of a short run, for the rules that judge it."""

import math
from typing import NamedTuple

import numpy as np

from ..contract.derived import gravity
from ..contract.scene import simulated_scenes
from ..model.cells import Array
from ..model.readback import LogLine, Poses
from .subject import Evidence

_EXCESS_SPEED = 100.0  # m/s
_STEPS_KEPT = 240


class Onset(NamedTuple):
    """When something first went wrong, and with which bodies."""

    step: int
    bodies: tuple[str, ...]
    speed: float = math.nan  # of the fastest of them, in m/s


class Trial:
    """Takes the poses before the first step and after each. What follows a NaN or a fling says nothing new."""

    def __init__(self, stage: Evidence, start: Poses, dt: float) -> None:
        bodies = [stage.prim(path) for path in start.paths]
        self.stage = stage
        self.dt = dt
        self.paths = start.paths
        self.is_dynamic = np.array([body.is_dynamic for body in bodies], bool)
        self.gravity = np.array(gravity(stage, next(iter(simulated_scenes(stage.rows)), None)))
        self.positions: list[Array] = []  # at the start, and after each of the first steps
        self.first_nan: Onset | None = None
        self.first_fling: Onset | None = None
        self.log: list[LogLine] = []  # from the load on
        self._launch = max((math.hypot(*body.parsed("physics:velocity")) for body in bodies), default=0.0)
        self._last, self._step = start.positions, -1
        self._was_fast = np.zeros(len(bodies), bool)

    def observe(self, poses: Poses) -> None:
        self._step += 1
        if self.first_nan or self.first_fling or poses.paths != self.paths:
            return
        meters = self.stage.units.meters_per_unit
        with np.errstate(all="ignore"):
            speeds = np.linalg.norm(poses.positions - self._last, axis=1) / self.dt
            falling = np.linalg.norm(self.gravity) * self._step * self.dt
        is_fast = self.is_dynamic & (speeds > _EXCESS_SPEED / meters + 2 * (self._launch + falling))
        is_flung = is_fast & self._was_fast
        if broken := bodies_without_pose(poses):
            self.first_nan = Onset(self._step, broken)
        elif is_flung.any():
            self.first_fling = Onset(self._step - 1, _chosen(poses, is_flung), speeds[is_flung].max() * meters)
        elif self._step <= _STEPS_KEPT:
            self.positions.append(poses.positions.astype(np.float32))
        self._last, self._was_fast = poses.positions, is_fast


def bodies_without_pose(poses: Poses) -> tuple[str, ...]:
    """The bodies whose pose is NaN or infinite."""
    return _chosen(poses, ~np.isfinite(np.hstack([poses.positions, poses.orientations])).all(axis=1))


def _chosen(poses: Poses, is_chosen: Array) -> tuple[str, ...]:
    return tuple(sorted(poses.paths[index] for index in np.flatnonzero(is_chosen)))
