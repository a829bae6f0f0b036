"""A rule is one place: its id, its explanation, the versions that it holds for, and its check."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from inspect import cleandoc
from typing import Any, NamedTuple

from ..contract.components import template
from ..contract.view import PrimView
from ..model.finding import Finding, Recorded, Severity
from ..model.repair import Repair

VERSIONS = ("0.6", "0.7", "0.8")  # the releases of ovphysx whose recorded findings the rules account for


class Hit(NamedTuple):
    """A rule that holds on a prim. Keep the prim's path out of the message, so that clones fold into one."""

    message: str
    column: str | None = None
    severity: Severity | None = None  # if not the rule's
    fix: str | None = None  # if more can be said than the rule's remedy
    repair: Repair = ()  # only where the stage itself says what was meant


Check = Callable[[Any], Iterable[Hit]]  # of a PrimView, or of the subclass that a rule with `needs_usd` gets


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    id: str
    severity: Severity
    title: str
    cause: str
    remedy: str
    check: Check | None = None  # None if it can never affect a stage
    # Types and APIs, one of which a prim must have; "/" for the stage; empty for every row.
    on: frozenset[str] = frozenset()
    recorded: tuple[Recorded, ...] = ()
    versions: tuple[str, ...] = VERSIONS
    by_hand_only: bool = False  # population cannot cause it
    needs_usd: bool = False  # it also looks at the USD prim, or at what the engine built
    raised_elsewhere: bool = False  # it has no check, since loading or the trial run reports it
    blames_engine: bool = False  # the USD is valid, and ovphysx falls short of it

    @property
    def can_show(self) -> bool:
        return self.check is not None or self.raised_elsewhere

    @property
    def at_fault(self) -> str:
        return "engine" if self.blames_engine else "asset"

    def finding(self, path: str, hit: Hit, recorded: Recorded | None = None) -> Finding:
        severity, fix = hit.severity or self.severity, hit.fix or self.remedy
        return Finding(
            self.id, severity, (path,), hit.message, fix, hit.column, None, recorded, self.at_fault, hit.repair
        )

    def findings(self, prim: PrimView) -> Iterator[Finding]:
        for hit in self.check(prim) if self.check else ():
            yield self.finding(prim.path, hit, self._row(prim, hit))

    def _row(self, prim: PrimView, hit: Hit) -> Recorded | None:
        column = template(hit.column or "")[0]
        return max(self.recorded, key=lambda row: (row.component == prim.type_name, row.column == column), default=None)


def rule(
    id: str,
    severity: Severity,
    *,
    remedy: str,
    on: Iterable[str] = (),
    recorded: tuple[Recorded, ...] = (),
    versions: tuple[str, ...] = VERSIONS,
    by_hand_only: bool = False,
    needs_usd: bool = False,
    blames_engine: bool = False,
) -> Callable[[Check], Rule]:
    """Makes a rule of a check. The docstring is the explanation: a line of title, then the cause."""

    def define(check: Check) -> Rule:
        title, _, cause = cleandoc(check.__doc__ or "").partition("\n\n")
        traits = frozenset(on or (row.component for row in recorded))
        return Rule(
            *(id, severity, title, " ".join(cause.split()), remedy, check, traits, recorded, versions, by_hand_only),
            needs_usd=needs_usd,
            blames_engine=blames_engine,
        )

    return define


def rows(kind: str, components: str | Iterable[str], *columns: str) -> tuple[Recorded, ...]:
    """The rows of ovphysx's list for each component and column. Unless told, a rule looks at these components."""
    each = [components] if isinstance(components, str) else sorted(components)
    return tuple(Recorded(kind, component, column) for component in each for column in columns)


def short(column: str) -> str:
    return column.rpartition(":")[2]


def are_absent(columns: Iterable[str]) -> str:
    listed = [short(column) for column in columns]
    return f"{' and '.join(listed)} {'is' if len(listed) == 1 else 'are'} absent"


usd_rule = partial(rule, needs_usd=True)


def is_verdict(finding: Finding) -> bool:
    return finding.id.startswith("RB.")
