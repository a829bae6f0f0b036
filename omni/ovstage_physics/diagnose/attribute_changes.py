"""What a finding's fix changes: each attribute with its value now and its new one, in the stage's units."""

import math
from typing import Any

from ..contract import components
from ..lint.contexts import PrimContext, StageContext
from ..lint.wording import per_radian
from ..model.cells import FLT_MAX
from ..model.finding import Finding
from ..model.repair import AttributeChange, Opinion, Verb
from ..rules.causes.parameters import columns_of

_MOST_ITEMS = 4  # of an array
_APPLIED = "applied"


def attribute_changes(finding: Finding, stage: StageContext) -> list[AttributeChange]:
    """`stage` is as authored. A finding with no fix to write gives only its attribute's value now."""
    opinions = finding.repair or finding.proposal
    applied: dict[str, set[str]] = {}
    for opinion in opinions:
        if opinion.verb is Verb.APPLY:
            applied.setdefault(opinion.prim, set()).add(opinion.name)
    change = finding.experiment.change if finding.experiment and finding.confirmed_by else None
    tried = {opinion[1:4] for opinion in change.repair} if change else set()  # on any prim, since clones share a fix
    prims: dict[tuple[str, str, str, bool], list[str]] = {}
    for opinion in opinions:
        if row := _row(stage.prim(opinion.prim), opinion, applied.get(opinion.prim, set())):
            prims.setdefault((*row, opinion[1:4] in tried), []).append(opinion.prim)
    prim, column = stage.prim(finding.prim), finding.column
    if not opinions and column and prim.usd and prim.usd.HasAttribute(column):
        prims[column, _value_now(prim, column, _unit(prim, column, set())), "", False] = [prim.path]
    changes = [AttributeChange(tuple(paths), *row) for row, paths in prims.items() if row[1] != row[2]]
    return sorted(changes, key=lambda change: (change.name != column, change.new == _APPLIED))


def _row(prim: PrimContext, opinion: Opinion, applied: set[str]) -> tuple[str, str, str] | None:
    _, verb, name, value, _ = opinion
    if verb is Verb.SET:
        unit = _unit(prim, name, applied)
        return name, _value_now(prim, name, unit), _default(prim, name, unit) if value is None else _shown(value, unit)
    if verb is Verb.SELECT:
        return f"variant {name}", prim.usd.GetVariantSets().GetVariantSelection(name) or "none", str(value)
    if verb is Verb.RETYPE:
        return "type", prim.usd.GetTypeName() or "none", name
    return {
        Verb.APPLY: (name, "not applied", _APPLIED),
        Verb.REMOVE: (name, _APPLIED, "removed"),
        Verb.DEFINE: (name or "prim", "absent", "defined"),
        Verb.DEACTIVATE: ("active", "true", "false"),
        Verb.ACTIVATE: ("active", "false", "true"),
    }.get(verb)


def _unit(prim: PrimContext, name: str, applied: set[str]) -> str:
    slot = components.slot(name, prim.type_name, prim.schemas | applied) if prim.has_row else None
    return prim.units.spelled(slot.units).replace("*", " ") if slot else ""


def _value_now(prim: PrimContext, name: str, unit: str) -> str:
    authored = prim.authoring.opinion(name) if prim.usd and prim.usd.HasProperty(name) else None
    return _shown(authored.value, unit) if authored else _default(prim, name, unit)


def _default(prim: PrimContext, name: str, unit: str) -> str:
    default = columns_of(prim).get(name) if prim.has_row and prim.usd else None
    return "not set" if default is None else f"{_shown(default, unit)}, the default"


def _shown(value: Any, unit: str = "") -> str:
    if isinstance(value, list | tuple):
        items = [*map(_shown, value[:_MOST_ITEMS]), *["…"] * (len(value) > _MOST_ITEMS)]
        return f"({', '.join(items)}) {unit}".rstrip()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).lower() if isinstance(value, bool) else str(value)
    if math.isinf(value) or abs(value) >= 0.99 * FLT_MAX:
        return "unlimited"
    return f"{float(f'{value:.4g}') + 0.0:g} {unit}".rstrip() + per_radian(value, unit)
