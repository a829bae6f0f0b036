"""The entries of a YAML file, each with its line. Nothing in the file is ever constructed or run."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn

import yaml

from ..files.reader import reading
from ..model.errors import InputError

_MOST_BYTES = 8 * 2**20
_PREFIX = "tag:yaml.org,2002:"
_PLAIN = "null bool int float str seq map merge binary timestamp set value python/tuple"
_SAFE_TAGS = frozenset(_PREFIX + name for name in (*_PLAIN.split(), "python/object/apply:builtins.slice"))


@dataclass(frozen=True)
class Entry:
    """It is false where the key is absent or null. An absent one has the line of the entry above it."""

    file: str
    key: str  # with those above it, as in scene.robot.actuators
    name: str
    line: int
    node: yaml.Node | None

    def __bool__(self) -> bool:
        return self.node is not None and self.node.tag != f"{_PREFIX}null"

    def __getitem__(self, name: str) -> "Entry":
        absent = Entry(self.file, f"{self.key}.{name}".lstrip("."), name, self.line, None)
        return next((entry for entry in self.children() if entry.name == name), absent)

    @property
    def place(self) -> str:
        return f"{os.path.basename(self.file)}, line {self.line}"

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    def children(self) -> Iterator["Entry"]:
        if isinstance(self.node, yaml.MappingNode):
            for name, value in {key.value: (key, value) for key, value in self.node.value}.values():
                yield Entry(
                    self.file, f"{self.key}.{name.value}".lstrip("."), name.value, name.start_mark.line + 1, value
                )
        elif isinstance(self.node, yaml.SequenceNode):
            yield from (
                Entry(self.file, self.key, self.name, node.start_mark.line + 1, node) for node in self.node.value
            )

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            self.refuse("It must be one value.")
        return str(self.node.value)

    def number(self) -> float:
        """It reads 1e-3 too, which YAML takes for text."""
        try:
            value = float(self.text().lower().replace(".inf", "inf"))
        except ValueError:
            value = math.nan
        if math.isnan(value):
            self.refuse(f"{self.text()[:40]!r} is no number. Write one such as 0.5.")
        return value

    def flag(self) -> bool:
        if (word := self.text().lower()) not in yaml.SafeLoader.bool_values:
            self.refuse("Write true or false.")
        return bool(yaml.SafeLoader.bool_values[word])

    def numbers(self, count: int) -> list[float]:
        if not self.is_list or len(values := [child.number() for child in self.children()]) != count:
            self.refuse(f"It must be a list of {count} numbers.")
        return values

    def matches(self, pattern: str, joint: str) -> bool:
        try:
            return bool(re.fullmatch(pattern, joint))
        except re.error as error:
            self.refuse(f"{pattern} is no regular expression: {error}. For any text, write .* and not *.")

    def refuse(self, reason: str) -> NoReturn:
        raise InputError(f"{self.file}, line {self.line}: {self.key}: {reason}")


def read_entries(path: str | os.PathLike[str]) -> Entry:
    file, remedy = os.fspath(path), "Name the params/env.yaml that a training run has saved."
    try:
        with reading(file):
            if not os.path.isfile(file) or os.path.getsize(file) > _MOST_BYTES:
                raise InputError(
                    f"{file} {'is no plain file of under 8 MB' if os.path.exists(file) else 'does not exist'}. {remedy}"
                )
            with open(file, encoding="utf-8-sig") as stream:
                root = yaml.compose(stream, yaml.SafeLoader)
            _prepare(file, root)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{file} is not valid YAML: {' '.join(str(error).split())}. {remedy}") from None
    return Entry(file, "", "", 1, root)


def _prepare(file: str, root: yaml.Node | None) -> None:
    """Refuses what would run code, or is said twice, and spells out the merge keys."""
    pending, seen = [root] if root else [], set[int]()
    while pending:
        if id(node := pending.pop()) in seen:
            continue
        seen.add(id(node))
        if node.tag not in _SAFE_TAGS:
            tag = node.tag.replace(_PREFIX, "!!")
            raise InputError(
                f"{file}, line {node.start_mark.line + 1}: the tag {tag} would run code. Delete that entry."
            )
        if isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif isinstance(node, yaml.MappingNode):
            names: set[str] = set()
            for key, _ in node.value:
                if not isinstance(key, yaml.ScalarNode) or key.value in names:
                    raise InputError(
                        f"{file}, line {key.start_mark.line + 1}: this key comes twice, or is no name. Keep one."
                    )
                names.add(key.value)
            yaml.SafeLoader("").flatten_mapping(node)
            pending += (part for pair in node.value for part in pair)
