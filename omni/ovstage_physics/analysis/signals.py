"""Filters for evenly sampled signals. Time is the first axis."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..model.cells import Array

_ONSET, _PLAIN = 1 / 3, 3.0  # times the tolerance
_JUMP = 3.0


class Excursion(NamedTuple):
    """A signal's peak as a multiple of its tolerance, and the samples at which it starts and becomes clear."""

    size: float
    onset: int
    evident: int


def excursion(sizes: Array, samples: int = 1) -> Excursion:
    """The largest value that lasts for that many samples. `sizes` is 1 at the tolerance."""
    sizes = np.nan_to_num(sizes, nan=0.0)
    if len(sizes) < samples:
        return Excursion(0.0, 0, 0)
    lasting = sliding_window_view(sizes, samples).min(axis=1)
    size = float(lasting.max())
    first = int((lasting >= min(size, 1)).argmax())
    onset = int(np.flatnonzero(sizes[:first] < _ONSET * min(size, 1)).max(initial=-1)) + 1
    return Excursion(size, onset, max(first, int((lasting >= min(0.9 * size, _PLAIN)).argmax())) + samples - 1)


def prefixed(values: Array) -> Array:
    """The values with a leading 0, which aligns differences with their samples."""
    return np.pad(values, (1, 0))


def jumps_in(steps: Array, reach: int = 1) -> Array:
    """Whether each step of a signal is a discontinuity: far larger than all others within `reach` samples."""
    beside = sliding_window_view(np.pad(np.abs(steps), reach), reach).max(axis=1)
    largest = np.maximum(beside[: len(steps)], beside[reach + 1 :])
    return abs(steps) > _JUMP * largest


def trailing(values: Array, samples: int) -> Array:
    """The window that ends at each sample, along a new last axis. It is padded with the first value."""
    samples = max(samples, 1)
    return sliding_window_view(np.concatenate([np.repeat(values[:1], samples - 1, axis=0), values]), samples, axis=0)


def smoothed(values: Array, samples: int) -> Array:
    """A trailing moving average."""
    mean: Array = trailing(values, samples).mean(axis=-1)
    return mean


def earlier(values: Array, samples: int) -> Array:
    return np.asarray(values[np.maximum(np.arange(len(values)) - samples, 0)])


def lagged(values: Array, samples: float) -> Array:
    """The response of a first-order lag with a time constant of that many samples."""
    weights = np.exp(-np.arange(int(6 * samples) + 1) / max(samples, 1e-9))
    padded = np.concatenate([np.full(len(weights) - 1, values[0]), values])
    return np.convolve(padded, weights / weights.sum(), "valid")


def reversals(values: Array, least: float) -> Array:
    """The indices of the peaks and troughs after which the signal moves back by at least `least`."""
    if not np.ptp(values) > least:
        return np.empty(0, np.intp)
    found, direction, extreme, at = [], 0, float(values[0]), 0
    for index, value in enumerate(values.tolist()):
        if (value - extreme) * direction > 0:
            extreme, at = value, index
        elif abs(value - extreme) > least:
            found += [at] if direction else []
            direction, extreme, at = 1 if value > extreme else -1, value, index
    return np.array(found, np.intp)


def stretches(is_on: Array) -> list[tuple[int, int]]:
    """The (start, stop) indices of each run of true values."""
    edges = np.flatnonzero(np.diff(np.concatenate([[False], is_on, [False]]).astype(np.int8))).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
