"""The parts of a stage that USD could not put together. The rest of it still runs."""

import re
from typing import NamedTuple

from pxr import Pcp, Usd

from ..model.paths import ROOT
from .versions import errors_of

_UNOPENED = (Pcp.ErrorType_InvalidAssetPath, Pcp.ErrorType_InvalidSublayerPath)
_ASSET = re.compile(r"@(.*?)@")  # USD gives the path only in its text
_SESSION_LAYER = re.compile(r",@anon:[^@]*@")  # its name holds an address, which differs from run to run


class CompositionError(NamedTuple):
    text: str
    prims: tuple[str, ...]
    unopened_layer: str | None


def composition_errors(stage: Usd.Stage) -> list[CompositionError]:
    """Each error once, with all the prims that have it. A layer that cannot be opened is one error."""
    found: dict[str, tuple[str, str | None, set[str]]] = {}
    for site, error in errors_of(stage):
        text = _SESSION_LAYER.sub("", " ".join(str(error).split()))
        asset = _ASSET.search(text) if error.errorType in _UNOPENED else None
        layer = asset[1] if asset else None
        _, _, prims = found.setdefault(layer or text, (text, layer, set()))
        prims.add(site.pathString or ROOT)
    return [CompositionError(text, tuple(sorted(prims)), layer) for text, layer, prims in found.values()]
