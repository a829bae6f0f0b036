"""The calls that OpenUSD 24.05 lacks, and what stands in for each. Isaac Sim 5 has that release."""

from collections.abc import Iterator

from pxr import Pcp, Sdf, Usd

_RENAMED = ("RenameDestination", "ReparentDestination", "RenameAndReparentDestination")


def errors_of(stage: Usd.Stage) -> list[tuple[Sdf.Path, "Pcp.Error"]]:
    """The stage's composition errors, each with the prim that has it."""
    if not hasattr(stage, "GetCompositionErrors"):
        return list(_errors_of_prim_indexes(stage))
    return [
        (error.rootSite.path.GetPrimPath() if error.rootSite else Sdf.Path.absoluteRootPath, error)
        for error in stage.GetCompositionErrors()
    ]


def renames_in(notice: Usd.Notice.ObjectsChanged, resynced: list[Sdf.Path]) -> dict[str, str]:
    """The old path of each prim that was renamed or given another parent, by its new path."""
    if not hasattr(notice, "GetPrimResyncType"):
        return _lone_rename(notice, resynced)
    changes = {path: notice.GetPrimResyncType(path) for path in resynced}
    return {str(path): str(source) for path, (how, source) in changes.items() if how.name in _RENAMED}


def changed_fields(notice: Usd.Notice.ObjectsChanged, path: Sdf.Path) -> list[str]:
    """The fields that an edit wrote. The older release names none for a time sample."""
    fields: list[str] = notice.GetChangedFields(path)
    is_untold_sample = not fields and path.IsPropertyPath() and not hasattr(notice, "GetPrimResyncType")
    return ["timeSamples"] if is_untold_sample else fields


def lists_by_path(query: Usd.UsdCollectionMembershipQuery) -> bool:
    """Whether a collection goes by its includes and excludes, and not by an expression."""
    if not hasattr(query, "UsesPathExpansionRuleMap"):
        return bool(query.GetAsPathExpansionRuleMap())
    return bool(query.UsesPathExpansionRuleMap())


def _errors_of_prim_indexes(stage: Usd.Stage) -> Iterator[tuple[Sdf.Path, "Pcp.Error"]]:
    layer_stacks = {}
    for prim in Usd.PrimRange(stage.GetPseudoRoot(), Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)):
        index = prim.GetPrimIndex()
        if index.IsValid():
            yield from ((prim.GetPath(), error) for error in index.localErrors)
            nodes = [index.rootNode]
            for node in nodes:
                nodes += node.children
                layer_stacks[node.layerStack.identifier.rootLayer] = node.layerStack
    for layer_stack in layer_stacks.values():
        yield from ((Sdf.Path.absoluteRootPath, error) for error in layer_stack.localErrors)


def _lone_rename(notice: Usd.Notice.ObjectsChanged, resynced: list[Sdf.Path]) -> dict[str, str]:
    """One prim went and one came, and no field was written, as it is for a prim that is newly defined."""
    stage = notice.GetStage()
    come = [path for path in resynced if stage.GetPrimAtPath(path) and not notice.GetChangedFields(path)]
    gone = [path for path in resynced if not stage.GetPrimAtPath(path)]
    return {str(come[0]): str(gone[0])} if len(come) == len(gone) == 1 else {}
