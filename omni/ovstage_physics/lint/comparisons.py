"""When two values count as the same."""

import math
from typing import Any


def same(first: Any, second: Any) -> bool:
    """Whether two values are the same, to the precision of float32."""
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and (first == second or all(map(same, first, second)))
    if isinstance(first, int | float) and isinstance(second, int | float):
        return math.isclose(first, second, rel_tol=1e-6) or (math.isnan(first) and math.isnan(second))
    return bool(first == second)


def is_near(value: float, other: float) -> bool:
    return math.isclose(value, other, rel_tol=0.03)
