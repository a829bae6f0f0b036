"""The effort budget of a joint, over the last tenth of a second of a running simulation."""

import math
from dataclasses import replace

import numpy as np

from ..analysis.budget import Term, budget_of
from ..analysis.run import Run
from ..lint.contexts import StageContext
from ..mechanics.model_reader import ModelReader
from ..model.changeset import Quantity
from ..model.prim_state import AxisState
from ..model.trace import BODY_FIELDS, JOINT_FIELDS, Trace
from .robot_layout import Robot

_STILL = 1e-3  # m/s and rad/s


def with_budget(state: AxisState, joint: str, robot: Robot, stage: StageContext) -> AxisState:
    """The state with its mean effort budget, in the stage's units of force or torque.

    The first call has a single sample, and so no inertia term for a robot that moves.
    """
    raw = stage.engine.recent_trace(robot.built.axes)
    trace = replace(raw, axes=tuple(axis.instance for axis in robot.axes)).scaled(stage.units, math.radians(1))
    model = ModelReader(stage, with_shapes=False).model(robot.built.links[:1], with_surroundings=False)
    run = Run(model, trace if len(trace.times) > 1 else _held_still(trace))
    if not (signals := run.axis((joint, state.axis))):
        return state
    factor = stage.units.si_factor(Quantity.EFFORT, state.is_angular)
    budget: dict[str, float | None] = {
        term.value: value / factor for term, value in budget_of(run, signals).mean().items()
    }
    if trace.contacts is None:
        budget[Term.CONTACT] = None
    if len(trace.times) == 1 and (
        np.abs(trace.joint_velocities).max() > _STILL or run.speeds(signals.subtree)[0] > _STILL
    ):
        budget[Term.INERTIA] = None
    return replace(state, effort_budget=budget)


def _held_still(trace: Trace) -> Trace:
    """A trace of one sample, with that sample again."""
    twice = {name: np.repeat(getattr(trace, name), 2, axis=0) for name in (*BODY_FIELDS, *JOINT_FIELDS.values())}
    contacts = replace(trace.contacts, samples=trace.contacts.samples + 1) if trace.contacts else None
    return replace(trace, times=np.arange(2.0), contacts=contacts, **twice)
