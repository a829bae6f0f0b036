"""What goes wrong in a run."""

from collections.abc import Iterator

import numpy as np

from ..analysis.symptom import Kind, Symptom
from ..contract.scene import simulated_scenes
from ..lint.contexts import PrimContext, StageContext
from ..lint.rule import Hit, Reads, rule
from ..lint.trial import Trial
from ..lint.wording import number
from ..model import names
from ..model.finding import Severity

_STILL_FALLING = 1.0  # m/s
_BLOW_UP_SIGNS = ("Invalid PhysX transform", "non-finite bounds")


@rule(
    "trial-nan",
    Severity.ERROR,
    reads=Reads.RUN,
    log_signs=_BLOW_UP_SIGNS,
    fix="Fix the other findings first. Then look at this body's mass and inertia, and at its joints' drives.",
)
def trial_nan(trial: Trial) -> Iterator[Hit]:
    """A body's pose becomes NaN in the trial run.

    An infinite or NaN setting, or forces that overflow, spread from this body to all that it touches.
    """
    if (found := trial.of_kind(Kind.BLOW_UP)) and not _explosions(trial):
        bodies, time = _bodies(trial, found), round(found[0].onset, 3)
        yield Hit(f"Its pose is NaN or infinite from {number(time)} s on.", prims=bodies, affected=bodies, time=time)


@rule(
    "pose-nan",
    Severity.ERROR,
    reads=Reads.STAGE,
    fix="Run `ovstage-physics check`, which traces it to the first body and step.",
)
def pose_nan(stage: StageContext) -> Iterator[Hit]:
    """A body's pose has become NaN.

    Values that are finite but extreme, or forces that overflow, spread from one body to all that it touches.
    """
    if not stage.seconds:
        return
    poses = stage.poses()
    is_finite = np.isfinite(np.hstack([poses.positions, poses.orientations])).all(axis=1)
    if bodies := tuple(sorted(poses.paths[index] for index in np.flatnonzero(~is_finite))):
        yield Hit(f"Its pose is NaN or infinite after {stage.seconds:.3g} s.", prims=bodies)


@rule(
    "trial-explosion",
    Severity.ERROR,
    reads=Reads.RUN,
    log_signs=_BLOW_UP_SIGNS,
    fix="Look for shapes that overlap at the start, for joints that fight, and for drives too stiff for a light link.",
)
def trial_explosion(trial: Trial) -> Iterator[Hit]:
    """A body is ejected in the trial run.

    For two consecutive steps, it moves 100 m/s faster than gravity and the authored velocities can account for.
    """
    if found := _explosions(trial):
        first = [
            symptom for symptom in found if symptom.onset == found[0].onset
        ]  # what follows a fling says nothing new
        bodies, time, speed = (
            _bodies(trial, first),
            round(first[0].onset, 3),
            max(symptom.values["speed"] for symptom in first),
        )
        message = f"It is ejected at {number(time)} s, at up to {number(speed)} m/s."
        yield Hit(message, prims=bodies, affected=bodies, time=time)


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
    if not trial.run or _explosions(trial):
        return
    model = trial.run.model
    falls = {
        symptom.mechanism: symptom
        for symptom in trial.of_kind(Kind.FALL_THROUGH)[::-1]
        if model.shape_at[symptom.part].is_solid
    }
    for fall in (fall for fall in falls.values() if fall.values["final_speed"] > _STILL_FALLING):
        members = [trial.stage.prim(body.path) for body in model.mechanism_of[fall.mechanism].bodies]
        if not any(map(_is_exempt, (trial.stage.prim(fall.part), *members))):
            parts, at = [part.path for body in members for part in body.parts()], (fall.prim,)
            message = f"It falls through {fall.part} at {number(time := round(fall.onset, 2))} s."
            yield Hit(message, prims=at, affected=at, time=time, explained_at=parts)


def _explosions(trial: Trial) -> list[Symptom]:
    return [symptom for symptom in trial.of_kind(Kind.FLING) if "is_explosion" in symptom.values]


def _bodies(trial: Trial, symptoms: list[Symptom]) -> tuple[str, ...]:
    mechanisms = (trial.run.model.mechanism_of[symptom.mechanism] for symptom in symptoms if trial.run)
    return tuple(sorted(body.path for mechanism in mechanisms for body in mechanism.bodies))


def _is_exempt(prim: PrimContext) -> bool:
    """Whether the stage says that some of its contacts are not to happen."""
    rows = prim.stage.rows
    for part in (*prim.ancestors(), prim, *prim.colliders):
        if part.row.targets(names.FILTERED_PAIRS) or "PhysxTriggerAPI" in part.schemas:
            return True
        if any(column in (names.FILTERED_PAIRS, "collection:colliders") for _, column in rows.referrers(part.path)):
            return True
    return bool(prim.row.targets("physics:simulationOwner")) and len(simulated_scenes(rows)) > 1
