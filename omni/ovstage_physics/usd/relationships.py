"""Reading relationships and collections that may be malformed."""

from typing import Any

from pxr import Tf, Usd


def targets_of(relationship: Any) -> list[Any]:
    """None at all where one layer has an attribute of the same name, for which USD raises."""
    try:
        return list(Usd.Relationship.GetTargets(relationship))
    except Tf.ErrorException:
        return []


def membership(prim: Any, collection: str) -> Any:
    """A collection's membership query, or None if the prim is gone or USD cannot compose it."""
    try:
        return Usd.CollectionAPI(prim, collection).ComputeMembershipQuery() if prim else None
    except Tf.ErrorException:
        return None
