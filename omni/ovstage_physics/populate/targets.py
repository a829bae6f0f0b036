"""Reading a relationship that may be malformed."""

from typing import Any

from pxr import Tf, Usd


def targets_of(relationship: Any) -> list[Any]:
    """None at all where one layer has an attribute of the same name, for which USD raises."""
    try:
        return list(Usd.Relationship.GetTargets(relationship)) if relationship else []
    except Tf.ErrorException:
        return []
