"""Finding rules: by id, by a user's selection, and by what they look at."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import lru_cache

from ..contract.view import StageView
from ..model.errors import InputError
from ..model.options import Edition
from ..model.release import RECORDED_RELEASES, RELEASE
from .rule import Reads, Rule, Trait

_NO_PRIM = frozenset({Trait.ANY})


class Registry(Mapping[str, Rule]):
    """Rules by id. It sees those that are added later to the mapping that it was given."""

    def __init__(self, rules: Mapping[str, Rule]) -> None:
        self._rules = rules
        self._cached_match = lru_cache(maxsize=8192)(self._match)

    def __getitem__(self, id: str) -> Rule:
        return self._rules[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rules)

    def __len__(self) -> int:
        return len(self._rules)

    def named(self, id: str) -> Rule:
        """The rule that a user named. The error for an unknown id gives the nearest."""
        if id not in self:
            near = get_close_matches(id, self, cutoff=0.5) or get_close_matches(id.upper(), self, cutoff=0.5)
            hint = f"Did you mean {' or '.join(near)}? " if near else ""
            raise InputError(f"No finding is called {id}. {hint}`ovstage-physics explain` lists them all.")
        return self[id]

    def selection(self, select: Iterable[str], ignore: Iterable[str]) -> set[str]:
        """The ids that a user chose. An entry lists ids, prefixes such as RB.COL, or patterns such as trial-*."""
        return (self._ids_meant(select) or set(self)) - self._ids_meant(ignore)

    def matching(self, reads: Reads, stage: StageView, traits: frozenset[str] = _NO_PRIM) -> tuple[Rule, ...]:
        """The rules of one kind that hold for the stage, and look at a prim with those traits."""
        return self._cached_match(reads, traits, stage.version, stage.by_hand, stage.edition, len(self._rules))

    def _match(
        self, reads: Reads, traits: frozenset[str], version: str, by_hand: bool, edition: Edition, _size: int
    ) -> tuple[Rule, ...]:
        release = version if version in RECORDED_RELEASES else RELEASE
        holding = (rule for rule in self.values() if release in rule.versions and (by_hand or not rule.by_hand_only))
        return tuple(
            rule for rule in holding if rule.reads is reads and rule.on & traits and rule.only_in in (None, edition)
        )

    def _ids_meant(self, entries: Iterable[str]) -> set[str]:
        found: set[str] = set()
        text = entries if isinstance(entries, str) else " ".join(entries)
        for word in text.replace(",", " ").split():
            stem = word.lower().rstrip(".-")
            patterns = (word.lower(), f"{stem}.*", f"{stem}-*")
            matches = {id for id in self if any(fnmatchcase(id.lower(), pattern) for pattern in patterns)}
            found |= matches or {self.named(word).id}
        return found
