"""One column's report: the row's cell, the schema's fallback and the contract's default, side by side."""

from dataclasses import replace
from typing import Any

from ..contract.column import Scaled
from ..contract.components import READ_BY_NAME, Slot
from ..contract.effective import effective, inert, override
from ..contract.scene_columns import PRIM
from ..contract.view import PrimView
from ..model import names
from ..model.inspection import UNRECORDED, ColumnReport, Source
from ..populate.kinds import kind_for
from ..populate.schemas import catalog
from .authored_values import AuthoredValue
from .comparisons import same

OTHER = "other"
_USD_UNITS = {names.METERS_PER_UNIT: 0.01, names.KILOGRAMS_PER_UNIT: 1.0, names.UP_AXIS: "Y"}
_ORDINARY_OVERRIDES = ("physxCollision:contactOffset",)


def report(prim: PrimView, name: str) -> ColumnReport:
    cell, slot = prim.cell(name), prim.slot(name)
    source = Source(cell.origin) if cell else Source.ABSENT
    value, reason = cell.plain() if cell else None, inert(prim, name)
    found = _recorded(prim, name, slot) if slot else _unrecorded(prim, name)
    reason = reason or found.inert
    surprise = found.surprise
    if reason:
        # Exporters spell out every attribute, and one at its fallback loses nothing by being ignored.
        is_meant = source is Source.AUTHORED and not same(value, found.raw_fallback)
        surprise = f"has no effect: {reason}" if is_meant else None
        takes_default = slot and ((slot.inert and slot.component.is_api) or (cell and prim.is_absent(name)))
        found = replace(found, effective=found.effective if takes_default else None)
    column_type = str(cell.type) if cell else found.type
    return replace(found, source=source, value=value, type=column_type, inert=reason, surprise=surprise)


def dropped(prim: PrimView, name: str, opinion: AuthoredValue) -> ColumnReport:
    base, is_meant = report(prim, name), names.is_physics_property(name, with_mujoco=True)
    if not is_meant and not prim.slot(name):
        reason, is_physics = "physics has no use for it", False
    elif not prim.row.cells():
        reason, is_physics = "the prim has no row", is_meant
    elif ":" in name and not catalog().declaring(name):
        reason, is_physics = "no schema that ovphysx knows declares it", True
    elif base.inert:
        reason, is_physics = base.inert, ":" in name
    else:
        reason, is_physics = f"population does not publish this {opinion.usd_type} here", True
    surprise = f"never reaches the engine: {reason}" if is_physics else None
    return replace(
        base, source=Source.DROPPED, value=opinion.value, type=opinion.usd_type, inert=reason, surprise=surprise
    )


def raw_fallback(name: str, type_name: str, apis: tuple[str, ...]) -> Any:
    declared = kind_for(type_name, apis).properties.get(name)
    return declared.fallback.plain() if declared and declared.fallback else _USD_UNITS.get(name)


def _recorded(prim: PrimView, name: str, slot: Slot) -> ColumnReport:
    column, is_api = slot.column, slot.component.is_api
    fallback = raw_fallback(name, "" if is_api else slot.component.name, (slot.group,) if is_api else ())
    default, taken, written = column.default_at(prim.units), effective(prim, name), prim.written(name)
    diverges = fallback is not None and not same(column.parse(fallback, prim.units), default)
    is_unset = same(taken, default) and bool(column.when_unset)
    surprise = None
    if (found := override(prim, name)) and (prim.is_authored(name) or name not in _ORDINARY_OVERRIDES):
        surprise = f"replaced: {found.reason}"
    elif prim.is_authored(name) and not same(written, taken) and not same(written, fallback):
        surprise = "the parser does not take this value as it stands"
    elif written is None and diverges and name not in _USD_UNITS:
        surprise = "absent, and the parser's default is not USD's"
    return ColumnReport(
        slot.group,
        Source.ABSENT,
        type=str(column.type),
        units=slot.units,
        raw_fallback=fallback,
        producer_writes=column.producer.value,
        parser_default=default,
        default_formula=str(column.default) if isinstance(column.default, Scaled) else "",
        effective=taken,
        diverges=diverges,
        note=column.when_unset if is_unset else "",
        surprise=surprise,
    )


def _unrecorded(prim: PrimView, name: str) -> ColumnReport:
    declaring = catalog().declaring(name)
    kind = kind_for(prim.type_name, tuple(sorted(prim.schemas)))
    owner = next((schema for schema in declaring if schema in kind.traits), None)
    is_ungated = name in READ_BY_NAME
    reason = f"{declaring[0]} is not applied" if declaring and not owner and not is_ungated else None
    unowned = PRIM.name if name.startswith("usd-") else OTHER
    group = owner or next(iter(declaring), unowned)
    return ColumnReport(
        group,
        Source.ABSENT,
        raw_fallback=raw_fallback(name, prim.type_name, (*kind.applied, *declaring[:1])),
        effective=None if reason else prim.written(name),
        inert=reason,
        note="" if reason else UNRECORDED,
    )
