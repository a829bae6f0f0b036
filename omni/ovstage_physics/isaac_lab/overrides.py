"""What a configuration and a stage's actuator prims override, and where each value is written."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from pxr import Usd, Vt

from ..lint.repairs import uninstanced
from ..lint.rule import Hit
from ..lint.wording import number
from ..model.actuators import LAYER_KEY, Actuator
from ..model.finding import Finding
from ..model.inspection import Inspection
from ..model.repair import Opinion, Repair, Verb
from ..rules import RULES
from ..usd.fixes import apply_repair

if TYPE_CHECKING:
    from .entries import Entry

# These findings name another column than the one that the configuration's start sets.
_ABOUT_THE_START = {
    "joint-starts-outside-limits": ("state:angular:physics:position", "state:linear:physics:position"),
    "shapes-overlap": ("xformOp:transform",),
}


class ActuatorAttribute(NamedTuple):
    prim: Usd.Prim
    api: str
    name: str

    def set_to(self, value: float) -> Repair:
        path = str(self.prim.GetPath())
        return (
            *uninstanced(self.prim),
            Opinion(path, Verb.APPLY, self.api),
            Opinion(path, Verb.SET, self.name, value, "float"),
        )


class Origin(NamedTuple):
    source: "Entry | ActuatorAttribute"
    factor: float  # from the column's units to the source's
    authored: Any  # what the column has in the USD. None if nothing

    def __str__(self) -> str:
        if isinstance(source := self.source, ActuatorAttribute):
            return f"{source.name} of {source.prim.GetPath()}"
        value = "" if source.is_list or source.is_mapping or not source else f": {source.text()}"
        return f"{source.place} ({source.name}{value})"


@dataclass
class Overrides:
    stage: Usd.Stage  # a private one, whose session layer gets them
    opinions: list[Opinion] = field(default_factory=list)  # not yet written
    origins: dict[tuple[str, str], Origin] = field(default_factory=dict)  # by the prim and the column
    actuators: list[Actuator] = field(default_factory=list)
    slips: list[Finding] = field(default_factory=list)

    def set(
        self,
        prim: Usd.Prim,
        column: str,
        value: Any,
        usd_type: str,
        source: "Entry | ActuatorAttribute",
        factor: float = 1.0,
    ) -> None:
        """`value` is in the source's units. None clears the column."""
        attribute, path = prim.GetAttribute(column), str(prim.GetPath())
        authored = attribute.Get() if attribute and attribute.HasAuthoredValue() else None
        own = value / factor if isinstance(value, float) else value
        self.opinions += (*uninstanced(prim), Opinion(path, Verb.SET, column, own, usd_type))
        self.origins[path, column] = Origin(source, factor, authored)

    def apply(self, prim: Usd.Prim, api: str) -> None:
        self.opinions += (*uninstanced(prim), Opinion(str(prim.GetPath()), Verb.APPLY, api))

    def slip(self, id: str, entry: "Entry", message: str, prims: Iterable[Usd.Prim] = (), **more: Any) -> None:
        hit = Hit(f"{entry.place}: {message}", entry.key, prims=tuple(str(prim.GetPath()) for prim in prims), **more)
        if (finding := replace(RULES[id].finding(hit), file=entry.file, line=entry.line)) not in self.slips:
            self.slips.append(finding)

    def write(self) -> None:
        opinions, self.opinions, layer = self.opinions, [], self.stage.GetSessionLayer()
        apply_repair(self.stage, opinions)
        data, explicit = (
            layer.customLayerData,
            {actuator.joint: Vt.DoubleArray([*map(float, actuator[1:])]) for actuator in self.actuators},
        )
        layer.customLayerData = data | {LAYER_KEY: data.get(LAYER_KEY, {}) | explicit}

    def located(self, findings: Iterable[Finding]) -> list[Finding]:
        """The findings at the configuration's lines, without repairs that it would override."""
        return [self._located(finding) for finding in findings]

    def shown(self, inspection: Inspection) -> Inspection:
        columns = dict(inspection.columns)
        for name, report in columns.items():
            if origin := self.origins.get((inspection.path, name)):
                own = number(origin.authored) if isinstance(origin.authored, float) else origin.authored
                usd = "the USD has none" if origin.authored is None else f"the USD has {own}"
                layer = None if isinstance(origin.source, ActuatorAttribute) else origin.source.file
                columns[name] = replace(report, layer=layer, surprise=f"{origin} overrides it, and {usd}")
        return replace(inspection, columns=columns, findings=tuple(self.located(inspection.findings)))

    def writable(self, repair: Repair) -> Repair:
        """The repair as it takes effect in the user's USD. Empty if the configuration would override part of it."""
        origins = [self.origins.get((opinion.prim, opinion.name)) for opinion in repair]
        if any(origin and not isinstance(origin.source, ActuatorAttribute) for origin in origins):
            return ()
        return tuple(new for opinion, origin in zip(repair, origins, strict=True) for new in _moved(opinion, origin))

    def _located(self, finding: Finding) -> Finding:
        moved = replace(finding, repair=self.writable(finding.repair), proposal=self.writable(finding.proposal))
        columns = _ABOUT_THE_START.get(finding.id) or (finding.column or "",)
        origins = (self.origins.get((prim, column)) for prim in finding.prims for column in columns)
        if not (origin := next(filter(None, origins), None)):
            return moved
        tried = (change.value for change in finding.proposal if change.name == finding.column)
        value = next((value for value in tried if isinstance(value, float)), math.nan) * origin.factor
        confirmed = (
            f" The experiment had {number(value)} there." if finding.confirmed_by and math.isfinite(value) else ""
        )
        moved = replace(moved, message=f"{finding.message} It comes from {origin}.")
        if isinstance(source := origin.source, ActuatorAttribute):
            prims = (str(source.prim.GetPath()), *finding.prims)
            return replace(moved, fix=f"Change {origin}.{confirmed}", column=source.name, prims=prims)
        fix = f"Change {source.key} in {source.place}.{confirmed}"
        return replace(moved, fix=fix, column=source.key, file=source.file, line=source.line, repair=(), proposal=())


def _moved(opinion: Opinion, origin: Origin | None) -> Iterator[Opinion]:
    if origin is None or not isinstance(origin.source, ActuatorAttribute):
        yield opinion
    elif opinion.value is None:  # a column is cleared for its default: no gain, or no effort limit
        yield from origin.source.set_to(math.inf if opinion.name.endswith("maxForce") else 0.0)
    elif not isinstance(opinion.value, str):
        yield from origin.source.set_to(opinion.value * origin.factor)
