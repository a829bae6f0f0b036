"""What USD says about a prim that its row does not: who authored each value, and what was left out."""

from typing import Any, NamedTuple

from pxr import Sdf, Usd

from ..model import names
from ..model.cells import Cell, Origin
from ..populate.codecs import codec_for
from ..populate.kinds import kind_of
from ..populate.schemas import catalog
from ..usd.relationships import targets_of

_PRIM_FIELDS = {names.PRIM_TYPE: "typeName", names.SCHEMAS: "apiSchemas"}
_FOLDED = ("xformOp:", "xformOpOrder")  # published together, as omni:xform


class AuthoredValue(NamedTuple):
    value: Any
    usd_type: str


class Authoring:
    def __init__(self, prim: Usd.Prim, time: float) -> None:
        self._prim = prim
        self._time = Usd.TimeCode(time)

    def layer(self, column: str) -> str | None:
        """The strongest layer with an opinion."""
        if self._prim.IsPseudoRoot():
            stage, key = self._prim.GetStage(), column.rpartition(":")[2]
            layers = (stage.GetSessionLayer(), stage.GetRootLayer())
            return next((layer.identifier for layer in layers if layer and layer.pseudoRoot.HasInfo(key)), None)
        if column in _PRIM_FIELDS:
            specs = [spec for spec in self._prim.GetPrimStack() if spec.HasInfo(_PRIM_FIELDS[column])]
        elif column in (names.XFORM, names.RESET_XFORM_STACK):
            operations = [name for name in self._prim.GetAuthoredPropertyNames() if name.startswith(_FOLDED)]
            authors = {self.layer(name) for name in operations}
            specs = [spec for spec in self._prim.GetPrimStack() if spec.layer.identifier in authors]
        elif self._prim.HasProperty(column):
            specs = list(filter(_has_opinion, self._prim.GetProperty(column).GetPropertyStack(self._time)))
        else:
            specs = []
        return str(specs[0].layer.identifier) if specs else None

    def authored_names(self) -> list[str]:
        return [name for name in self._prim.GetAuthoredPropertyNames() if not name.startswith(_FOLDED)]

    def opinion(self, name: str) -> AuthoredValue | None:
        """A property's authored value. None if the property is only declared, or its value is blocked."""
        usd_property = self._prim.GetProperty(name)
        if isinstance(usd_property, Usd.Relationship):
            targets = [target.pathString for target in targets_of(usd_property)]
            return AuthoredValue(targets, "rel") if usd_property.HasAuthoredTargets() else None
        value = usd_property.Get(self._time) if usd_property.HasAuthoredValue() else None
        if value is None:
            return None
        usd_type = str(usd_property.GetTypeName())
        codec = codec_for(usd_type)
        encoded = codec.encode(value) if codec else None
        if codec is None or encoded is None:
            return AuthoredValue(str(value), usd_type)
        return AuthoredValue(Cell(codec.type, encoded, Origin.AUTHORED).plain(), usd_type)

    def unknown_schemas(self) -> tuple[str, ...]:
        return tuple(name for name in self._prim.GetPrimTypeInfo().GetAppliedAPISchemas() if not catalog().api(name))

    def why_no_row(self) -> str:
        prim, kind = self._prim, kind_of(self._prim)
        reasons = (
            (not prim.IsActive(), "It is inactive. Activate it."),
            (prim.IsAbstract(), "It is a class, or inside one, and only what inherits from it is simulated."),
            (not prim.IsDefined(), "It, or an ancestor, is only an over. Make it a def."),
            (not prim.IsLoaded(), "Its payload is not loaded. Load it."),
            (
                bool(prim.GetPrimIndex().localErrors),
                "USD could not compose all of it. Its findings say what is missing.",
            ),
            (kind.is_physics, "Population has left it out, or holds back the edit that made it."),
        )
        if reason := next((text for holds, text in reasons if holds), None):
            return reason
        modifiers = [name for name in kind.applied if (api := catalog().api(name)) and api.is_physics]
        only = f" {', '.join(modifiers)} only adds to one." if modifiers else ""
        return (
            f"It has no physics type or API, and neither has anything below it.{only} "
            f"To simulate it, apply {names.COLLIDER} or {names.RIGID_BODY}."
        )


def _has_opinion(spec: Sdf.PropertySpec) -> bool:
    if isinstance(spec, Sdf.RelationshipSpec):
        return bool(spec.HasInfo("targetPaths"))
    return bool(spec.HasDefaultValue() or spec.layer.GetNumTimeSamplesForPath(spec.path))
