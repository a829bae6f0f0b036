"""Telling that a file is too large before USD composes it, which cannot be interrupted."""

from pathlib import Path
from typing import Any

import numpy as np
from pxr import Sdf, Tf

_SPECS_TO_LOOK_AT = 1_000  # enough to see a stage multiply itself, and little beside opening a real one
_TEXT_TO_LOOK_AT = 1 << 24


def nesting_of_text(path: Path) -> int:
    """USD's text parser recurses, and overflows the stack on a file that is nested deeply enough."""
    with path.open("rb") as stream:
        text = np.frombuffer(stream.read(_TEXT_TO_LOOK_AT), np.uint8)
    braces = text[(text == ord("{")) | (text == ord("}"))]
    return int(np.cumsum(np.where(braces == ord("{"), 1, -1)).max(initial=0))


class PrimCount:
    """A lower bound on the prims that a layer composes to, following its references and payloads."""

    def __init__(self, layer: Any) -> None:
        self._counts: dict[tuple[str, str], int] = {}
        self._layers = [layer]  # held, so that the stage does not have to read them again
        self.at_least = self._below(layer.pseudoRoot, 0)

    def _below(self, spec: Any, depth: int) -> int:
        key = (spec.layer.identifier, str(spec.path))
        if key not in self._counts and len(self._counts) < _SPECS_TO_LOOK_AT and depth < 200:
            self._counts[key] = 0  # which is also what a cycle adds
            own = 0
            for child in spec.nameChildren:
                if len(self._counts) >= _SPECS_TO_LOOK_AT:
                    break
                if child.active:
                    own += 1 + (0 if child.instanceable else self._below(child, depth + 1))
            # Arcs may bring the same children, so only the largest is sure to count.
            self._counts[key] = max([own, *(self._below(source, depth + 1) for source in self._sources(spec))])
        return self._counts.get(key, 0)

    def _sources(self, spec: Any) -> list[Any]:
        if not (spec.HasInfo("references") or spec.HasInfo("payload")):
            return []
        sources = []
        for arc in (*spec.referenceList.GetAppliedItems(), *spec.payloadList.GetAppliedItems()):
            try:
                layer = Sdf.Layer.FindOrOpenRelativeToLayer(spec.layer, arc.assetPath) if arc.assetPath else spec.layer
            except Tf.ErrorException:
                continue  # composition will report it
            if layer and (path := arc.primPath or layer.GetDefaultPrimAsPath()):
                self._layers.append(layer)
                sources.append(layer.GetPrimAtPath(path))
        return list(filter(None, sources))
