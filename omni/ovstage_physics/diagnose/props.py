"""Sparing alike props the rules that cannot tell them apart."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache
from typing import Any, NoReturn

from pxr import Usd

from ..model import names
from ..model.cells import Value
from ..model.paths import ROOT, parent_of
from ..model.rows import Layout, Row
from .rule import Rule
from .subject import Evidence, Subject

_FEWEST = 3
_OF_USD = ("IsInstanceProxy", "HasAuthoredReferences", "HasAuthoredPayloads")


class Props:
    """Lone prims of one layout, in alike places, differ only in their numbers and their paths.

    A rule that looks at neither, and says nothing, need not be asked again.
    """

    def __init__(self, stage: Evidence) -> None:
        self._stage = stage
        self._seen: Counter[Hashable] = Counter()
        self._speaking: dict[Hashable, tuple[Rule, ...]] = {}
        self._plain_places = cache(_plain_places)
        self._above: dict[str, Hashable] = {ROOT: None}

    def rules_for(self, prim: Subject, rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
        """Those of the rules that may have something to say."""
        if not _is_lone(prim):
            return rules
        key = (self._likeness(prim), self._place(parent_of(prim.path)), rules)
        if (speaking := self._speaking.get(key)) is not None:
            return speaking
        self._seen[key] += 1
        if self._seen[key] < _FEWEST:
            return rules
        blank = _LoneBlank(prim)
        return self._speaking.setdefault(key, tuple(rule for rule in rules if _may_speak(rule, blank)))

    def _likeness(self, prim: Subject) -> Hashable:
        """All that a _Blank shows."""
        (layout, values), (kind, _, shapes) = prim.row, prim.built
        plain = [values[place] for place in self._plain_places(layout)]
        of_usd = [getattr(Usd.Prim, question)(prim.usd) for question in _OF_USD]
        return layout, prim.type_name, prim.authored, prim.is_stencil, kind, shapes, *plain, *of_usd

    def _place(self, path: str) -> Hashable:
        if path not in self._above:
            prim = self._stage.prim(path)
            self._above[path] = (self._likeness(prim), self._place(parent_of(path))) if prim.usd else path
        return self._above[path]


class _VariesError(Exception):
    pass


def _varies(*_: object) -> NoReturn:
    raise _VariesError


class _Unknown:
    __getattr__ = __float__ = __bool__ = __format__ = _varies
    __eq__ = __hash__ = __lt__ = __gt__ = __le__ = __ge__ = _varies


class _PlainValues:
    def __init__(self, row: Row) -> None:
        self._shown = {place: row.values[place] for place in _plain_places(row.layout)}

    def __getitem__(self, place: int) -> Value:
        return self._shown[place] if place in self._shown else _varies()


class _BlankUsd:
    __getattr__ = __eq__ = __hash__ = _varies

    def __init__(self, prim: Usd.Prim) -> None:
        vars(self).update({question: getattr(prim, question) for question in _OF_USD})


class _Blank(Subject):
    """Stands for all the prims that are like one. Whatever may differ among them raises _VariesError."""

    path = property(_varies)  # which also hides all that the stage knows of it

    def __init__(self, sample: Subject) -> None:
        values: Any = _PlainValues(sample.row)
        mass: Any = None if sample.built.mass is None else _Unknown()
        self._sample, self._known, self._own = sample, {}, {}
        self.stage, self.usd, self.built = sample.stage, _BlankUsd(sample.usd), sample.built._replace(mass=mass)
        self.row = self.geometry = Row(sample.row.layout, values)
        self.schemas, self.type_name, self.has_row = sample.schemas, sample.type_name, sample.has_row
        self.authored, self.is_stencil = sample.authored, sample.is_stencil
        if sample.geometry is not sample.row:
            self.geometry = _Unknown()  # type: ignore[assignment]

    def is_absent(self, name: str) -> bool:
        return self._sample.is_absent(name) if self._has_one_value(name) else super().is_absent(name)

    def is_authored(self, name: str) -> bool:
        return self._sample.is_authored(name) if self._has_one_value(name) else super().is_authored(name)

    def ancestors(self) -> Iterator[Subject]:
        return map(_Blank, self._sample.ancestors())

    def _has_one_value(self, name: str) -> bool:
        return any(field.name == name and not field.type.is_array for field in self.row.layout.fields)


class _LoneBlank(_Blank):
    def __init__(self, sample: Subject) -> None:
        super().__init__(sample)
        self.joints, self.geometry_below = [], [self] if sample.geometry_below else []
        if names.RIGID_BODY in self.schemas:
            self.body = self

    def parts(self) -> Iterator[Subject]:
        return iter([self])


def _plain_places(layout: Layout) -> list[int]:
    """Those of its flags, tokens and targets, of which a stage has few different ones."""
    return [place for place, field in enumerate(layout.fields) if field.type.ids or field.type.dtype == "bool"]


def _is_lone(prim: Subject) -> bool:
    """Whether it has no children, and nothing points at it."""
    if prim.path == ROOT or not prim.has_row or not prim.usd or Usd.Prim.IsInstance(prim.usd):
        return False
    return not (Usd.Prim.GetAllChildrenNames(prim.usd) or prim.stage.rows.referrers(prim.path))


def _may_speak(rule: Rule, blank: _Blank) -> bool:
    try:
        return any(True for _ in rule.check(blank) or ())
    except _VariesError:
        return True
