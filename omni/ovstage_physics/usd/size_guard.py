"""Telling that a file is too large before USD composes it, which cannot be interrupted."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from pxr import Sdf

from ..model.stage_limits import StageLimits
from .layer_arcs import arcs_of, local_layer, target_of

_SPECS_TO_LOOK_AT = 1_000  # enough to see a stage multiply itself, and little beside opening a real one
_LEAVES_TO_LOOK_AT = 16  # siblings that start with so many are taken to go on like that
_TEXT_TO_LOOK_AT = 1 << 24
_DEEPEST_LOOK = 200
# Strings, asset paths and comments, whose brackets nest nothing. One that is never closed runs to its furthest end.
PROSE = re.compile(
    rb"""
      "{3} (?: [^"\\]++ | \\. | "(?!"") )*+ (?:"{3})?
    | '{3} (?: [^'\\]++ | \\. | '(?!'') )*+ (?:'{3})?
    | " (?: [^"\\\n]++ | \\. )*+ "?
    | ' (?: [^'\\\n]++ | \\. )*+ '?
    | @@@ (?: \\@@@ | [^@\n] | @(?!@@) )*+ (?:@@@)?
    | @ [^@\n]*+ @?
    | \# [^\n]*+
    | // [^\n]*+
    | /\* (?: [^*]++ | \*(?!/) )*+
    """,
    re.VERBOSE | re.DOTALL,
)
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"{[(")], _STEPS[list(b"}])")] = 1, -1


def refuse_deep_text(file: str, limits: StageLimits) -> None:
    """Refuses a file that is nested so deeply that USD's text parser would overflow the stack."""
    with open(file, "rb") as stream:
        text = stream.read(_TEXT_TO_LOOK_AT) if stream.read(5) == b"#usda" else b""
    steps = _STEPS[np.frombuffer(PROSE.sub(b"", text), np.uint8)]
    if np.cumsum(steps[steps != 0]).max(initial=0) > 2 * limits.depth + 10:  # variants and values nest too
        limits.refuse("depth", file)


class PrimCount:
    """A lower bound on the prims that a layer composes to, following its sublayers, references and payloads."""

    def __init__(self, layer: Sdf.Layer, limits: StageLimits) -> None:
        self._limits = limits
        self._counts: dict[tuple[str, Sdf.Path], int] = {}
        self._layers: dict[str, Sdf.Layer | None] = {}  # held, so that the stage does not have to read them again
        self._specs_left = _SPECS_TO_LOOK_AT
        self.at_least = self._below(layer.pseudoRoot, 0)

    def _below(self, spec: Sdf.PrimSpec, depth: int) -> int:
        key = (spec.layer.identifier, spec.path)
        if key not in self._counts and depth < _DEEPEST_LOOK:
            self._counts[key] = 0  # which is also what a cycle adds
            own = self._children(spec, depth + 1)
            # Arcs may bring the same children, so only the largest is sure to count.
            self._counts[key] = max([own, *(self._below(source, depth + 1) for source in self._sources(spec))])
        return self._counts.get(key, 0)

    def _children(self, spec: Sdf.PrimSpec, depth: int) -> int:
        total = 0
        for seen, child in enumerate(spec.nameChildren):
            if self._specs_left <= 0 or (seen >= _LEAVES_TO_LOOK_AT and total <= seen):
                break
            self._specs_left -= 1
            total += self._with_self(child, depth)
        return total

    def _with_self(self, spec: Sdf.PrimSpec, depth: int) -> int:
        keys = spec.ListInfoKeys()
        if "active" in keys and not spec.active:
            return 0
        is_leaf = "references" not in keys and "payload" not in keys and not len(spec.nameChildren)
        return 1 if is_leaf or ("instanceable" in keys and spec.instanceable) else 1 + self._below(spec, depth)

    def _sources(self, spec: Sdf.PrimSpec) -> Iterator[Sdf.PrimSpec]:
        for arc in arcs_of(spec):
            layer = self._open(spec.layer.ComputeAbsolutePath(arc.asset)) if arc.asset else spec.layer
            if layer and (source := target_of(arc, layer)):
                yield source

    def _open(self, file: str) -> Sdf.Layer | None:
        """The layer, unless it is remote or composition will have something to report."""
        if file not in self._layers:
            with suppress(OSError):
                if os.path.isfile(file):
                    refuse_deep_text(file, self._limits)
            self._layers[file] = local_layer(file)
        return self._layers[file]
