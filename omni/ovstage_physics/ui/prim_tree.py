"""A stage's prims as a tree, for the standalone window. Children are listed only when they are opened."""

from collections.abc import Callable, Sequence
from typing import Any

from pxr import Usd

import omni.ui as ui

from ..model.paths import ROOT, lineage, name_of


class _Item(ui.AbstractItem):  # type: ignore[misc]
    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = path
        self.name = ui.SimpleStringModel(name_of(path))


class _Model(ui.AbstractItemModel):  # type: ignore[misc]
    def __init__(self, stage: Usd.Stage) -> None:
        super().__init__()
        self._stage = stage
        self._items: dict[str, _Item] = {}

    def item(self, path: str) -> _Item:
        return self._items.get(path) or self._items.setdefault(path, _Item(path))

    def get_item_children(self, item: _Item | None) -> list[_Item]:
        prim = self._stage.GetPrimAtPath(item.path if item else ROOT)
        children = prim.GetFilteredChildren(Usd.TraverseInstanceProxies()) if prim else ()
        return [self.item(child.GetPath().pathString) for child in children]

    def get_item_value_model_count(self, _item: _Item | None) -> int:
        return 1

    def get_item_value_model(self, item: _Item | None, _column: int) -> Any:
        return item and item.name


class PrimTree:
    def __init__(self, stage: Usd.Stage, on_select: Callable[[Sequence[str]], None]) -> None:
        self._model = _Model(stage)
        self._view = ui.TreeView(self._model, root_visible=False, header_visible=False, identifier="prims")
        self._view.set_selection_changed_fn(lambda items: on_select([item.path for item in items]) if items else None)

    def show(self, path: str) -> None:
        """Opens the way to the prim, and marks it."""
        for ancestor in reversed(list(lineage(path))[1:]):
            self._view.set_expanded(self._model.item(ancestor), True, False)
        self._view.selection = [self._model.item(path)] if path != ROOT else []
