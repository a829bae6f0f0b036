"""Edits that change nothing on the composed stage, because a stronger opinion hides them."""

from collections.abc import Iterator

from pxr import Sdf, Usd

from ..model.edits import Edit, Route
from ..usd.relationships import targets_of
from .notices import Notices, Site
from .population import Population
from .schemas import catalog


def hidden_edits(notices: Notices, population: Population) -> Iterator[Edit]:
    for usd_path, site in notices.sites.items():
        path = population.prototypes.row_path(usd_path.GetPrimPath().pathString)
        if usd_path.IsPrimPath():
            yield from _hidden_metadata(population, path, usd_path, site)
        elif usd_path.IsPrimPropertyPath() and _is_read(population, path, usd_path.name):
            usd_property = population.stage.GetPropertyAtPath(usd_path)
            if usd_property and (reason := _why_hidden(usd_property, site, population.time)):
                yield Edit(path, (usd_path.name,), Route.IGNORED, reason)


def _is_read(population: Population, path: str, name: str) -> bool:
    row = population.rows.get(path)
    return row is not None and (row.has(name) or name.startswith("xformOp") or bool(catalog().declaring(name)))


def _why_hidden(usd_property: Usd.Property, site: Site, time: float) -> str | None:
    specs = usd_property.GetPropertyStack(time)
    edited = _edited_spec(specs, site)
    if isinstance(edited, Sdf.RelationshipSpec) and isinstance(usd_property, Usd.Relationship):
        stronger = specs[: specs.index(edited)]
        winner = next((spec for spec in stronger if _lists_all_targets(spec)), None)
        is_same = list(edited.targetPathList.GetAppliedItems()) == targets_of(usd_property)
        return _stronger(winner, edited) if winner and edited.HasInfo("targetPaths") and not is_same else None
    if not edited or not _has_value(edited) or not isinstance(usd_property, Usd.Attribute):
        return None
    is_default = "timeSamples" not in site.fields and edited.HasInfo("default")
    winner = next(filter(_has_value, specs))
    if winner.HasInfo("timeSamples") and (is_default or winner != edited):
        return f"the time samples in {_name(winner)} hide it. Edit those, or clear them"
    if winner != edited and not (is_default and edited.default == winner.default):
        return _stronger(winner, edited)
    return _outside_the_order(usd_property)


def _outside_the_order(attribute: Usd.Attribute) -> str | None:
    name = attribute.GetName()
    if not name.startswith("xformOp:"):
        return None
    order = attribute.GetPrim().GetAttribute("xformOpOrder")
    used = [str(op).removeprefix("!invert!") for op in (order and order.Get()) or ()]
    return None if name in used else "the prim's xformOpOrder does not list it. Add it there"


def _hidden_metadata(population: Population, path: str, usd_path: Sdf.Path, site: Site) -> Iterator[Edit]:
    fields = {"active", "variantSelection"}.intersection(site.fields)
    prim = population.stage.GetPrimAtPath(usd_path) if fields else None
    if not prim or (path not in population.rows and prim.IsActive()):
        return
    specs = prim.GetPrimStack()
    if edited := _edited_spec(specs, site):
        for name, value in _choices(edited, fields).items():
            winner = next(spec for spec in specs if name in _choices(spec, fields))
            if _choices(winner, fields)[name] != value:
                yield Edit(path, (name,), Route.IGNORED, _stronger(winner, edited))


def _choices(spec: Sdf.PrimSpec, fields: set[str]) -> dict[str, object]:
    choices: dict[str, object] = {}
    if "active" in fields and spec.HasInfo("active"):
        choices["active"] = spec.active
    if "variantSelection" in fields:
        choices |= {f"variant {name}": variant for name, variant in spec.variantSelections.items()}
    return choices


def _edited_spec(specs: list[Sdf.Spec], site: Site) -> Sdf.Spec | None:
    """The spec that the edit went to.

    USD tells only which layers changed. Within one, the edit target knows which variant was meant.
    """
    in_layers = [spec for spec in specs if spec.layer.identifier in site.layers]
    targeted = [spec for spec in in_layers if (spec.layer.identifier, spec.path) == site.targeted]
    return next(iter(targeted or in_layers), None)


def _has_value(spec: Sdf.AttributeSpec) -> bool:
    return isinstance(spec, Sdf.AttributeSpec) and bool(spec.HasInfo("default") or spec.HasInfo("timeSamples"))


def _lists_all_targets(spec: Sdf.RelationshipSpec) -> bool:
    return isinstance(spec, Sdf.RelationshipSpec) and bool(spec.targetPathList.isExplicit)


def _stronger(winner: Sdf.Spec, edited: Sdf.Spec) -> str:
    place = f"at {winner.path} in {_name(winner)}" if winner.layer == edited.layer else f"in {_name(winner)}"
    return f"a stronger opinion {place} hides it. Edit it there, or clear that one"


def _name(spec: Sdf.Spec) -> str:
    layer = spec.layer
    if not layer.anonymous:
        return str(layer.identifier)
    name = layer.GetDisplayName()
    return f"the session layer ({layer.identifier})" if name.endswith("-session.usda") else str(layer.identifier)
