"""What goes wrong in a run."""

from dataclasses import replace

import numpy as np

from ..diagnose.rule import Hit, Rule
from ..model.cells import Array
from ..model.finding import Finding, Severity
from ..model.readback import Poses

trial_nan = Rule(
    "trial-nan",
    Severity.ERROR,
    "A body's pose stops being a number in the trial run.",
    "An infinite or NaN setting, or forces that overflow, spread from this body to all that it touches.",
    "Mend the other findings first. Then look at this body's mass and inertia, and at its joints' drives.",
    raised_elsewhere=True,
)


pose_nan = Rule(
    "pose-nan",
    Severity.ERROR,
    "A body's pose has stopped being a number.",
    "Values that are finite but extreme, or forces that overflow, spread from one body to all that it touches.",
    "Run `ovstage-physics check`, which traces it to the first body and step.",
    raised_elsewhere=True,
)


trial_explosion = Rule(
    "trial-explosion",
    Severity.ERROR,
    "A body is flung away in the trial run.",
    "For two steps running, it moves 100 m/s faster than gravity and the authored velocities can account for.",
    "Look for shapes that overlap at the start, for joints that fight, and for drives too stiff for a light link.",
    raised_elsewhere=True,
)


trial_fell_through = Rule(
    "trial-fell-through",
    Severity.WARNING,
    "A body falls through a static floor in the trial run.",
    "It has no shape that collides, or it crosses a thin floor within one step. A body that is filtered on purpose, or "
    "that falls past the edge, is not reported.",
    "Give it a collider that is enabled. If it is fast, thicken the floor or enable CCD on the body and the scene.",
    raised_elsewhere=True,
)


def broken_poses(poses: Poses, seconds: float) -> list[Finding]:
    """For a simulation that has run that long."""
    is_broken = has_broken_pose(poses)
    hit = Hit(f"Its pose is NaN or infinite after {seconds:.3g} s.")
    return [finding_of_all(pose_nan, poses, is_broken, hit)] if is_broken.any() else []


def has_broken_pose(poses: Poses) -> Array:
    is_broken: Array = ~np.isfinite(np.hstack([poses.positions, poses.orientations])).all(axis=1)
    return is_broken


def finding_of_all(rule: Rule, poses: Poses, chosen: Array, hit: Hit) -> Finding:
    paths = sorted(poses.paths[index] for index in np.flatnonzero(chosen))
    return replace(rule.finding(paths[0], hit), prims=tuple(paths))
