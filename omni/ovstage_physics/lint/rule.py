"""What a rule is, and `@rule`, which makes and registers one."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING, Any

from ..contract.components import template
from ..model.finding import AtFault, Finding, Recorded, RecordedKind, Severity
from ..model.options import Edition
from ..model.paths import ROOT
from ..model.release import RECORDED_RELEASES, RELEASE
from ..model.repair import Repair

if TYPE_CHECKING:
    from .props import Props


class Reads(Enum):
    """What a rule's check is given."""

    ROWS = auto()  # the PrimView of each row. These also judge rows that were written by hand
    USD = auto()  # the PrimContext of each prim: its USD, its row, and what the engine built
    STAGE = auto()  # the StageContext, once for the stage
    DEVICE = auto()  # the StageContext, once for the stage, and after the steps of any trial
    RUN = auto()  # the Trial of `check`
    SYMPTOM = auto()  # the Case of each symptom of a kind that it is `on`. It gives Suspects, for experiments to try
    LOG = auto()  # each EngineLine that no other finding accounts for
    NOTHING = auto()  # it has no check: another part of the program raises it, or nothing can


class Trait(StrEnum):
    """What a rule can be `on`, besides a type or an API."""

    ANY = "any prim"
    STAGE = ROOT
    INSTANCE = "an instance"
    WITH_VARIANTS = "a prim with variants"
    DORMANT = "a prim that is unloaded, or only an over"


@dataclass(frozen=True, slots=True)
class Hit:
    """A case in which a rule holds. Keep the prim's path out of the message, so that clones fold into one."""

    message: str
    column: str | None = None
    _: KW_ONLY
    severity: Severity | None = None  # if not the rule's
    fix: str | None = None  # if more can be said than the rule's
    repair: Repair = ()  # only where the stage itself says what was meant
    proposal: Repair = ()  # where a person must choose
    prims: tuple[str, ...] = ()  # if not the prim that was checked, or the root
    affected: tuple[str, ...] = ()  # the bodies in whose motion it shows
    time: float | None = None  # the seconds at which it first shows
    explained_at: Collection[str] = ()  # the prims on which a finding of `explained_by` would be this one's cause


Screen = Callable[["Props"], Any]  # gives a flag for each prop, or one for all: whether the check must see it


def alike(props: "Props") -> bool:
    """For a check that reads neither the transform, the mass nor the size. It says of all what it says of the first."""
    return False


Check = Callable[[Any], Iterable[Any] | None]  # of Hits, or of Suspects


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Rule:
    id: str
    severity: Severity
    subject: str  # the first line of its file
    title: str
    cause: str
    fix: str
    check: Check
    reads: Reads
    on: frozenset[str]
    versions: tuple[str, ...]
    recorded: tuple[Recorded, ...]
    explained_by: frozenset[str]
    explains_its_column: bool
    log_signs: tuple[str, ...]
    at_fault: AtFault
    by_hand_only: bool
    is_verdict: bool
    is_ovphysx_only: bool | None
    only_in: Edition | None
    among_props: Screen | None

    def finding(self, hit: Hit, path: str = ROOT, type_name: str = "") -> Finding:
        """The finding for a hit of the check on a prim."""
        return Finding(
            id=self.id,
            severity=hit.severity or self.severity,
            prims=hit.prims or (path,),
            message=hit.message,
            fix=hit.fix or self.fix,
            column=hit.column,
            recorded=self._nearest_recorded(type_name, hit) if self.recorded else None,
            at_fault=self.at_fault,
            repair=hit.repair,
            proposal=hit.proposal,
            affected=hit.affected,
            time=hit.time,
            is_verdict=self.is_verdict,
            is_ovphysx_only=None if hit.severity else self.is_ovphysx_only,
        )

    def _nearest_recorded(self, type_name: str, hit: Hit) -> Recorded:
        column = template(hit.column or "")[0]
        return max(self.recorded, key=lambda row: (row.component == type_name, row.column == column))


_registered: dict[str, Rule] = {}


def registered() -> Mapping[str, Rule]:
    """A live view of the rules that have been defined, by id."""
    return _registered


def rule(
    id: str,
    severity: Severity,
    *,
    reads: Reads,
    fix: str,
    on: Iterable[str] = (),
    versions: tuple[str, ...] = (),
    recorded: tuple[Recorded, ...] = (),
    explained_by: Iterable[str] = (),
    explains_its_column: bool = False,
    log_signs: Iterable[str] = (),
    at_fault: AtFault = AtFault.ASSET,
    by_hand_only: bool = False,
    is_verdict: bool = False,
    is_ovphysx_only: bool | None = None,
    only_in: Edition | None = None,
    among_props: Screen | None = None,
) -> Callable[[Check], Rule]:
    """Registers a check as a rule. Its docstring is the explanation: a line of title, then the cause.

    on: the types, APIs or Traits of which a prim must have one. By default those of `recorded`, or else any prim.
    versions: the releases of ovphysx for which it is known to hold.
    recorded: the rows of ovphysx's own list of findings that it accounts for.
    explained_by: the rules whose findings take the place of its own, at the prims that a Hit names as `explained_at`.
    explains_its_column: other findings about the same column of the prim only echo this one, and are left out.
    log_signs: texts by which to know a line of the engine's log that has the same cause.
    by_hand_only: population cannot cause it.
    is_verdict: it judges an asset. In a simulation, which need not be one, it is only a note.
    is_ovphysx_only: whether omni.physx is free of it, where a test has measured that. Not for a Hit's special case.
    only_in: the edition of SimReady's rules to which a verdict belongs, if not to both.
    among_props: `alike`, or what picks from columns the props that it may have a Hit for. It only saves time.
    """

    def register(check: Check) -> Rule:
        if id in _registered:
            raise ValueError(f"The id {id} is taken by {_registered[id].check.__name__}. Give the rule another.")
        title, _, cause = (inspect.getdoc(check) or "").partition("\n\n")
        _registered[id] = Rule(
            id=id,
            severity=severity,
            subject=(inspect.getdoc(inspect.getmodule(check)) or "").partition("\n")[0].rstrip("."),
            title=title,
            cause=" ".join(cause.split()),
            fix=fix,
            check=check,
            reads=reads,
            on=frozenset(on or [row.component for row in recorded] or [Trait.ANY]),
            versions=versions or (RECORDED_RELEASES if recorded else (RELEASE,)),
            recorded=recorded,
            explained_by=frozenset(explained_by),
            explains_its_column=explains_its_column,
            log_signs=tuple(log_signs),
            at_fault=at_fault,
            by_hand_only=by_hand_only,
            is_verdict=is_verdict,
            is_ovphysx_only=is_ovphysx_only,
            only_in=only_in,
            among_props=among_props,
        )
        return _registered[id]

    return register


def declared(
    id: str,
    severity: Severity,
    title: str,
    cause: str,
    *,
    fix: str,
    subject: str,
    reads: Reads = Reads.NOTHING,
    **more: Any,
) -> Rule:
    """Registers a kind of finding that has no check of its own."""
    registered_rule = rule(id, severity, reads=reads, fix=fix, **more)(lambda _: None)
    _registered[id] = replace(registered_rule, subject=subject.rstrip("."), title=title, cause=cause)
    return _registered[id]


def recorded_as(kind: str, components: str | Iterable[str], *columns: str) -> tuple[Recorded, ...]:
    """The rows of ovphysx's list of findings, for each component and column."""
    named = [components] if isinstance(components, str) else sorted(components)
    return tuple(Recorded(RecordedKind(kind), component, column) for component in named for column in columns)
