"""What goes wrong in a run."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ..contract.scene import simulated_scenes
from ..lint.assemblies import assembly
from ..lint.rule import Hit, Reads, rule
from ..lint.subject import Evidence, Subject
from ..lint.trial import Trial, bodies_without_pose
from ..lint.wording import number
from ..model import names
from ..model.cells import Array
from ..model.finding import Severity
from ..model.paths import in_prototype

_CLEAR_BELOW, _STILL_FALLING = 0.25, 1.0  # m and m/s
_BLOW_UP_SIGNS = ("Invalid PhysX transform", "non-finite bounds")


@rule(
    "trial-nan",
    Severity.ERROR,
    reads=Reads.RUN,
    log_signs=_BLOW_UP_SIGNS,
    fix="Mend the other findings first. Then look at this body's mass and inertia, and at its joints' drives.",
)
def trial_nan(trial: Trial) -> Iterator[Hit]:
    """A body's pose stops being a number in the trial run.

    An infinite or NaN setting, or forces that overflow, spread from this body to all that it touches.
    """
    if onset := trial.first_nan:
        yield Hit(f"Its pose is NaN or infinite from step {onset.step} on.", prims=onset.bodies, affected=onset.bodies)


@rule(
    "pose-nan",
    Severity.ERROR,
    reads=Reads.STAGE,
    fix="Run `ovstage-physics check`, which traces it to the first body and step.",
)
def pose_nan(stage: Evidence) -> Iterator[Hit]:
    """A body's pose has stopped being a number.

    Values that are finite but extreme, or forces that overflow, spread from one body to all that it touches.
    """
    if stage.seconds and (bodies := bodies_without_pose(stage.poses())):
        yield Hit(f"Its pose is NaN or infinite after {stage.seconds:.3g} s.", prims=bodies)


@rule(
    "trial-explosion",
    Severity.ERROR,
    reads=Reads.RUN,
    log_signs=_BLOW_UP_SIGNS,
    fix="Look for shapes that overlap at the start, for joints that fight, and for drives too stiff for a light link.",
)
def trial_explosion(trial: Trial) -> Iterator[Hit]:
    """A body is flung away in the trial run.

    For two steps running, it moves 100 m/s faster than gravity and the authored velocities can account for.
    """
    if onset := trial.first_fling:
        message = f"It is flung away at step {onset.step}, at up to {number(onset.speed)} m/s."
        yield Hit(message, prims=onset.bodies, affected=onset.bodies)


@rule(
    "trial-fell-through",
    Severity.WARNING,
    reads=Reads.RUN,
    explained_by=["collider-without-geometry", "shape-not-built", "body-without-collider", "body-default-mass"],
    fix="Give it a collider that is enabled. If it is fast, thicken the floor or enable CCD on the body and the scene.",
)
def trial_fell_through(trial: Trial) -> Iterator[Hit]:
    """A body falls through a static floor in the trial run.

    It has no shape that collides, or it crosses a thin floor within one step. A body that is filtered on purpose, or
    that falls past the edge, is not reported.
    """
    seen: set[str] = set()
    for step, path, floor in sorted(_falls(trial), key=lambda fall: fall[:2]):
        if path in seen:
            continue
        members = assembly(trial.stage.prim(path))
        seen.update(body.path for body in members)
        if not any(map(_is_exempt, (floor, *members))):
            parts = [part.path for body in members for part in body.parts()]
            yield Hit(
                f"It falls through {floor.path} at step {step}.", prims=(path,), affected=(path,), explained_at=parts
            )


def _falls(trial: Trial) -> Iterator[tuple[int, str, Subject]]:
    """The step, the body and the floor of each fall."""
    if len(trial.positions) < 2 or not trial.gravity.any() or not np.isfinite(trial.gravity).all():
        return
    meter, axis = 1 / trial.stage.units.meters_per_unit, int(np.abs(trial.gravity).argmax())
    up, tracks = -np.sign(trial.gravity[axis]), np.stack(trial.positions)
    heights = up * tracks[..., axis]
    pending = trial.is_dynamic & (heights[-2] - heights[-1] > _STILL_FALLING * meter * trial.dt)
    if not pending.any():
        return
    across = [other for other in range(3) if other != axis]
    for floor, low, high in _floors(trial.stage, axis):
        bottom, top = sorted((up * low[axis], up * high[axis]))
        passed = pending & (heights[0] >= top) & (heights[-1] < bottom - _CLEAR_BELOW * meter)
        for index in np.flatnonzero(passed):
            step, through = int((heights[:, index] < top).argmax()), int((heights[:, index] < bottom).argmax())
            crossing = tracks[step - 1 : through + 1, index][:, across]
            if ((crossing > low[across]) & (crossing < high[across])).all():
                pending[index] = False
                yield step, trial.paths[index], floor


def _is_exempt(prim: Subject) -> bool:
    """Whether the stage says that some of its contacts are not to happen."""
    rows = prim.stage.rows
    for part in (*prim.ancestors(), prim, *prim.colliders):
        if part.row.targets(names.FILTERED_PAIRS) or "PhysxTriggerAPI" in part.schemas:
            return True
        if any(column in (names.FILTERED_PAIRS, "collection:colliders") for _, column in rows.referrers(part.path)):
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
