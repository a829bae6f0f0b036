"""Which findings a user wants to see."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from .registry import RULES, rule_named


def chosen_ids(select: Iterable[str], ignore: Iterable[str]) -> set[str]:
    """Each entry lists ids, prefixes such as RB.COL, or patterns such as trial-*, with commas between."""
    return (_matching(select) or set(RULES)) - _matching(ignore)


def _matching(entries: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for word in (word for entry in entries for word in entry.replace(",", " ").split()):
        patterns = [word.lower(), *(f"{word.lower().rstrip('.-')}{mark}*" for mark in ".-")]
        found |= {id for id in RULES if any(fnmatchcase(id.lower(), each) for each in patterns)} or {
            rule_named(word).id
        }
    return found
