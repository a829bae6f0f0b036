"""Writing a repair to a layer, and taking it back."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from pxr import Gf, Sdf, Tf, Usd

from ..model.errors import InputError
from ..model.repair import Opinion, Verb
from .open_stage import usd_reason

_LISTS = ("prependedItems", "appendedItems", "deletedItems")


def apply_repair(stage: Usd.Stage, repair: Iterable[Opinion]) -> Callable[[], None]:
    """Writes to the stage's edit target, as one change. Calling the result puts the layer back as it was."""
    target = stage.GetEditTarget()
    writer = _Writer(target.GetLayer())
    if not writer.layer.permissionToEdit:
        raise InputError(f"{writer.layer.identifier} cannot be edited. Choose another edit target.")
    with Sdf.ChangeBlock():
        for opinion in dict.fromkeys(repair):
            try:
                writer.write(target, opinion)
            except (Tf.ErrorException, LookupError) as error:
                writer.undo()
                raise InputError(
                    f"The fix for {opinion.prim} cannot be written to {writer.layer.identifier}: "
                    f"{usd_reason(error)}. Choose another edit target."
                ) from None
    return writer.undo


class _Writer:
    """Remembers each field that it changes, so that undoing spares what the user has edited since."""

    def __init__(self, layer: Sdf.Layer) -> None:
        self.layer = layer
        self._undoing: list[Callable[[], None]] = []

    def undo(self) -> None:
        with Sdf.ChangeBlock():
            while self._undoing:
                self._undoing.pop()()

    def write(self, target: Usd.EditTarget, opinion: Opinion) -> None:
        prim = self._prim(target.MapToSpecPath(opinion.prim))
        if opinion.verb is Verb.SET:
            self._property(prim, opinion, target)
        elif opinion.verb is Verb.SELECT:
            self._undoing.append(
                partial(self._select, prim.path, opinion.name, prim.variantSelections.get(opinion.name))
            )
            self._select(prim.path, opinion.name, opinion.value)
        elif opinion.verb is Verb.RETYPE:
            self._set(prim, "typeName", opinion.name)
        elif opinion.verb is Verb.DEFINE:
            self._set(prim, "specifier", Sdf.SpecifierDef)
            self._set(prim, "typeName", opinion.name)
        elif opinion.verb in (Verb.DEACTIVATE, Verb.ACTIVATE):
            self._set(prim, "active", opinion.verb is Verb.ACTIVATE)
        elif opinion.verb is Verb.UNINSTANCE:
            self._set(prim, "instanceable", False)
        else:
            self._set(prim, "apiSchemas", _edited(prim.GetInfo("apiSchemas"), opinion))

    def _prim(self, path: Sdf.Path) -> Sdf.PrimSpec:
        if path.isEmpty:
            raise LookupError("the prim is outside its reach")
        missing = [prefix for prefix in path.GetPrefixes() if not self.layer.GetPrimAtPath(prefix)]
        self._undoing += [partial(self._drop_if_empty, prefix) for prefix in missing]
        return Sdf.CreatePrimInLayer(self.layer, path)

    def _property(self, prim: Sdf.PrimSpec, opinion: Opinion, target: Usd.EditTarget) -> None:
        """Replaces the whole property, since its type may be what is wrong."""
        path, kept = prim.path.AppendProperty(opinion.name), None
        if self.layer.GetPropertyAtPath(path):
            kept = Sdf.Layer.CreateAnonymous()
            Sdf.CreatePrimInLayer(kept, prim.path)
            Sdf.CopySpec(self.layer, path, kept, path)
        self._undoing.append(partial(self._restore_property, path, kept))
        self._restore_property(path, None)
        if opinion.usd_type == "rel":
            paths = [target.MapToSpecPath(named).StripAllVariantSelections() for named in opinion.value or ()]
            targets = Sdf.RelationshipSpec(prim, opinion.name, False).targetPathList
            targets.ClearEditsAndMakeExplicit()
            targets.explicitItems = paths
        else:
            usd_type = Sdf.ValueTypeNames.Find(opinion.usd_type)
            Sdf.AttributeSpec(prim, opinion.name, usd_type).default = _usd_value(usd_type, opinion.value)

    def _restore_property(self, path: Sdf.Path, kept: Sdf.Layer | None) -> None:
        if prim := self.layer.GetPrimAtPath(path.GetParentPath()):
            if existing := self.layer.GetPropertyAtPath(path):
                prim.RemoveProperty(existing)
            if kept:
                Sdf.CopySpec(kept, path, self.layer, path)

    def _set(self, prim: Sdf.PrimSpec, key: str, value: Any) -> None:
        earlier = prim.GetInfo(key) if prim.HasInfo(key) else None
        self._undoing.append(partial(self._restore_field, prim.path, key, earlier))
        prim.SetInfo(key, value)

    def _restore_field(self, path: Sdf.Path, key: str, value: Any) -> None:
        prim = self.layer.GetPrimAtPath(path)
        if prim and value is None:
            prim.ClearInfo(key)
        elif prim:
            prim.SetInfo(key, value)

    def _select(self, path: Sdf.Path, name: str, variant: str | None) -> None:
        prim = self.layer.GetPrimAtPath(path)
        if prim and variant is not None:
            prim.variantSelections[name] = variant
        elif prim and name in prim.variantSelections:
            del prim.variantSelections[name]

    def _drop_if_empty(self, path: Sdf.Path) -> None:
        prim = self.layer.GetPrimAtPath(path)
        if prim and path.IsPrimPath() and prim.IsInert():
            del self.layer.GetPrimAtPath(path.GetParentPath()).nameChildren[prim.name]


def _edited(apis: Sdf.TokenListOp, opinion: Opinion) -> Sdf.TokenListOp:
    is_applied = opinion.verb is Verb.APPLY
    if apis.isExplicit:
        others = [name for name in apis.explicitItems if name != opinion.name]
        return Sdf.TokenListOp.CreateExplicit([*others, opinion.name] if is_applied else others)
    lists = {key: [name for name in getattr(apis, key) if name != opinion.name] for key in _LISTS}
    lists["prependedItems" if is_applied else "deletedItems"].append(opinion.name)
    return Sdf.TokenListOp.Create(**lists)


def _usd_value(usd_type: Sdf.ValueTypeName, value: Any) -> Any:
    if value is None:
        return Sdf.ValueBlock()
    if not isinstance(value, tuple):
        return value
    made = usd_type.type.pythonClass
    if made in (Gf.Quatf, Gf.Quatd, Gf.Quath):
        return made(value[3], *value[:3])
    return made(value) if usd_type.isArray else made(*value)
