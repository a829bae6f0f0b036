"""The plots of one axis of a joint: its command against its motion, and its effort budget."""

import math
from dataclasses import dataclass

import numpy as np

from ..analysis import tolerances
from ..analysis.budget import Term, budget_of
from ..analysis.run import AxisSignals, Run
from ..analysis.signals import smoothed
from ..analysis.symptom import Kind
from ..analysis.tracking import judged_samples
from ..lint.accounts import position
from ..lint.wording import number, term_name
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.scenario import Failure
from ..model.units import Units
from .plots import Line, Plot, Role, level

_NEGLIGIBLE = 0.005  # of the largest term of a budget
_NEAR_SPEED_LIMIT = 0.9
_SMOOTHING = 0.1  # seconds. Position targets come in stairs
_LEAST_EFFORT = 0.01  # N or N m


@dataclass(frozen=True)
class JointPlots:
    run: Run
    substeps: Run | None  # the same run with a sample at every substep, without which a budget is biased
    samples: Array  # of `run`, that are plotted
    units: Units

    def of(self, signals: AxisSignals, failure: Failure | None = None) -> list[Plot]:
        """With a failure, the notes give the figures of its finding."""
        is_speed_limited = np.abs(signals.speeds).max() > _NEAR_SPEED_LIMIT * signals.axis.speed_limit
        plots = [] if signals.is_velocity_drive else [self._position(signals, failure)]
        if signals.is_velocity_drive or is_speed_limited:
            plots.append(self._velocity(signals, failure))
        if signals.efforts is not None:
            plots.append(self._effort(signals, failure))
        return plots

    def _position(self, signals: AxisSignals, failure: Failure | None) -> Plot:
        axis, (factor, unit) = signals.axis, self._position_unit(signals)
        lines, note = [self._line("position", Role.MEASURED, signals.positions / factor)], ""
        name, targets = "target", signals.targets if signals.is_servo or signals.stiffnesses.any() else None
        if signals.is_follower and (coupled := self.run.mimic_targets(signals)) is not None:
            name, targets = "mimic target", coupled
        if targets is not None:
            lines.append(self._line(name, Role.TARGET, targets / factor))
            note = (
                self._tracking_note(signals, np.abs(targets - signals.positions) / factor, failure) if failure else ""
            )
        if axis.is_limited:
            limits = zip(("lower limit", "upper limit"), axis.limits, strict=True)
            lines += (level(name, Role.LIMIT, self.run.times, limit / factor) for name, limit in limits)
        return Plot("Position", unit, lines, signals.tolerance / factor, note)

    def _tracking_note(self, signals: AxisSignals, errors: Array, failure: Failure) -> str:
        counted = self.run.times >= (failure.onset - 1e-6 if signals.is_servo else 0)
        judged = counted & judged_samples(self.run, signals) if signals.is_servo else counted
        largest, final, peak = (
            position(error, signals.axis.is_angular, self.units)
            for error in (errors[judged].max(initial=0), errors[-1], errors[counted].max(initial=0))
        )
        unjudged = f" ({peak} after a jump of its target, at the start or in a grip)" if peak != largest else ""
        return f"Tracking error: at most {largest}{unjudged}, and {final} at the end."

    def _velocity(self, signals: AxisSignals, failure: Failure | None) -> Plot:
        run, (factor, unit) = self.run, self._position_unit(signals)
        lines = [self._line("velocity", Role.MEASURED, signals.speeds / factor)]
        if signals.is_velocity_drive:
            lines.append(self._line("target velocity", Role.TARGET, signals.target_speeds / factor))
        elif signals.is_servo:
            rates = smoothed(np.diff(signals.targets, prepend=signals.targets[0]) / run.dt, run.samples(_SMOOTHING))
            lines.append(self._line("rate of the target", Role.TARGET, rates / factor))
        if math.isfinite(limit := signals.axis.speed_limit / factor):
            lines += (level("speed limit", Role.LIMIT, run.times, sign * limit) for sign in (1, -1))
        plot = Plot("Velocity", f"{unit}/s", lines, signals.tolerance / factor)
        if not failure or failure.kind != Kind.OFF_SPEED:
            return plot
        last = run.sample_at(failure.window[1])
        before = max(last - run.samples(tolerances.SPEED_WINDOW) // 2, 0)
        mean = position(signals.speeds[before + 1 : last + 1].mean() / factor, signals.axis.is_angular, self.units)
        window = (float(run.times[before]), float(run.times[last]))
        return plot._replace(note=f"Mean over the shaded time: {mean}/s.", window=window)

    def _effort(self, signals: AxisSignals, failure: Failure | None) -> Plot:
        assert signals.efforts is not None
        factor = self.units.si_factor(Quantity.EFFORT, signals.axis.is_angular)
        unit = self.units.spelled("torque" if signals.axis.is_angular else "force").replace("*", " ")
        limits = signals.effort_limits / factor
        bounds = [
            self._line("effort limit", Role.LIMIT, sign * limits) for sign in (1, -1) if np.isfinite(limits).any()
        ]
        substeps = self.substeps
        if not substeps or not (fine := substeps.axis(signals.axis.name)):
            line = self._line("effort", Role.MEASURED, signals.efforts / factor)
            note = "Only some substeps were sampled, so there is no effort budget."
            return Plot("Effort", unit, [line, *bounds], _LEAST_EFFORT / factor, note)

        budget, times = budget_of(substeps, fine), self.run.times[self.samples]
        first, last = map(substeps.sample_at, failure.window) if failure else (1, substeps.count)
        means = budget.mean(first, max(last, first + 1))
        way = (failure and failure.way) or (-1.0 if means[Term.ACTUATOR] < 0 else 1.0)
        # A load is what the actuator must supply, so that the stack adds up to the actuator's line.
        scales = {term: (way if term is Term.ACTUATOR else -way) / factor for term in Term}
        curves = {term: _means_between(times, substeps, budget.terms[term]) * scales[term] for term in Term}
        sizes = {term: np.abs(np.nan_to_num(values)).mean() for term, values in curves.items()}
        least, least_mean = (_NEGLIGIBLE * max(map(abs, own.values())) for own in (sizes, means))
        loads = [
            term
            for term in Term
            if term is not Term.ACTUATOR and (sizes[term] > least or abs(means[term]) > least_mean)
        ]
        lines = [Line("actuator", Role.MEASURED, times, curves[Term.ACTUATOR])]
        lines += (Line(term_name(term), Role.LOAD, times, curves[term]) for term in loads)
        title = "Effort budget" if way > 0 else "Effort budget in the negative direction"
        plot = Plot(title, unit, [*lines, *bounds], _LEAST_EFFORT / factor)
        if not failure:
            return plot
        named = [Term.ACTUATOR, *(term for term in loads if abs(means[term]) > least_mean)]
        figures = ", ".join(f"{term_name(term)} {number(means[term] * scales[term])}" for term in named)
        return plot._replace(note=f"Means over the shaded time: {figures}.", window=failure.window)

    def _line(self, name: str, role: Role, values: Array) -> Line:
        return Line(name, role, self.run.times[self.samples], values[self.samples])

    def _position_unit(self, signals: AxisSignals) -> tuple[float, str]:
        is_angular = signals.axis.is_angular
        return self.units.si_factor(
            Quantity.JOINT_POSITION, is_angular
        ), "deg" if is_angular else self.units.length_name


def _means_between(times: Array, substeps: Run, values: Array) -> Array:
    """For each time, the mean of the substeps since the time before. No step leads to the first."""
    ends = np.searchsorted(substeps.times, times - 1e-6).clip(max=substeps.count - 1)
    return np.concatenate([[np.nan], np.diff(values.cumsum()[ends]) / np.diff(ends).clip(min=1)])
