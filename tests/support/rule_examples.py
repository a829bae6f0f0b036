"""Makes each rule's example from its test case, and compares it with the one that the package ships."""

import fcntl
import re
from difflib import ndiff

from pxr import Sdf

from omni.ovstage_physics.rules.examples import FILE, Example, examples

_HEADER = "# Written by `./launch test tests/rules --update-snapshots`, except for the entries with no `finding`.\n"
_SMALL_PRIM, _LONG_DIFF = 5, 10  # lines
_MOST_ITEMS = 4  # of an array
_CLUTTER = ("faceVertexCounts", "faceVertexIndices", "omni:xform")
_METADATA = "apiSchemas active instanceable references payload variantSelection metersPerUnit upAxis defaultPrim"


def stage_outline(stage):
    """For each prim of the root layer, a heading and its opinions as lines of text."""
    layer, paths = stage.GetRootLayer(), []
    layer.Traverse("/", paths.append)
    specs = (layer.GetPrimAtPath(path) for path in sorted(paths) if path.IsAbsoluteRootOrPrimPath())
    specs = [*specs, *(layer.GetPrimAtPath(path) for path in sorted(paths) if path.IsPrimVariantSelectionPath())]
    return {str(spec.path): list(_spec_lines(spec)) for spec in specs if spec}


def rows_outline(rows):
    """The same, for rows that were written by hand."""
    return {
        path: [f"row <{path}>", *(f"    {cell.type} {name} = {_text(cell.plain())}" for name, cell in cells)]
        for path in rows
        if (cells := sorted(item for item in rows[path].cells().items() if item[0] not in _CLUTTER))
    }


def log_outline(motion):
    """The same, for the first key frames of a log."""
    keys = {name: ", ".join(f"{value:.3g} at {time:g} s" for time, value in own[:4]) for name, own in motion.items()}
    return {"log.csv": ["log.csv", *(f"    {name}: {text}" for name, text in keys.items())]}


def example_of(finding, healthy, faulty, situation=""):
    """`healthy` and `faulty` are outlines. A `situation` in words takes the place of their diff."""
    assert situation or healthy != faulty, "No diff shows the fault. Give the case a `situation`."
    lines = [f"{finding.prim}: {finding.message}"]
    lines += [f"Confirmed: {finding.confirmed_by}"] if finding.confirmed_by else []
    texts = (situation or _diff(healthy, faulty, finding), "\n".join(lines))
    return Example(*(re.sub(r"anon:0x\w+:?|(?<=[ @])/tmp/\S*/", "", text) for text in texts))


def require_shipped(id, example, *, update):
    """The finding's numbers are not compared, since the last digits of a run differ between processors."""
    if update:
        _store(id, example)
    shipped = examples().get(id, Example(""))
    actual, wanted = ((case, re.sub(r"-?\d[\d.]*(e[-+]\d+)?", "#", finding)) for case, finding in (example, shipped))
    assert actual == wanted, "If it is right, pass --update-snapshots, and generate docs/findings.md again."


def _diff(healthy, faulty, finding):
    """The finding's prim, and those that changed. A large prim's context is its APIs and the attribute at fault."""
    changed = [path for path in {**faulty, **healthy} if healthy.get(path) != faulty.get(path)]
    pending = list(dict.fromkeys([finding.prim] * (finding.prim in faulty and finding.prim != "/") + changed))
    context, lines = ("apiSchemas", "usd-prim-type", f" {finding.column} ="), []
    while pending and len(lines) < _LONG_DIFF:
        path = pending.pop(0)
        before, after = healthy.get(path, []), faulty.get(path, [])
        heading, *rest = (line for line in ndiff(before, after) if not line.startswith("?"))
        is_small = len(after) <= _SMALL_PRIM and before != after
        shown = (line for line in rest if is_small or line[0] != " " or any(word in line for word in context))
        lines += [heading, *shown] if after else [heading]
    return "\n".join(lines + [f"  … and {len(pending)} more"] * bool(pending))


def _store(id, example):
    with FILE.open("r+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # the tests run in several processes
        examples.cache_clear()
        examples()[id] = example
        file.write(_HEADER)
        for name, entry in sorted(examples().items()):
            file.write(f'\n["{name}"]\n')
            file.writelines(f"{key} = '''\n{text}\n'''\n" for key, text in entry._asdict().items() if text)
        file.truncate()


def _spec_lines(spec):
    heading = " ".join(filter(None, (spec.specifier.displayName.lower(), spec.typeName, f"<{spec.path}>")))
    yield "stage" if spec.path == Sdf.Path.absoluteRootPath else heading
    for key in _METADATA.split():
        if key in spec.ListInfoKeys():
            value = spec.GetInfo(key)
            value = (value.ApplyOperations([]) or []) if hasattr(value, "ApplyOperations") else value
            yield f"    {key} = {_text(value)}"
    for own in sorted(spec.properties, key=lambda own: own.name):
        if isinstance(own, Sdf.RelationshipSpec):
            yield f"    rel {own.name} = {_text(list(own.targetPathList.GetAddedOrExplicitItems()))}"
        elif own.name not in _CLUTTER and (own.name != "xformOpOrder" or "!resetXformStack!" in own.default):
            yield f"    {own.typeName} {own.name} = {_text(own.default)}"


def _text(value):
    if isinstance(value, Sdf.Reference | Sdf.Payload):
        return (f"@{value.assetPath}@" if value.assetPath else "") + (f"<{value.primPath}>" if value.primPath else "")
    if isinstance(value, Sdf.Path):
        return f"<{value}>"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value + 0.0:.4g}"
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_text(item)}" for key, item in value.items())
    if hasattr(value, "GetReal"):
        return f"({', '.join(map(_text, (value.GetReal(), *value.GetImaginary())))})"
    if hasattr(value, "__len__"):
        items = ", ".join([*map(_text, list(value)[:_MOST_ITEMS]), *["…"] * (len(value) > _MOST_ITEMS)])
        return f"({items})" if hasattr(value, "dimension") else f"[{items}]"
    return str(value)
