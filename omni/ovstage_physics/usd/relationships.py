"""Reading relationships and collections that may be malformed."""

from pxr import Sdf, Tf, Usd


def targets_of(relationship: Usd.Relationship) -> list[Sdf.Path]:
    """A relationship's targets. None at all where one layer has an attribute of the same name, for which USD raises."""
    try:
        return list(Usd.Relationship.GetTargets(relationship))
    except Tf.ErrorException:
        return []


def membership(prim: Usd.Prim, collection: str) -> Usd.UsdCollectionMembershipQuery | None:
    """A collection's membership query, or None if the prim is gone or USD cannot compose it."""
    try:
        return Usd.CollectionAPI(prim, collection).ComputeMembershipQuery() if prim else None
    except Tf.ErrorException:
        return None
