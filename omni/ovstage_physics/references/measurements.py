"""A real robot's log as a reference, and the parameters whose fit brings the model to it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..contract.joint_columns import STATE
from ..lint.accounts import position
from ..lint.repairs import with_value
from ..lint.rule import Hit
from ..lint.wording import listed, number, short
from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.command_log import Channel, CommandLog
from ..model.control import AxisName
from ..model.errors import InputError
from ..model.finding import Finding, Severity
from ..model.paths import name_of
from ..model.repair import Opinion
from ..model.scenario import Change, Scenario
from ..rules import RULES
from .fitting import Candidate, Fit, candidates_of
from .motion import Motion
from .reference import Bench, Difference, Gap, GapCurve, Trial
from .residuals import Measured, Residuals, Simulated
from .values import shown

_LONGEST_DELAY = 0.5  # seconds
_INTERVAL = 1 / 120
_REFINED = 4  # candidates that are fitted after the screening
_AS_GOOD = 0.1  # of what the best fit explains. Another that comes so near cannot be told from it
_AT_THE_NOISE = 1.5
_STILL = 10  # times the noise
_FINDING = RULES["parameter-differs"]


class _Explanation(NamedTuple):
    cost: float
    difference: Callable[[], Difference]


class Measurements:
    def __init__(self, name: str) -> None:
        self.name = name

    def trials(self, bench: Bench, log: CommandLog | None) -> Iterator[Trial]:
        assert log
        if not any(channel.quantity is Quantity.JOINT_POSITION for channel in log.channels):
            example = f"{name_of(next(iter(log.channels)).axis.joint)}.position" if log.channels else "JOINT.position"
            raise InputError(f"{log.file} has no measured position of a robot's joint. Add a column such as {example}.")
        yield _Trial(bench, log)


class _Trial:
    def __init__(self, bench: Bench, log: CommandLog) -> None:
        self._bench, self._measured, self.name = bench, Measured.of(log), f"of {log.name}"
        stage, model = bench.read(Scenario())
        self._units, self._slack = stage.units, 1 / bench.runner.pipeline.rate + self._measured.period / 2
        self._own = [axis.name for mechanism in model.mechanisms for joint in mechanism.joints for axis in joint.axes]
        self._unexcited: list[str] = []
        self.motion: Motion | None = None
        edits: list[Opinion] = []
        for axis, start in zip(self._measured.axes, self._measured.starts.tolist(), strict=True):
            value = start / stage.units.si_factor(Quantity.JOINT_POSITION, axis.is_angular)
            column = f"state:{axis.instance}:physics:position"
            edits += with_value(stage.prim(axis.joint), column, value, api=f"{STATE}:{axis.instance}")
        self.scenario = Scenario(log.seconds, log, (tuple(edits),))

    def gap(self, scenario: Scenario) -> Gap:
        """The gap on the rows that no fit has seen."""
        residuals = self._residuals(scenario, self._simulated(scenario))
        errors, ratios = residuals.errors(is_held_out=True), residuals.ratios()
        worst = int(ratios.argmax())
        axis = self._measured.axes[worst]
        factor = self._units.si_factor(Quantity.JOINT_POSITION, axis.is_angular)
        text = f"{position(errors[worst] / factor, axis.is_angular, self._units)} rms"
        unit, values = "deg" if axis.is_angular else self._units.length_name, residuals.values[:, worst] / factor
        curve = GapCurve("Log less simulation, at the worst joint", unit, residuals.measured.times, values)
        size, score = float(ratios.max()), float(np.linalg.norm(ratios))
        return Gap(size, score, text, axis.joint, residuals.onset(worst), (curve,))

    def differences(self, scenario: Scenario) -> list[Difference]:
        return []

    def guesses(self, scenario: Scenario) -> list[Difference]:
        """The best fit, and those that fit as well."""
        rollout = self._bench.rollout(scenario, interval=_INTERVAL)
        simulated = Simulated.of(rollout, self._measured.axes)
        now = self._residuals(scenario, simulated)
        fits = [*self._log_differences(scenario, simulated, now)]
        # What is off on several joints, and goes with one delay, is no one joint's parameter.
        if len(now.concerned()) > 1 and fits[0].cost < _AT_THE_NOISE * max(now.noise_cost, 0.1 * len(now.vector)):
            return [replace(fits[0].difference(), is_fitted=True)]
        candidates = list(candidates_of(next(rollout.runs()), now.concerned()))

        def residuals_with(candidate: Candidate, value: float) -> Residuals:
            self._bench.charge()
            repair = candidate.setting(self._bench.read(scenario)[0], value).repair
            return self._residuals(scenario, self._simulated(scenario.with_change(Change("", repair))))

        screened = [Fit(candidate, now, partial(residuals_with, candidate)) for candidate in candidates]
        self._unexcited = [fit.candidate.name for fit in screened if not fit.is_excited]
        for fit in sorted(screened, key=lambda fit: fit.promise)[:_REFINED]:
            fit.refine()
            fits.append(_Explanation(fit.cost, partial(self._parameter_difference, scenario, fit.candidate, fit.value)))
        fits.sort(key=lambda fit: fit.cost)
        margin = _AS_GOOD * min(now.cost - fits[0].cost, max(fits[0].cost - now.noise_cost, now.noise_cost / 2))
        # Fits that come within the tolerance are all as good: what they leave may be the solver's own.
        most = min(max(fits[0].cost + margin, now.noise_cost + len(now.vector) / len(now.measured.axes)), now.cost / 2)
        alike = (fit.difference() for fit in fits if fit.cost <= max(most, fits[0].cost) < now.cost)
        found = sorted((replace(difference, is_fitted=True) for difference in alike), key=_surprise)
        if len(found) > 1:
            others = listed(
                f"{short(difference.finding.column or '')} of {name_of(difference.finding.prim)}"
                for difference in found
            )
            remark = f" This log cannot tell {others} apart."
            found = [
                replace(difference, finding=replace(difference.finding, message=difference.finding.message + remark))
                for difference in found
            ]
        return found

    def allow_for_scatter(self, scenario: Scenario | None) -> None:
        if scenario:
            plain, nudged = (self._simulated(replace(scenario, nudge=seed)) for seed in (0, 1))
            times = self._measured.times
            self._measured = self._measured.with_scatter(np.sqrt(np.mean((plain.at(times) - nudged.at(times)) ** 2, 0)))

    def caveat(self) -> str:
        return (
            "The robot may have what no parameter gives, such as backlash. A fitted value may then stand in for that."
        )

    def holds(self, change: Change) -> bool:
        return True

    def remarks(self) -> list[Finding]:
        measured, found = self._measured, []
        travel = np.nanmax(measured.positions, axis=0) - np.nanmin(measured.positions, axis=0)
        left_out: dict[str, list[AxisName]] = {
            "The log has no measured position for it.": [axis for axis in self._own if axis not in measured.axes],
            "It hardly moves in the log, which therefore says little of its friction, inertia and velocity limit.": [
                axis
                for axis, far, noise in zip(measured.axes, travel, measured.noise, strict=True)
                if far < _STILL * noise
            ],
        }
        for text, axes in left_out.items():
            hit = Hit(text, prims=tuple(dict.fromkeys(axis.joint for axis in axes)), severity=Severity.INFO)
            found += [RULES["not-compared"].finding(hit)] if axes else []
        if self._unexcited:
            message = f"The log does not excite {listed(self._unexcited, 8)}, so those were not judged."
            found.append(
                RULES["not-compared"].finding(Hit(message, severity=Severity.INFO, fix="Record a harder motion."))
            )
        if chaotic := measured.chaotic():
            message = "Its replay is chaotic: a tiny change to the start moves it by more than the log's noise."
            found.append(RULES["run-chaotic"].finding(Hit(message, prims=tuple(axis.joint for axis in chaotic))))
        return found

    def _simulated(self, scenario: Scenario) -> Simulated:
        return Simulated.of(self._bench.rollout(scenario, interval=_INTERVAL), self._measured.axes)

    def _residuals(self, scenario: Scenario, simulated: Simulated) -> Residuals:
        assert isinstance(scenario.commands, CommandLog)
        return Residuals.of(self._measured.as_in(scenario.commands), simulated, -self._slack, self._slack)

    def _log_differences(self, scenario: Scenario, simulated: Simulated, now: Residuals) -> Iterator[_Explanation]:
        """A delay and an offset need no run: each only shifts what is compared."""
        late = Residuals.of(now.measured, simulated, self._slack, _LONGEST_DELAY)
        yield _Explanation(late.cost, partial(self._delay_difference, late.delay))
        for column, axis in enumerate(now.measured.axes):
            offset = now.mean(column)
            cost = now.shifted(column, offset).cost
            yield _Explanation(cost, partial(self._offset_difference, Channel(axis, Quantity.JOINT_POSITION), offset))

    def _parameter_difference(self, scenario: Scenario, candidate: Candidate, value: float) -> Difference:
        stage = self._bench.read(scenario)[0]
        path, column, old, new, repair = candidate.setting(stage, value)
        model, fit = (shown(stage.prim(path), column, value) for value in (old, new))
        hit = Hit(f"Its {short(column)} is {model}, and the log fits {fit}.", column, prims=(path,), repair=repair)
        measured = {
            name: float(f"{value:.4g}") for name, value in (("model", old), ("fitted", new)) if math.isfinite(value)
        }
        return Difference.of(replace(_FINDING.finding(hit), measured=measured), f"{short(column)} at {fit}")

    def _delay_difference(self, seconds: float) -> Difference:
        log, delay = self._log, f"{number(seconds * 1000)} ms"
        prims = tuple(dict.fromkeys(channel.axis.joint for channel in log.commands))
        fix = "Delay the commands by as much in your simulation, or find the delay in the robot."
        hit = Hit(
            f"The robot acts on its commands {delay} late. No layer can hold a delay.", "time", prims=prims, fix=fix
        )
        finding = replace(_FINDING.finding(hit), file=log.file, measured={"model": 0.0, "fitted": round(seconds, 4)})
        return Difference(finding, Change(f"a delay of {delay}"), partial(_delayed, seconds))

    def _offset_difference(self, channel: Channel, offset: float) -> Difference:
        is_angular, header = channel.axis.is_angular, self._log.header(channel)
        value = offset / self._units.si_factor(Quantity.JOINT_POSITION, is_angular)
        amount = position(value, is_angular, self._units)
        message = f"Its encoder has an offset of {amount}. No layer can hold that."
        hit = Hit(message, header, prims=(channel.axis.joint,), fix="Calibrate the encoder's zero.")
        finding = replace(
            _FINDING.finding(hit), file=self._log.file, measured={"model": 0.0, "fitted": round(value, 5)}
        )
        return Difference(
            finding,
            Change(f"{amount} taken from {header}"),
            lambda log: log.with_channels({channel: log.channels[channel] - offset}),
        )

    @property
    def _log(self) -> CommandLog:
        assert isinstance(self.scenario.commands, CommandLog)
        return self.scenario.commands


def _surprise(difference: Difference) -> float:
    """The factor by which the model would be wrong. Of two equal fits, the smaller error is the likelier."""
    model, fit = (difference.finding.measured.get(name, 0.0) for name in ("model", "fitted"))
    return abs(math.log(fit / model)) if model * fit > 0 else math.log(10)


def _delayed(seconds: float, log: CommandLog) -> CommandLog:
    """Each command but the first comes that much later, and the measurements stay."""
    times = np.concatenate([log.times, np.where(log.times > 0, log.times + seconds, 0)])
    order, empty = times.argsort(kind="stable"), np.full(len(log.times), np.nan)

    def moved(channel: Channel, values: Array) -> Array:
        return np.asarray(np.concatenate([empty, values] if channel in log.commands else [values, empty])[order])

    return replace(
        log, times=times[order], channels={channel: moved(channel, values) for channel, values in log.channels.items()}
    )
