"""Where a prim stands in a text file. USD keeps no line numbers."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pxr import Sdf, Usd

from .size_guard import PROSE

_TOKEN = re.compile(
    r"""\b (?:def|over|class) \s+ (?:[\w.]+\s*)? ["'] (?P<name>[^"'\n]+) ["']
    | <[^>\n]*> | \([^(){}"'@<\#/]*\) | (?P<bracket>[(){}]) |"""
    + PROSE.pattern.decode(),
    re.VERBOSE | re.DOTALL,
)


class Place(NamedTuple):
    file: str
    line: int


class SourceLines:
    """It reads each file once."""

    def __init__(self) -> None:
        self._lines_in = cache(_prim_lines)

    def place_of(self, stage: Usd.Stage, path: str, column: str | None) -> Place | None:
        """The prim in the strongest text layer that authors the column, or else in the strongest that has it at all."""
        prim = stage.GetPrimAtPath(path)
        specs = sorted(prim.GetPrimStack() if prim else (), key=lambda spec: (column or "") not in spec.properties)
        for spec in specs:
            file = spec.layer.realPath
            if file and (line := self._lines_in(file).get(_key(spec.path))):
                return Place(file, line)
        return None


def _key(path: Sdf.Path) -> tuple[str, ...]:
    """The names of its prims, and of its variants."""
    return tuple(name for name in re.split(r"/|\{[^=]*=|\}", path.pathString) if name)


def _prim_lines(file: str) -> dict[tuple[str, ...], int]:
    try:
        with Path(file).open("rb") as stream:
            text = stream.read().decode(errors="replace") if stream.read(5) == b"#usda" else ""
    except OSError:  # as for a layer inside a package
        return {}
    text = text.partition("\n")[2]
    lines: dict[tuple[str, ...], int] = {}
    blocks: list[tuple[tuple[str, ...], bool]] = [((), False)]  # the key of each open one, and if it lists variants
    line, position, depth, pending = 2, 0, 0, blocks[0]
    for token in _TOKEN.finditer(text):
        bracket, (key, lists_variants) = token["bracket"], blocks[-1]
        depth += {"(": 1, ")": -1}.get(bracket, 0)
        if depth or token[0].startswith(("#", "/", "(", ")")):  # metadata, a comment or a tuple
            continue
        if token["name"]:
            line, position = line + text.count("\n", position, token.start()), token.start()
            pending = ((*key, token["name"]), False)
            lines.setdefault(pending[0], line)
        elif bracket == "{":
            blocks.append(pending)
            pending = (pending[0], False)
        elif bracket == "}":
            blocks = blocks[:-1] or blocks
            pending = (blocks[-1][0], False)
        elif lists_variants:
            pending = ((*key, token[0].strip("\"'")), False)
        elif text[max(0, token.start() - 40) : token.start()].rstrip().endswith("variantSet"):
            pending = (key, True)
    return lines
