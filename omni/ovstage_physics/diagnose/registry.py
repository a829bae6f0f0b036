"""Every rule. To add a module of rules, list it here."""

from collections.abc import Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import lru_cache

from ..contract.components import DESCRIBED_VERSION
from ..contract.view import PrimView
from ..model.errors import InputError
from ..model.paths import ROOT
from ..rules import (
    articulations,
    bodies,
    colliders,
    composition,
    couplings,
    drives,
    engine_log,
    hand_written,
    invalid_values,
    joint_limits,
    joints,
    materials,
    meshes,
    other_engines,
    relationships,
    scenes,
    simready,
    solver,
    stage,
    trial_run,
    unknown_names,
    unread_settings,
)
from .rule import VERSIONS, Rule
from .subject import DORMANT, Subject

_MODULES = (
    stage,
    scenes,
    solver,
    bodies,
    colliders,
    meshes,
    materials,
    joints,
    joint_limits,
    drives,
    articulations,
    couplings,
    unknown_names,
    relationships,
    unread_settings,
    other_engines,
    composition,
    invalid_values,
    hand_written,
    trial_run,
    engine_log,
    simready,
)
RULES = {each.id: each for module in _MODULES for each in vars(module).values() if isinstance(each, Rule)}


def rule_named(id: str) -> Rule:
    if id not in RULES:
        near = get_close_matches(id, RULES, cutoff=0.5) or get_close_matches(id.upper(), RULES, cutoff=0.5)
        hint = f"Did you mean {' or '.join(near)}? " if near else ""
        raise InputError(f"No finding is called {id}. {hint}`ovstage-physics explain` lists them all.")
    return RULES[id]


def rules_for(prim: PrimView) -> tuple[Rule, ...]:
    stage, found = prim.stage, _with_usd(prim.traits) if isinstance(prim, Subject) else ()
    if prim.path != ROOT and prim.path not in stage.rows:
        return found
    return _matching(ROOT if prim.path == ROOT else prim.type_name, prim.schemas, stage.version, stage.by_hand) + found


@lru_cache(maxsize=4096)
def _matching(type_name: str, schemas: frozenset[str], version: str, by_hand: bool) -> tuple[Rule, ...]:
    traits = {type_name, *(schema.partition(":")[0] for schema in schemas)}
    version = version if version in VERSIONS else DESCRIBED_VERSION
    return tuple(
        rule
        for rule in RULES.values()
        if rule.check and not rule.needs_usd and version in rule.versions and (by_hand or not rule.by_hand_only)
        if not rule.on or rule.on & traits
    )


@lru_cache(maxsize=4096)
def _with_usd(traits: frozenset[str]) -> tuple[Rule, ...]:
    is_ordinary = bool(traits) and traits.isdisjoint((ROOT, DORMANT))
    found = (rule for rule in RULES.values() if rule.needs_usd and (rule.on & traits if rule.on else is_ordinary))
    return (*found, invalid_values.value_invalid) if ROOT in traits else tuple(found)


def chosen_ids(select: Iterable[str], ignore: Iterable[str]) -> set[str]:
    """Each entry lists ids, prefixes such as RB.COL, or patterns such as trial-*, with commas between."""
    return (_ids_meant(select) or set(RULES)) - _ids_meant(ignore)


def _ids_meant(entries: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for word in (word for entry in entries for word in entry.replace(",", " ").split()):
        patterns = [word.lower(), *(f"{word.lower().rstrip('.-')}{mark}*" for mark in ".-")]
        found |= {id for id in RULES if any(fnmatchcase(id.lower(), each) for each in patterns)} or {
            rule_named(word).id
        }
    return found
