"""Writing the repairs as a layer over the input, and checking that they worked."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pxr import Sdf, Tf, Usd

from ..diagnose.fixes import apply_repair
from ..model.errors import InputError
from ..model.finding import Finding
from ..model.readback import Built
from ..model.repair import Opinion
from ..populate.opening import open_stage
from .overlay import refuse_unusable, save_over

FORMAT_VERSION = 1
_MARK = "ovstagePhysicsFix"
_NOT_INHERITED = ("subLayers", "subLayerOffsets", "customLayerData")
_MOST_ROUNDS = 4  # a repair can uncover a fault, as when it selects the variant that holds the physics


@dataclass(frozen=True, slots=True)
class Checked:
    findings: list[Finding]
    built: Built


@dataclass(frozen=True, slots=True)
class Mending:
    layer: Path
    before: Checked
    after: Checked  # of the layer, as read back from its file
    mended: list[Finding]


def mend(stage: Any, out: Path, check: Callable[[Any], Checked]) -> Mending:
    """`stage` is the input, which is only read. `check` simulates a stage and says what it found."""
    refuse_unusable(out, stage, "the fixes")
    _refuse_foreign(out)
    before = after = check(stage)
    layer = _layer_over(stage)
    draft = Usd.Stage.Open(layer)
    seen: list[Finding] = []
    written: set[Opinion] = set()
    for _ in range(_MOST_ROUNDS):
        repair = [opinion for each in after.findings for opinion in each.repair if opinion not in written]
        if seen and not repair:
            break
        seen += after.findings
        written.update(repair)
        apply_repair(draft, repair)
        saved = Sdf.Layer.CreateAnonymous()  # a copy, since the draft could not follow a relative sublayer
        saved.TransferContent(layer)
        save_over(saved, stage, out)
        after = check(open_stage(out))
        if not repair:
            break
    return Mending(out, before, after, _gone(seen, after.findings))


def _gone(earlier: list[Finding], remaining: list[Finding]) -> list[Finding]:
    counted, gone = {(each.id, each.column, prim) for each in remaining for prim in each.prims}, []
    for each in earlier:
        if prims := tuple(prim for prim in each.prims if (each.id, each.column, prim) not in counted):
            counted.update((each.id, each.column, prim) for prim in prims)
            gone.append(replace(each, prims=prims))
    return gone


def _layer_over(stage: Any) -> Any:
    layer, root = Sdf.Layer.CreateAnonymous(), stage.GetRootLayer()
    layer.TransferContent(stage.GetSessionLayer())  # the variants that were selected for this check
    for key in root.pseudoRoot.ListInfoKeys():  # USD reads units and the default prim from the root layer only
        if key not in _NOT_INHERITED:
            layer.pseudoRoot.SetInfo(key, root.pseudoRoot.GetInfo(key))
    layer.customLayerData = {_MARK: FORMAT_VERSION}
    layer.subLayerPaths.append(root.identifier)
    return layer


def _refuse_foreign(out: Path) -> None:
    if not os.path.exists(out):
        return
    try:
        earlier = Sdf.Layer.OpenAsAnonymous(str(out), metadataOnly=True) if out.is_file() else None
    except Tf.ErrorException:
        earlier = None
    if not (earlier and _MARK in earlier.customLayerData) and not (out.is_file() and out.stat().st_size == 0):
        raise InputError(f"{out} exists, and --fix did not write it. Remove it, or name another file.")
