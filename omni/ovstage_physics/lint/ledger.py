"""Gathering the findings of a stage. They are kept for each prim, so that an edit rechecks only what it touched."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from ..contract.view import PrimView, StageView
from ..model import names
from ..model.errors import OvstagePhysicsError
from ..model.finding import INCOMPLETE, Finding, Severity
from ..model.paths import ROOT, PathTree, in_prototype, lineage, parent_of
from ..populate.kinds import kind_for
from .contexts import Intent, PrimContext, StageContext
from .failures import failure
from .folding import fold, gravest_first
from .log_causes import with_log
from .props import Props, props_of
from .registry import Registry
from .rule import Reads, Rule, Trait, alike
from .suppression import Raised, Suppression
from .trial import Trial
from .twins import feels_its_place, twins_of


class Ledger:
    """The findings of one stage, through its edits."""

    def __init__(self, rules: Registry) -> None:
        self._rules = rules
        self._raised: dict[str, list[Raised]] = {}
        self._targets: dict[str, set[tuple[str, str]]] = {}  # as they were when the prim was last checked
        self._watchers: dict[str, set[str]] = {}  # the prims without a row that have pointed at each prim
        self._checked = PathTree()  # the keys of _raised and _targets
        self._edited: set[str] = {ROOT}
        self._last: tuple[object, list[Finding]] | None = None  # what else the last folding rested on, and its result

    def invalidate(self, paths: Iterable[str]) -> None:
        self._edited.update(paths)

    def gather(
        self,
        stage: StageView,
        *,
        at: str | None = None,
        selected: Collection[str] | None = None,
        run_trial: Callable[[], Trial] | None = None,
    ) -> list[Finding]:
        """The findings of the stage, the gravest first. Every finding that a user sees comes from here.

        at: only those of this prim and of the root, whose faults cast doubt on every prim. No other need be checked.
        selected: only findings with these ids can stand for another. The caller leaves the rest out.
        run_trial: moves the simulation on, and so is called once all else has been judged.
        """
        with np.errstate(all="ignore"):  # a transform may hold anything
            overall = list(self._raise(Reads.STAGE, stage, stage)) if isinstance(stage, StageContext) else []
            if at is None:
                self._bring_up_to_date(stage)
            trial = run_trial() if run_trial else None
            overall += self._raise(Reads.RUN, stage, trial) if trial else ()
            overall += self._raise(Reads.DEVICE, stage, stage) if isinstance(stage, StageContext) else ()
            if at is None:
                found = self._raised_everywhere(overall, selected)
                found = fold(with_log(found, trial.log, stage, self._rules)) if trial else found
            else:
                found = self._raised_at(stage, at, overall, selected)
        return gravest_first(self._weighed(finding, stage) for finding in found)

    def _raised_everywhere(self, overall: list[Raised], selected: Collection[str] | None) -> list[Finding]:
        if self._last is None or self._last[0] != (overall, selected):
            suppression = _suppression(lambda path: self._raised.get(path, []), overall, selected)
            own = (raised for found in self._raised.values() for raised in found)
            self._last = ((overall, selected), fold([*suppression.unexplained(own), *suppression.unexplained(overall)]))
        return self._last[1]

    def _raised_at(
        self, stage: StageView, path: str, overall: list[Raised], selected: Collection[str] | None
    ) -> list[Finding]:
        raised_on = cache(lambda path: self._raise_on(prim := stage.prim(path), self._rules_on(prim)))
        suppression, found = _suppression(raised_on, overall, selected), []
        for shown in {path, ROOT}:
            found += suppression.unexplained(raised_on(shown))
            shared = suppression.unexplained(raised for raised in overall if shown in raised.finding.prims)
            found += (replace(finding, prims=(shown,)) for finding in shared)
        return found

    def _weighed(self, finding: Finding, stage: StageView) -> Finding:
        if not finding.is_verdict:
            return finding
        is_asset = isinstance(stage, StageContext) and stage.intent is not Intent.SIMULATION
        return replace(finding, severity=finding.severity if is_asset else Severity.INFO, edition=stage.edition.value)

    def _raise(self, reads: Reads, stage: StageView, given: object) -> Iterator[Raised]:
        for rule in self._rules.matching(reads, stage):
            yield from self._ask(rule, given)

    def _ask(self, rule: Rule, given: object, path: str = ROOT, type_name: str = "") -> list[Raised]:
        try:
            return [
                Raised(rule, rule.finding(hit, path, type_name), hit.explained_at) for hit in rule.check(given) or ()
            ]
        except OvstagePhysicsError:
            raise
        except Exception as error:
            return [Raised(self._rules[INCOMPLETE], failure(f"The rule {rule.id}", error, path), ())]

    def _rules_on(self, prim: PrimView) -> tuple[Rule, ...]:
        if in_prototype(prim.path):  # a prototype is checked where it is instanced
            return ()
        rules = self._rules.matching(Reads.ROWS, prim.stage, _row_traits(prim))
        return (
            rules + self._rules.matching(Reads.USD, prim.stage, prim.traits) if isinstance(prim, PrimContext) else rules
        )

    def _raise_on(self, prim: PrimView, rules: Iterable[Rule]) -> list[Raised]:
        return [raised for rule in rules for raised in self._ask(rule, prim, prim.path, prim.type_name)]

    def _bring_up_to_date(self, stage: StageView) -> None:
        if not self._edited:
            return
        self._last = None
        if ROOT in self._edited and isinstance(stage, StageContext):
            self._check_all(stage)
        else:
            affected = self._under(stage, ROOT) if ROOT in self._edited else self._affected(stage)
            paths = [path for path in {ROOT, *affected} if not in_prototype(path)]
            if isinstance(stage, StageContext):
                stage.prefetch([path for path in paths if path in stage.rows and path != ROOT])
            for prim in map(stage.prim, paths):
                self._recheck(prim, self._rules_on(prim))
        self._edited.clear()

    def _check_all(self, stage: StageContext) -> None:
        stage.prefetch(None)
        self._raised, self._targets, self._checked = {}, {}, PathTree()
        twins = dict(twins_of(stage))
        spared = {other for others in twins.values() for other in others}
        in_rows = (path for path in stage.rows if not spared or spared.isdisjoint(lineage(parent_of(path))))
        props = list(props_of(stage))
        among_props = {path for group in props for path in group.paths}
        for group in props:
            self._check_props(stage, group)
        for path in dict.fromkeys([ROOT, *stage.paths_under(ROOT, spared), *in_rows]):
            if path not in among_props and not in_prototype(path):
                prim = stage.prim(path)
                self._recheck(prim, self._rules_on(prim))
        for first, others in twins.items():
            self._check_twins(stage, first, others)

    def _check_props(self, stage: StageContext, props: Props) -> None:
        first, count = props.first, len(props.paths)
        shared: list[Raised] = []
        asked: list[list[Rule]] = [[] for _ in range(count)]
        for rule in self._rules_on(first):
            raised = self._raise_on(first, [rule]) if rule.among_props is alike else []
            if not rule.among_props or not all(_is_about_any(own, rule, first.path) for own in raised):
                slots = np.arange(count)
            else:
                slots, shared = np.flatnonzero(np.broadcast_to(rule.among_props(props), count)), shared + raised
            for slot in slots.tolist():
                asked[slot].append(rule)
        targets = first.row.relationships()
        for path, rules in zip(props.paths, asked, strict=True):
            raised = [Raised(rule, replace(finding, prims=(path,)), ()) for rule, finding, _ in shared]
            self._keep(path, raised + self._raise_on(stage.prim(path), rules) if rules else raised, targets)

    def _check_twins(self, stage: StageContext, first: str, others: list[str]) -> None:
        """Checks the other clones with only the rules that fired in the first."""
        for path in self._under(stage, first) - {first}:
            sample = stage.prim(path)
            rules = tuple(dict.fromkeys(raised.rule for raised in self._raised.get(path, ())))
            if feels_its_place(sample.row) or self._rules[INCOMPLETE] in rules:
                rules = self._rules_on(sample)
            if rules or path in self._targets:
                for other in others:
                    self._recheck(stage.prim(other + path[len(first) :]), rules)

    def _recheck(self, prim: PrimView, rules: Iterable[Rule]) -> None:
        raised, targets = self._raise_on(prim, rules), prim.row.relationships()
        if not targets and isinstance(prim, PrimContext):
            for target in prim.foreign_targets:
                targets.add((target, ""))
                self._watchers.setdefault(target, set()).add(prim.path)
        self._keep(prim.path, raised, targets)

    def _keep(self, path: str, raised: list[Raised], targets: set[tuple[str, str]]) -> None:
        self._raised.pop(path, None)
        self._targets.pop(path, None)
        if raised:
            self._raised[path] = raised
        if targets:
            self._targets[path] = targets
        if path == ROOT:
            return
        if raised or targets:
            self._checked.add(path)
        else:
            self._checked.discard(path)

    def _under(self, stage: StageView, root: str) -> set[str]:
        in_usd = stage.paths_under(root) if isinstance(stage, StageContext) else ()
        return {root, *stage.rows.tree.under(root), *self._checked.under(root), *in_usd}

    def _affected(self, stage: StageView) -> set[str]:
        """The prims whose findings the edits may change.

        A rule may look up and down the hierarchy, along relationships, and through all that joints tie together.
        """
        rows = stage.rows
        edited = {path for root in self._edited for path in self._under(stage, root)}
        links = {
            link for path in edited for link in (*self._targets.get(path, ()), *stage.prim(path).row.relationships())
        }
        owners = (owner for path in edited for owner in lineage(path) if rows.has_schema(owner, names.RIGID_BODY))
        affected = {*edited, *owners, *(target for target, column in links if column in names.JOINT_ENDS)}
        pending = list(affected)
        while pending:
            path = pending.pop()
            referrers = (referrer for referrer, _ in rows.referrers(path))
            fresh = {*stage.graph.bodies_of(path), *referrers, *self._watchers.get(path, ())} - affected
            affected |= fresh
            pending += fresh
        targets = (target.partition(".")[0] for target, _ in links)
        return {ancestor for path in (*affected, *targets) for ancestor in lineage(path)}


def _is_about_any(raised: Raised, rule: Rule, path: str) -> bool:
    """Whether a finding would be the same on another prim, but for the path that it stands at."""
    finding = raised.finding
    names_more = raised.explained_at or finding.repair or finding.proposal or finding.affected
    return raised.rule is rule and finding.prims == (path,) and not names_more and path not in finding.message


def _suppression(
    raised_on: Callable[[str], list[Raised]], overall: list[Raised], selected: Collection[str] | None
) -> Suppression:
    shared: dict[str, list[Raised]] = {}
    for raised in overall:
        for path in raised.finding.prims:
            shared.setdefault(path, []).append(raised)
    return Suppression(lambda path: (*raised_on(path), *shared.get(path, ())), selected)


def _row_traits(prim: PrimView) -> frozenset[str]:
    if prim.path == ROOT:
        return frozenset({Trait.STAGE})
    return _traits_of(prim.type_name, prim.schemas) if prim.path in prim.stage.rows else frozenset()


@cache
def _traits_of(type_name: str, schemas: frozenset[str]) -> frozenset[str]:
    """A row's type with its bases, and its APIs. Rows that were written by hand may have APIs of no known schema."""
    apis = (schema.partition(":")[0] for schema in schemas)
    return kind_for(type_name, ()).traits | {Trait.ANY, type_name, *apis}
