"""Measured minus simulated joint positions, in SI units and radians."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..model.cells import Array
from ..model.changeset import Quantity
from ..model.command_log import CommandLog
from ..model.control import AxisName
from ..model.errors import InputError
from ..rollout.runner import Rollout

_FLOOR = {True: math.radians(0.12), False: 4e-4}  # the least error that counts, for an axis that turns or slides
_BLOCKS = 12  # into which a log is cut. Every third is held out of the fits
_SETTLING = 0.2  # seconds at the start that are not judged, since the log need not have the velocities
_LEAST_ROWS = 24
_MOST_ROWS = 20_000
_SCATTER_MARGIN = 3


@dataclass(frozen=True)
class Measured:
    axes: tuple[AxisName, ...]
    times: Array
    positions: Array  # (times, axes), with NaN where a row has none
    noise: Array  # the standard deviation of each axis's
    starts: Array
    scatter: Array  # of the replay

    @classmethod
    def of(cls, log: CommandLog) -> "Measured":
        channels = [channel for channel in log.channels if channel.quantity is Quantity.JOINT_POSITION]
        columns = np.column_stack([log.channels[channel] for channel in channels]).astype(float)
        given = [log.given(channel)[1].astype(float) for channel in channels]
        rows = np.flatnonzero(~np.isnan(columns).all(axis=1) & (log.times >= min(_SETTLING, log.seconds / 10)))
        if min(map(len, given)) < _LEAST_ROWS or len(rows) < _LEAST_ROWS:
            raise InputError(f"{log.file} has under {_LEAST_ROWS} measurements of a joint. Record a longer motion.")
        rows = rows[:: 1 + len(rows) // _MOST_ROWS]
        noise = np.array(list(map(_noise, given)))
        starts = np.array([values[0] for values in given])
        axes = tuple(channel.axis for channel in channels)
        return cls(axes, log.times[rows], columns[rows], noise, starts, np.zeros(len(axes)))

    @property
    def period(self) -> float:
        return float(np.median(np.diff(np.unique(self.times))))

    @property
    def tolerances(self) -> Array:
        """For the error that the noise does not account for."""
        floors = [_FLOOR[axis.is_angular] for axis in self.axes]
        return np.asarray(np.max([floors, self.noise, _SCATTER_MARGIN * self.scatter], axis=0))

    @property
    def is_held_out(self) -> Array:
        return np.asarray(np.arange(len(self.times)) * _BLOCKS // len(self.times) % 3 == 1)

    def as_in(self, log: CommandLog) -> "Measured":
        """With the positions of a log in which an offset has been corrected."""
        return replace(self, positions=Measured.of(log).positions)

    def with_scatter(self, scatter: Array) -> "Measured":
        return replace(self, scatter=np.nan_to_num(scatter))

    def chaotic(self) -> list[AxisName]:
        calm = replace(self, scatter=0 * self.scatter).tolerances
        return [axis for axis, is_wild in zip(self.axes, self.scatter > calm, strict=True) if is_wild]


class Simulated(NamedTuple):
    times: Array
    positions: Array

    @classmethod
    def of(cls, rollout: Rollout, axes: tuple[AxisName, ...]) -> "Simulated":
        run = next(rollout.runs())
        found = [signals.positions if (signals := run.axis(axis)) else np.zeros(run.count) for axis in axes]
        return cls(run.times, np.nan_to_num(np.column_stack(found), nan=1e3).clip(-1e3, 1e3))

    def at(self, times: Array) -> Array:
        return np.column_stack([np.interp(times, self.times, column) for column in self.positions.T])


@dataclass(frozen=True)
class Residuals:
    measured: Measured
    values: Array  # (times, axes)
    delay: float  # of the measurements, that fits best

    @classmethod
    def of(cls, measured: Measured, simulated: Simulated, earliest: float, latest: float) -> "Residuals":
        """No log is in step with a simulation, and half a step between them would pass for friction."""

        def at(delay: float) -> Residuals:
            errors = measured.positions - simulated.at(measured.times - delay)
            turns = np.round(np.nanmedian(errors, axis=0) / math.tau) * [axis.is_angular for axis in measured.axes]
            return cls(measured, errors - math.tau * turns, delay)

        low, high = earliest, latest
        for _ in range(4):
            best = min(map(at, np.linspace(low, high, 9).tolist()), key=lambda residuals: residuals.cost)
            low, high = max(earliest, best.delay - (high - low) / 8), min(latest, best.delay + (high - low) / 8)
        return best

    @cached_property
    def vector(self) -> Array:
        """The rows that fits may see, over their tolerances."""
        return np.asarray(np.nan_to_num(self.values[~self.measured.is_held_out] / self.measured.tolerances).ravel())

    @property
    def cost(self) -> float:
        return float(self.vector @ self.vector)

    @property
    def noise_cost(self) -> float:
        """The cost of a perfect model, from the noise alone."""
        counts = (~np.isnan(self.values[~self.measured.is_held_out])).sum(axis=0)
        return float(counts @ (self.measured.noise / self.measured.tolerances) ** 2)

    def errors(self, *, is_held_out: bool) -> Array:
        """The root mean square of each axis."""
        rows = self.values[self.measured.is_held_out] if is_held_out else self.values
        return np.asarray(np.sqrt(np.nansum(rows**2, axis=0) / (~np.isnan(rows)).sum(axis=0).clip(min=1)))

    def ratios(self) -> Array:
        """Each axis's error beyond its noise, over its tolerance. A fault may show in only a few of the rows."""
        errors = np.maximum(self.errors(is_held_out=True), self.errors(is_held_out=False))
        return np.asarray(np.sqrt((errors**2 - self.measured.noise**2).clip(min=0)) / self.measured.tolerances)

    def onset(self, column: int) -> float:
        errors = np.abs(np.nan_to_num(self.values[:, column]))
        return float(self.measured.times[(errors >= min(4 * self.measured.tolerances[column], errors.max())).argmax()])

    def concerned(self) -> list[AxisName]:
        """The axes that are far enough off for the cause to be on them."""
        ratios = self.ratios()
        return [axis for axis, ratio in zip(self.measured.axes, ratios, strict=True) if ratio >= ratios.max() / 4]

    def mean(self, column: int) -> float:
        return float(np.nanmean(self.values[~self.measured.is_held_out, column]))

    def shifted(self, column: int, offset: float) -> "Residuals":
        return replace(self, values=self.values - offset * (np.arange(len(self.measured.axes)) == column))

    def is_like(self, other: "Residuals") -> bool:
        return bool(np.nanmax(np.abs(self.values - other.values) / self.measured.tolerances) < 0.5)


def _noise(values: Array) -> float:
    """From the third differences, of which a smooth motion has next to none, or from the encoder's resolution."""
    steps = np.abs(np.diff(values))
    resolution = steps[steps > 0].min(initial=np.inf) if len(np.unique(values)) < len(values) / 2 else 0.0
    scatter = np.median(np.abs(np.diff(values, 3))) / (0.6745 * math.sqrt(20))
    return float(max(scatter, resolution / math.sqrt(12) if math.isfinite(resolution) else 0.0))
