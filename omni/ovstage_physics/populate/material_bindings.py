"""The physics material that USD's binding rules give a prim.

UsdShade's own resolver differs between releases for prims without MaterialBindingAPI, warns about
each of them, and cannot say which other prims it consulted. Live edits need to know that.
"""

from itertools import takewhile
from typing import NamedTuple

from pxr import Sdf, Usd

from ..model.paths import ROOT, lineage, parent_of
from ..usd.relationships import membership, targets_of

_PREFIX = "material:binding"
_PURPOSES = ("physics", "")  # a binding for all purposes counts only where none is for physics


class Binding(NamedTuple):
    purpose: str
    material: str
    overrides_descendants: bool
    collection: Sdf.Path | None = None  # for a binding that holds only for a collection's members


Levels = tuple[tuple[Binding, ...], ...]  # the bindings of each prim on the way up that has any


class BindingResolver:
    """Caches what it reads, so it serves one pass over a stage that does not change meanwhile. Paths are USD's."""

    def __init__(self, stage: Usd.Stage) -> None:
        self._stage = stage
        self._inherited: dict[str, Levels] = {ROOT: ()}
        self._members: dict[Sdf.Path, Usd.UsdCollectionMembershipQuery | None] = {}

    def resolve(self, prim: Usd.Prim, path: str) -> tuple[str | None, list[str]]:
        """The bound material, and the prims whose collections had a say."""
        levels = self.inherited_below(prim, path)
        consulted = [
            str(binding.collection.GetPrimPath()) for level in levels for binding in level if binding.collection
        ]
        for purpose in _PURPOSES:
            winner = None
            for level in levels:
                candidates = (
                    binding for binding in level if binding.purpose == purpose and self._covers(binding, prim)
                )
                binding = next(
                    (candidate for candidate in candidates if not winner or candidate.overrides_descendants), None
                )
                winner = binding or winner
            if winner:
                return winner.material, consulted
        return None, consulted

    def inherited_below(self, prim: Usd.Prim, path: str) -> Levels:
        own, above = _bindings_of(prim), self.inherited_by_path(parent_of(path))
        return (own, *above) if own else above

    def inherited_by_path(self, path: str) -> Levels:
        if path not in self._inherited:
            for ancestor in reversed(list(takewhile(lambda ancestor: ancestor not in self._inherited, lineage(path)))):
                self._inherited[ancestor] = self.inherited_below(self._stage.GetPrimAtPath(ancestor), ancestor)
        return self._inherited[path]

    def _covers(self, binding: Binding, prim: Usd.Prim) -> bool:
        if binding.collection is None:
            return True
        if binding.collection not in self._members:
            owner = self._stage.GetPrimAtPath(binding.collection.GetPrimPath())
            name = binding.collection.name.removeprefix("collection:")
            self._members[binding.collection] = membership(owner, name)
        members = self._members[binding.collection]
        return members is not None and bool(members.IsPathIncluded(prim.GetPath()))


def _bindings_of(prim: Usd.Prim) -> tuple[Binding, ...]:
    """The prim's bindings. Those of collections come first, since they outrank the direct binding."""
    by_collection, direct = [], []
    for name in Usd.Prim.GetAuthoredPropertyNames(prim):
        if not name.startswith(_PREFIX) or not (relationship := prim.GetRelationship(name)):
            continue
        parts, targets = name.split(":")[2:], targets_of(relationship)
        strong = relationship.GetMetadata("bindMaterialAs") == "strongerThanDescendants"
        if parts[:1] == ["collection"]:
            if len(targets) == 2 and targets[0].IsPropertyPath():
                by_collection.append(Binding(parts[1] if len(parts) == 3 else "", str(targets[1]), strong, targets[0]))
        elif len(targets) == 1:
            direct.append(Binding(":".join(parts), str(targets[0]), strong))
    return (*by_collection, *direct)
