"""The parameters that a log may be fitted with, and the fit of one."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..analysis.robot_model import Body
from ..analysis.run import AxisSignals, Run
from ..lint.contexts import StageContext
from ..model.axis import Axis
from ..model.control import AxisName
from ..model.paths import name_of
from .residuals import Residuals
from .values import Setting, axis_setting, mass_setting

_ROUNDS = 10
_LOWER_LIMITS, _LOWERING = 6, 0.75
_WORSE = 1.2
_WORTH_A_RUN = 0.95  # the share of the cost that it must promise to get below
_LONGEST_STEP = 8  # times the distance between two values


class Candidate(NamedTuple):
    """Its values are in SI units."""

    name: str
    now: float  # for a limit that the run does not reach, where it would begin to act
    probe: float  # a value that shows its effect
    setting: Callable[[StageContext, float], Setting]
    is_inverse: bool = False  # its effect is linear in 1 / value
    is_limit: bool = False  # it has no effect above `now`


def candidates_of(run: Run, concerned: Sequence[AxisName]) -> Iterator[Candidate]:
    own = list(filter(None, map(run.axis, concerned)))
    for signals in own:
        yield from _axis_candidates(run, signals)
    for body in dict.fromkeys(body for signals in own for body in signals.subtree):
        yield Candidate(f"the mass of {name_of(body.path)}", body.mass, 1.5 * body.mass, partial(_mass, body))


class Fit:
    """The runs with one candidate's values. It starts with the probe, and follows a limit down while that helps."""

    def __init__(self, candidate: Candidate, now: Residuals, residuals_at: Callable[[float], Residuals]) -> None:
        self.candidate, self._residuals_at = candidate, residuals_at
        self._tried = {candidate.now: now}
        for step in range(_LOWER_LIMITS if candidate.is_limit else 1):
            value = candidate.probe * _LOWERING**step
            self._tried[value] = probed = residuals_at(value)
            if probed.cost > _WORSE * self.cost:
                break
        self.is_excited = not all(tried.is_like(now) for tried in self._tried.values())

    @property
    def value(self) -> float:
        return min(self._tried, key=lambda value: self._tried[value].cost)

    @property
    def cost(self) -> float:
        return self._tried[self.value].cost

    @property
    def promise(self) -> float:
        return self._prediction()[0]

    def refine(self) -> None:
        for _ in range(_ROUNDS):
            cost, value = self._prediction()
            if cost > _WORTH_A_RUN * self.cost or any(
                math.isclose(value, tried, rel_tol=1e-3) for tried in self._tried
            ):
                return
            self._tried[value] = self._residuals_at(value)

    def _prediction(self) -> tuple[float, float]:
        """The least cost and its value, were the residuals linear between two runs, and some way beyond them."""
        power = -1 if self.candidate.is_inverse else 1
        runs = sorted((value**power, residuals.vector) for value, residuals in self._tried.items())
        places, found = [place for place, _ in runs], [(self.cost, self.value)]
        for index, ((low, first), (high, second)) in enumerate(pairwise(runs)):
            way, reach = second - first, (high - low) * (1 if self.candidate.is_limit else _LONGEST_STEP)
            least = max(low - reach, (low + places[index - 1]) / 2 if index else low / 10)
            most = min(high + reach, (high + places[index + 2]) / 2 if index + 2 < len(runs) else math.inf)
            is_best = [self.value**power == end or end in (places[0], places[-1]) for end in (low, high)]
            place = low - (high - low) * float(first @ way) / (way @ way or math.inf)
            place = min(max(place, least if is_best[0] else low), most if is_best[1] else high)
            found.append((float(np.sum((first + way * (place - low) / (high - low)) ** 2)), float(place**power)))
        return min(found)


def _axis_candidates(run: Run, signals: AxisSignals) -> Iterator[Candidate]:
    axis = signals.axis
    efforts = np.abs(signals.demand if signals.efforts is None else signals.efforts).clip(max=signals.effort_limits)
    peak, typical = float(np.percentile(efforts, 99)), float(efforts.mean())
    fastest = float(np.abs(signals.speeds).max())

    def candidate(field: str, now: float, probe: float, **kind: bool) -> Iterator[Candidate]:
        if math.isfinite(probe) and probe not in (now, 0):
            name = f"the {field.replace('_', ' ')} of {name_of(axis.joint)}"
            yield Candidate(name, now, probe, partial(_field_setting, axis, field), **kind)

    yield from candidate("friction", axis.friction, 2 * axis.friction + typical / 4)
    yield from candidate("armature", axis.armature, axis.armature + run.inertia(signals))
    drag = typical / (fastest or math.inf)
    yield from candidate(
        "viscous_friction", axis.viscous_friction, 2 * axis.viscous_friction + max(drag, axis.damping / 2)
    )
    yield from candidate("stiffness", axis.stiffness, axis.stiffness / 1.5, is_inverse=True)
    yield from candidate("damping", axis.damping, 1.5 * axis.damping)
    if axis.effort_limit <= efforts.max() * 1.05:  # the model is at its limit, and the robot's may be higher
        yield from candidate("effort_limit", axis.effort_limit, 1.3 * axis.effort_limit)
    if axis.speed_limit <= fastest * 1.05:
        yield from candidate("speed_limit", axis.speed_limit, 1.3 * axis.speed_limit)
    if axis.has_drive:
        yield from candidate("effort_limit", min(axis.effort_limit, float(efforts.max())), 0.85 * peak, is_limit=True)
    yield from candidate("speed_limit", min(axis.speed_limit, fastest), 0.85 * fastest, is_limit=True)


def _field_setting(axis: Axis, field: str, stage: StageContext, value: float) -> Setting:
    return axis_setting(stage.prim(axis.joint), axis, field, value)


def _mass(body: Body, stage: StageContext, value: float) -> Setting:
    return mass_setting(stage.prim(body.path), body, value)
