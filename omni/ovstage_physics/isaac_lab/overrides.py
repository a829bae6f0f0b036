"""What a configuration overrides on a stage, and where each value stands in its file."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from pxr import Sdf, Usd

from ..lint.rule import Hit
from ..lint.wording import number
from ..model.actuators import Actuator
from ..model.finding import Finding
from ..model.inspection import Inspection
from ..model.repair import Opinion, Verb
from ..rules import RULES
from .entries import Entry

# These findings name another column than the one that the configuration's start sets.
_ABOUT_THE_START = {
    "joint-starts-outside-limits": ("state:angular:physics:position", "state:linear:physics:position"),
    "shapes-overlap": ("xformOp:transform",),
}


class Origin(NamedTuple):
    entry: Entry
    factor: float  # from the column's units to the file's
    authored: Any  # what the USD has. None if nothing


@dataclass
class Overrides:
    file: str
    opinions: list[Opinion] = field(default_factory=list)
    origins: dict[tuple[str, str], Origin] = field(default_factory=dict)  # by the prim and the column
    actuators: list[Actuator] = field(default_factory=list)
    slips: list[Finding] = field(default_factory=list)

    def set(self, prim: Usd.Prim, column: str, value: Any, usd_type: str, entry: Entry, factor: float = 1.0) -> None:
        """`value` is in the file's units. None clears the column."""
        attribute, path = prim.GetAttribute(column), str(prim.GetPath())
        authored = attribute.Get() if attribute and attribute.HasAuthoredValue() else None
        own = value / factor if isinstance(value, float) else value
        self.opinions += (*_editable(prim), Opinion(path, Verb.SET, column, own, usd_type))
        self.origins[path, column] = Origin(entry, factor, authored)

    def apply(self, prim: Usd.Prim, api: str) -> None:
        self.opinions += (*_editable(prim), Opinion(str(prim.GetPath()), Verb.APPLY, api))

    def slip(self, id: str, entry: Entry, message: str, prims: Iterable[Usd.Prim] = (), **more: Any) -> None:
        hit = Hit(f"{entry.place}: {message}", entry.key, prims=tuple(str(prim.GetPath()) for prim in prims), **more)
        self.slips.append(replace(RULES[id].finding(hit), file=self.file, line=entry.line))

    def located(self, findings: Iterable[Finding]) -> list[Finding]:
        """Each stands where its value lives, and has no repair that the configuration would override."""
        return [self._located(finding) for finding in findings]

    def shown(self, inspection: Inspection) -> Inspection:
        columns = dict(inspection.columns)
        for name, report in columns.items():
            if origin := self.origins.get((inspection.path, name)):
                own = number(origin.authored) if isinstance(origin.authored, float) else origin.authored
                usd = "the USD has none" if origin.authored is None else f"the USD has {own}"
                text = f"{_written(origin.entry)} overrides it, and {usd}"
                columns[name] = replace(report, layer=self.file, surprise=text)
        return replace(inspection, columns=columns, findings=tuple(self.located(inspection.findings)))

    def _located(self, finding: Finding) -> Finding:
        repair, proposal = (
            () if any((one.prim, one.name) in self.origins for one in own) else own
            for own in (finding.repair, finding.proposal)
        )
        columns = _ABOUT_THE_START.get(finding.id) or (finding.column or "",)
        origin = next(filter(None, (self.origins.get((prim, one)) for prim in finding.prims for one in columns)), None)
        if not origin:
            return replace(finding, repair=repair, proposal=proposal)
        tried = (one.value for one in finding.proposal if one.name == finding.column and isinstance(one.value, float))
        value, entry = next(tried, math.nan) * origin.factor, origin.entry
        confirmed = (
            f" The experiment had {number(value)} there." if finding.confirmed_by and math.isfinite(value) else ""
        )
        fix = f"Change {entry.key} in {entry.place}.{confirmed}"
        return replace(
            finding,
            message=f"{finding.message} It comes from {_written(entry)}.",
            fix=fix,
            column=entry.key,
            file=self.file,
            line=entry.line,
            repair=(),
            proposal=(),
        )


def _written(entry: Entry) -> str:
    value = "" if entry.is_list or entry.is_mapping or not entry else f": {entry.text()}"
    return f"{entry.place} ({entry.name}{value})"


def _editable(prim: Usd.Prim) -> Iterator[Opinion]:
    for path in Sdf.Path.GetPrefixes(prim.GetPath())[:-1] if prim.IsInstanceProxy() else ():
        if prim.GetStage().GetPrimAtPath(path).IsInstance():
            yield Opinion(str(path), Verb.UNINSTANCE)
