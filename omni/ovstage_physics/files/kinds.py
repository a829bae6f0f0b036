"""The kinds of file that we write, and the mark by which each is known again."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

LAYER_SUFFIXES = (".usda", ".usd", ".usdc")
USD_SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")


class FileKind(NamedTuple):
    name: str
    has_mark: Callable[[Path], bool]  # it must also hold for what every earlier release wrote
    is_layer: bool = False


def is_usd(name: str) -> bool:
    return name.lower().endswith(USD_SUFFIXES)


def starts_with(pattern: bytes) -> Callable[[Path], bool]:
    def has_mark(file: Path) -> bool:
        with file.open("rb") as stream:
            return bool(re.match(pattern, stream.read(8192), re.DOTALL))

    return has_mark


PAGE = FileKind("page", starts_with(rb"<!doctype html>.*default-src 'none'.*<title>Physics report: "))
PLOT_LIBRARY_MARK = "// The plot library, for the pages that ovstage-physics wrote beside it.\n"
PLOT_LIBRARY = FileKind("plot library", starts_with(re.escape(PLOT_LIBRARY_MARK.encode())))
JUNIT = FileKind("JUnit report", starts_with(rb'<\?xml [^>]*>\s*<testsuites name="ovstage-physics" '))
JOINT_TABLE = FileKind("trace", starts_with(rb"time \[s\],/[^,]* position \[[^,]*,/[^,]* target \["))
RESULTS = FileKind("list of results", starts_with(rb'{"file": "[^\n]*", "status": "\w+", "findings": \['))
MANIFEST = FileKind("description of a batch", starts_with(rb'{"format": \d+, "shard": \['))
CHANGES = FileKind("list of changes", starts_with(rb'{"format": \d+, "files": {'))
