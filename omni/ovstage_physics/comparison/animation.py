"""How the time samples of two stages differ, after their start."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from pxr import Usd

from ..model import names
from ..model.cells import Cell
from ..model.diff_result import Change
from ..model.options import Mode
from ..populate.notices import Notices
from ..populate.population import Population
from .renames import Counterparts
from .values import size_of, tidy

_CURVE_RATE = 60  # a spline has no samples, so it is read this often


def animation_changes(old: Usd.Stage, new: Usd.Stage, mode: Mode, paths: Counterparts) -> Iterator[Change]:
    """For each animated column, the first moment at which it has changed since the start in another way."""
    sides = Population(old, mode), Population(new, mode)
    former = {paths.moved(path): path for path in sides[0].rows}
    animated = {*map(paths.moved, sides[0].animated), *sides[1].animated}
    pairs = [(former[path], path) for path in sorted(animated) if path in former and path in sides[1].rows]
    starts = {path: (sides[0].rows[before].cells(), sides[1].rows[path].cells()) for before, path in pairs}
    keys = sorted({0.0, *(seconds for side in sides for seconds in _key_times(side) if seconds > 0)})
    reported: set[tuple[str, str]] = set()
    # Between two keys a value may be held, or may turn, where the other's goes straight.
    for seconds in (time for first, second in pairwise(keys) for time in ((first + second) / 2, second)):
        for side in sides:
            side.update(
                Notices(), round(side.stage.GetStartTimeCode() + seconds * side.stage.GetTimeCodesPerSecond(), 9)
            )
        for before, path in pairs:
            cells = sides[0].rows[before].cells(), sides[1].rows[path].cells()
            for name in sorted(cells[0].keys() | cells[1].keys()):
                was, now = (side.get(name) for side in cells)
                is_still = all(
                    side.get(name) == start.get(name) for side, start in zip(cells, starts[path], strict=True)
                )
                if not is_still and (path, name) not in reported and size_of(_plain(was), _plain(now), 0.0):
                    reported.add((path, name))
                    what = "transform" if name == names.XFORM else name
                    yield Change(path, f"{what} at {seconds:.3g} s", _shown(name, was), _shown(name, now))


def _key_times(population: Population) -> Iterator[float]:
    """In seconds from the stage's start."""
    stage = population.stage
    start, rate = stage.GetStartTimeCode(), stage.GetTimeCodesPerSecond()
    for prim in filter(None, map(population.prim, population.animated)):
        for attribute in prim.GetAuthoredAttributes():
            codes = attribute.GetTimeSamples()
            if not codes and attribute.ValueMightBeTimeVarying():
                end = max(stage.GetEndTimeCode(), *attribute.GetSpline().GetKnots().keys())
                codes = np.linspace(start, end, math.ceil((end - start) / rate * _CURVE_RATE) + 1).tolist()
            yield from (round((code - start) / rate, 9) for code in codes)


def _plain(cell: Cell | None) -> object:
    return cell.plain() if cell else None


def _shown(name: str, cell: Cell | None) -> object:
    return tidy(_plain(cell) if name != names.XFORM or not cell else cell.numbers().round(6))
