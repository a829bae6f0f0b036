"""What goes wrong in a short run, traced to the first body and step."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from ..contract.derived import gravity
from ..contract.scene import simulated_scenes
from ..diagnose.assemblies import assembly
from ..diagnose.rule import Hit
from ..diagnose.subject import Evidence, Subject
from ..diagnose.wording import number
from ..model import names
from ..model.cells import Array
from ..model.finding import Finding
from ..model.paths import in_prototype
from ..model.readback import Poses
from ..rules.trial_run import finding_of_all, has_broken_pose, trial_explosion, trial_fell_through, trial_nan

_EXCESS_SPEED = 100.0  # m/s


_CLEAR_BELOW, _STILL_FALLING = 0.25, 1.0  # m and m/s


_STEPS_KEPT = 240  # falls are looked for in these


class Trial:
    """Takes the poses before the first step and after each."""

    def __init__(self, stage: Evidence, start: Poses, dt: float) -> None:
        self._stage, self._dt = stage, dt
        self._paths = start.paths
        self._meter = 1 / stage.units.meters_per_unit
        self._gravity = np.array(gravity(stage, next(iter(simulated_scenes(stage.rows)), None)))
        bodies = [stage.prim(path) for path in start.paths]
        self._is_dynamic = np.array([body.is_dynamic for body in bodies], bool)
        self._launch = max((math.hypot(*body.parsed("physics:velocity")) for body in bodies), default=0.0)
        self._history: list[Array] = []
        self._last, self._step = start.positions, -1
        self._was_fast = np.zeros(len(bodies), bool)
        self._failure: Finding | None = None
        self.observe(start)

    def observe(self, poses: Poses) -> None:
        self._step += 1
        if self._failure or poses.paths != self._paths:  # what follows a failure says nothing new
            return
        with np.errstate(all="ignore"):
            speeds = np.linalg.norm(poses.positions - self._last, axis=1) / self._dt
            falling = np.linalg.norm(self._gravity) * self._step * self._dt
        is_fast = self._is_dynamic & (speeds > _EXCESS_SPEED * self._meter + 2 * (self._launch + falling))
        if (is_broken := has_broken_pose(poses)).any():
            hit = Hit(f"Its pose is NaN or infinite from step {self._step} on.")
            self._failure = finding_of_all(trial_nan, poses, is_broken, hit)
        elif (is_flung := is_fast & self._was_fast).any():
            top = number(speeds[is_flung].max() / self._meter)
            hit = Hit(f"It is flung away at step {self._step - 1}, at up to {top} m/s.")
            self._failure = finding_of_all(trial_explosion, poses, is_flung, hit)
        elif self._step <= _STEPS_KEPT:
            self._history.append(poses.positions.astype(np.float32))
        self._last, self._was_fast = poses.positions, is_fast

    def findings(self, explained: set[str]) -> list[Finding]:
        """`explained` has the bodies whose lack of shapes is already reported."""
        return [*([self._failure] if self._failure else []), *self._falls(explained)]

    def _falls(self, explained: set[str]) -> Iterator[Finding]:
        if len(self._history) < 2 or not self._gravity.any() or not np.isfinite(self._gravity).all():
            return
        axis = int(np.abs(self._gravity).argmax())
        up, tracks = -np.sign(self._gravity[axis]), np.stack(self._history)
        heights = up * tracks[..., axis]
        pending = self._is_dynamic & (heights[-2] - heights[-1] > _STILL_FALLING * self._meter * self._dt)
        across = [other for other in range(3) if other != axis]
        fallen: list[tuple[int, str, Subject]] = []
        for floor, low, high in _floors(self._stage, axis) if pending.any() else ():
            bottom, top = sorted((up * low[axis], up * high[axis]))
            passed = pending & (heights[0] >= top) & (heights[-1] < bottom - _CLEAR_BELOW * self._meter)
            for index in np.flatnonzero(passed):
                step, through = int((heights[:, index] < top).argmax()), int((heights[:, index] < bottom).argmax())
                crossing = tracks[step - 1 : through + 1, index][:, across]
                if ((crossing > low[across]) & (crossing < high[across])).all():
                    pending[index] = False
                    fallen.append((step, self._paths[index], floor))
        done = set(explained)
        for step, path, floor in sorted(fallen, key=lambda each: each[:2]):
            if path not in done:
                members = assembly(self._stage.prim(path))
                is_news = explained.isdisjoint(each.path for each in members)
                done.update(each.path for each in members)
                if is_news and not any(map(_is_exempt, (floor, *members))):
                    yield trial_fell_through.finding(path, Hit(f"It falls through {floor.path} at step {step}."))


def _is_exempt(prim: Subject) -> bool:
    """Whether the stage says that some of its contacts are not to happen."""
    rows = prim.stage.rows
    for part in (*prim.ancestors(), prim, *prim.colliders):
        if part.row.targets("physics:filteredPairs") or "PhysxTriggerAPI" in part.schemas:
            return True
        if any(column in ("physics:filteredPairs", "collection:colliders") for _, column in rows.referrers(part.path)):
            return True
    return bool(prim.row.targets("physics:simulationOwner")) and len(simulated_scenes(rows)) > 1


def _floors(stage: Evidence, axis: int) -> Iterator[tuple[Subject, Array, Array]]:
    """The level, static planes, boxes and flat meshes, each with its bounds in the world."""
    for path in sorted(stage.rows.with_schema(names.COLLIDER)):
        prim = stage.prim(path)
        if in_prototype(path) or prim.body or not prim.parsed("physics:collisionEnabled") or prim.is_stencil:
            continue
        linear, origin = prim.world[:3, :3], prim.world[3, :3]
        is_vertical = np.abs(linear[:, axis]) > 0.999 * np.linalg.norm(linear, axis=1)
        if prim.type_name == "Plane" and is_vertical["XYZ".index(prim.parsed("axis"))]:
            reach = np.where(np.arange(3) == axis, 0, np.inf)
            yield prim, origin - reach, origin + reach
        elif prim.type_name == "Cube" and is_vertical.any():
            corners = np.array(list(product((-0.5, 0.5), repeat=3))) * prim.parsed("size") @ linear + origin
            yield prim, corners.min(axis=0), corners.max(axis=0)
        elif prim.type_name == "Mesh" and (points := prim.written("points")):
            corners = np.reshape(points, (-1, 3)) @ linear + origin
            if (size := np.ptp(corners, axis=0))[axis] < 0.05 * size.max():
                yield prim, corners.min(axis=0), corners.max(axis=0)
