"""The physics material that USD's binding rules give a prim.

UsdShade's own resolver differs between releases for prims without MaterialBindingAPI, warns about
each of them, and cannot say which other prims it consulted. Live edits need to know that.
"""

from typing import Any, NamedTuple

from pxr import Usd

_PREFIX = "material:binding"
_PURPOSES = ("physics", "")  # a binding for all purposes counts only where none is for physics


class Binding(NamedTuple):
    purpose: str
    material: Any  # an Sdf.Path
    overrides_descendants: bool
    collection: Any = None  # an Sdf.Path, for a binding that holds only for a collection's members


class BindingResolver:
    """Caches what it reads, so it serves one pass over a stage that does not change meanwhile."""

    def __init__(self, stage: Any) -> None:
        self._stage = stage
        self._inherited: dict[Any, tuple[tuple[Binding, ...], ...]] = {}
        self._members: dict[Any, Any] = {}

    def resolve(self, prim: Any, has_own: bool) -> tuple[Any, list[Any]]:
        """The bound material's path or None, and the prims whose collections had a say."""
        levels = self._chain(prim.GetParent())
        if has_own:
            levels = (_bindings_of(prim), *levels)
        consulted = [each.collection.GetPrimPath() for level in levels for each in level if each.collection]
        for purpose in _PURPOSES:
            winner = None
            for level in levels:
                candidates = (each for each in level if each.purpose == purpose and self._covers(each, prim))
                binding = next((each for each in candidates if not winner or each.overrides_descendants), None)
                winner = binding or winner
            if winner:
                return winner.material, consulted
        return None, consulted

    def _chain(self, prim: Any) -> tuple[tuple[Binding, ...], ...]:
        """The bindings of the prim and of each ancestor that has any, nearest first."""
        path = prim.GetPath()
        if path not in self._inherited:
            unknown = []
            while not prim.IsPseudoRoot() and prim.GetPath() not in self._inherited:
                unknown.append(prim)
                prim = prim.GetParent()
            levels = self._inherited.setdefault(prim.GetPath(), ())
            for ancestor in reversed(unknown):
                if own := _bindings_of(ancestor):
                    levels = (own, *levels)
                self._inherited[ancestor.GetPath()] = levels
        return self._inherited[path]

    def _covers(self, binding: Binding, prim: Any) -> bool:
        if binding.collection is None:
            return True
        if binding.collection not in self._members:
            owner = self._stage.GetPrimAtPath(binding.collection.GetPrimPath())
            name = binding.collection.name.removeprefix("collection:")
            self._members[binding.collection] = (
                Usd.CollectionAPI(owner, name).ComputeMembershipQuery() if owner else None
            )
        members = self._members[binding.collection]
        return members is not None and bool(members.IsPathIncluded(prim.GetPath()))


def _bindings_of(prim: Any) -> tuple[Binding, ...]:
    """Collection bindings first: on one prim, they outrank the direct binding."""
    by_collection, direct = [], []
    for name in prim.GetAuthoredPropertyNames():
        if not name.startswith(_PREFIX) or not (relationship := prim.GetRelationship(name)):
            continue
        parts, targets = name.split(":")[2:], relationship.GetForwardedTargets()
        strong = relationship.GetMetadata("bindMaterialAs") == "strongerThanDescendants"
        if parts[:1] == ["collection"]:
            if len(targets) == 2 and targets[0].IsPropertyPath():
                by_collection.append(Binding(parts[1] if len(parts) == 3 else "", targets[1], strong, targets[0]))
        elif len(targets) == 1:
            direct.append(Binding(":".join(parts), targets[0], strong))
    return (*by_collection, *direct)
