"""Opening a user's file, or saying plainly why it cannot be opened."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from pxr import Sdf, Tf, Usd, UsdUtils

from ..model.errors import ArgumentTypeError, InputError
from ..model.options import VariantSelection
from ..model.progress import reported
from ..model.stage_limits import StageLimits
from .layer_cache import CachedLayers
from .size_guard import PrimCount, refuse_deep_text
from .versions import errors_of

_EXTENSIONS = (".usd", ".usda", ".usdc", ".usdz")
_CONVERT = "Convert it to USD first, with {} or Isaac Sim's importer."
# What the start of a file that USD refused says about it. The first match wins.
_DIAGNOSES = (
    (rb"\A\s*\Z", "is empty. Export or download it again."),
    (rb"\Aversion https://git-lfs", "is a Git LFS pointer, not the asset. Run `git lfs pull` in its repository."),
    (rb"<robot[\s>]", "is a URDF, not USD. " + _CONVERT.format("urdf-usd-converter")),
    (rb"<mujoco[\s>]", "is an MJCF model, not USD. " + _CONVERT.format("mujoco-usd-converter")),
    (rb"(?i)<!doctype html|<html", "is a web page, not USD. Download the raw file."),
    (rb"\A\xef\xbb\xbf", "starts with a byte-order mark, which USD cannot read. Save it as UTF-8 without one."),
    (rb"\A(\xff\xfe|\xfe\xff)", "is in UTF-16, which USD cannot read. Save it as UTF-8."),
    (rb"\A\s+#usda", "has blank space before its #usda line, which must come first. Remove the space."),
)
_FORMATS = {b"#usda": ".usda", b"PXR-USDC": ".usdc", b"PK": ".usdz"}


@reported("Opening the stage")
def open_stage(file: str | os.PathLike[str], variants: str | Sequence[str] = ()) -> Usd.Stage:
    """A stage of its own for the file, as it is on disk.

    Variants such as `/Robot{gripper=long}` go to its session layer.
    """
    if not isinstance(file, str | os.PathLike):
        raise ArgumentTypeError(f'open_stage takes the path of a file, not {file!r}. Write open_stage("robot.usd").')
    path, selections = Path(file), _selections(variants)
    head = _read_head(path)
    limits = StageLimits.current()
    refuse_deep_text(str(path), limits)
    with usd_diagnostics():
        cached = CachedLayers()
        try:
            layer = cached.open_root(str(path.absolute()))
            if layer and (count := PrimCount(layer, limits)).at_least > limits.prims:
                limits.refuse("prims", f"{path}, with {count.at_least:,},")
            stage = Usd.Stage.Open(layer) if layer else None
        except Tf.ErrorException as error:
            raise InputError(f"{path} {_diagnose(path, head, error)}") from None
        if stage is None:
            raise InputError(f"{path} {_diagnose(path, head, None)}")
        if path.is_symlink() and errors_of(stage) and path.resolve().suffix == path.suffix:
            # USD looks for other layers beside the link. Most often they are beside the file that it leads to.
            stage = min(stage, open_stage(path.resolve()), key=lambda candidate: len(errors_of(candidate)))
        cached.refresh(stage)
        for variant in selections:
            _select_variant(stage, variant, path)
            cached.refresh(stage)
    return stage


@contextmanager
def usd_diagnostics() -> Iterator[None]:
    """Keeps USD's warnings off the terminal. Those that matter come back as findings."""
    delegate = UsdUtils.CoalescingDiagnosticDelegate()
    try:
        yield
    finally:
        delegate.TakeUncoalescedDiagnostics()
        del delegate


def usd_reason(error: Exception) -> str:
    """The first of USD's messages, without the C++ source position."""
    reasons = [problem.commentary for problem in error.args if hasattr(problem, "commentary")]
    return " ".join((reasons[0] if reasons else str(error)).split())[:300]


def why_unreadable(file: str) -> str | None:
    """Why USD would not open a layer, unless it is simply not there."""
    if "\\" in file and os.sep == "/":
        return "is named with backslashes, which USD follows only on Windows. Write / in their place."
    try:
        return _diagnose(Path(file), _read_head(Path(file)), None)
    except InputError as error:
        return str(error).removeprefix(f"{Path(file)} ") if os.path.exists(file) else None


def _read_head(path: Path) -> bytes:
    try:  # even asking whether it exists fails in a closed folder, and for a name that is too long
        if re.match(r"[a-z]{2,}:/", str(path)) and not path.exists():
            raise InputError(f"{path} is not a local file. Download it first.")
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        if not path.is_file():
            raise InputError(f"{path} is not a file. Name a USD file.")
        with path.open("rb") as stream:
            return stream.read(4096)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from None


def _diagnose(path: Path, head: bytes, error: Exception | None) -> str:
    real_format = next((suffix for magic, suffix in _FORMATS.items() if head.startswith(magic)), None)
    if real_format is None:
        known = (text for pattern, text in _DIAGNOSES if re.search(pattern, head))
        if path.suffix.lower() in _EXTENSIONS:
            return next(
                known, "is not a USD file, despite its name: it has no USD header. Export or download it again."
            )
        return next(known, f"is not a USD file. Name a {', '.join(_EXTENSIONS[:-1])} or {_EXTENSIONS[-1]} file.")
    suffix = path.suffix.lower()
    if suffix != real_format and (suffix != ".usd" or real_format == ".usdz"):
        return f"holds {real_format} data, and USD goes by the name. Rename it to end in {real_format}."
    reason = f" USD says: {usd_reason(error)}" if error else ""
    return f"is damaged or cut short. Repair it, or export or download it again.{reason}"


def _selections(variants: object) -> list[str]:
    listed = [variants] if isinstance(variants, str) else variants
    if isinstance(listed, Iterable) and not isinstance(listed, Mapping):
        return [str(variant) for variant in listed]
    raise ArgumentTypeError(f'Variants cannot be {variants!r}. Write variants=["/Robot{{gripper=long}}"].')


def _select_variant(stage: Usd.Stage, variant: str, file: Path) -> None:
    path, set_name, selection = VariantSelection.parse(variant)
    prim = stage.GetPrimAtPath(path) if Sdf.Path.IsValidPathString(path) else None
    if not prim:
        raise InputError(f"{file} has no prim {path}, which the variant {variant} names.")
    if prim.IsInstanceProxy():
        raise InputError(
            f"{file}: {path} is inside an instance, where no variant can be selected. Make it uninstanceable."
        )
    sets = prim.GetVariantSets()
    if set_name not in sets.GetNames():
        raise InputError(
            f"{file}: {path} has no variant set {set_name}. It has: {', '.join(sets.GetNames()) or 'none'}."
        )
    choices = sets.GetVariantSet(set_name).GetVariantNames()
    if selection not in choices:
        raise InputError(f"{file}: {set_name} on {path} has no variant {selection}. It has: {', '.join(choices)}.")
    Sdf.CreatePrimInLayer(stage.GetSessionLayer(), path).variantSelections[set_name] = selection
