"""The files that a layer names, whether or not a stage would load them."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pxr import Ar, Sdf, Tf, UsdUtils

from ..model.errors import InputError
from ..model.stage_limits import StageLimits
from .open_stage import usd_diagnostics
from .size_guard import refuse_deep_text

_PLACEHOLDER = re.compile(r"\$\{\w+\}|<UDIM>")


def used_files(roots: Iterable[str | Path]) -> set[str]:
    """The roots and all that they use: in any variant, behind any payload, textures and clips too, found or missing."""
    found: set[str] = set()
    with usd_diagnostics():
        for root in roots:
            # `open_stage` looks for a link's layers beside the link, and beside the file that it leads to.
            for start in (str(Path(root).absolute()), os.path.realpath(root)):
                pending = [start]
                with Ar.ResolverContextBinder(Ar.GetResolver().CreateDefaultContextForAsset(start)):
                    while pending:
                        if (file := pending.pop()) not in found:
                            found.add(file)
                            pending += _named_by(file)
    return found


def layer_files(layers: Iterable[Sdf.Layer]) -> set[str]:
    """The files of the layers, and those of the layers that they name, which may turn up later."""
    on_disk = [layer for layer in layers if layer.realPath]
    named = {
        named_file(layer, asset) for layer in on_disk for asset in layer.GetCompositionAssetDependencies() if asset
    }
    return named | {_outermost(layer.realPath) for layer in on_disk}


def named_file(layer: Sdf.Layer, asset: str) -> str:
    """The file that an asset path means.

    USD leaves a path such as `parts/arm.usd` as it is when it finds no file; it would look beside the layer.
    """
    path = _outermost(layer.ComputeAbsolutePath(Sdf.Layer.SplitIdentifier(asset)[0]))
    return os.path.normpath(os.path.join(os.path.dirname(_outermost(layer.realPath)), path))


def _named_by(file: str) -> Iterator[str]:
    try:
        if not os.path.isfile(file) or not Sdf.FileFormat.FindByExtension(file):
            return
        refuse_deep_text(file, StageLimits.current())
        layer = Sdf.Layer.FindOrOpen(file)
        assets = [asset for kind in UsdUtils.ExtractExternalReferences(file) for asset in kind] if layer else []
    except (Tf.ErrorException, InputError, OSError):  # whoever opens it as a stage will say what is wrong
        return
    for asset in filter(None, assets):
        yield from _files_meant(layer, asset)


def _files_meant(layer: Sdf.Layer, asset: str) -> Iterator[str]:
    """The files that an asset path may mean.

    An expression may come to any of the texts in it, with any values for its variables.
    """
    spellings = re.findall(r"""["']([^"']+)["']""", asset) if asset.startswith("`") else [asset]
    for spelling in spellings:
        file = named_file(layer, spelling)
        yield file
        yield from glob.glob(_PLACEHOLDER.sub("*", glob.escape(file))) if _PLACEHOLDER.search(file) else ()
        if found_by_search := Ar.GetResolver().Resolve(layer.ComputeAbsolutePath(spelling)):
            yield _outermost(found_by_search.GetPathString())


def _outermost(path: str) -> str:
    return str(Ar.SplitPackageRelativePathOuter(path)[0])
