"""Identical clones, in which a rule that does not fire for one need not run for the rest.

Population has found their insides to be the same. Here their roots, surroundings and built objects must be too.
"""

from collections.abc import Hashable, Iterator

from pxr import UsdGeom

from ..model import names
from ..model.paths import is_under, lineage
from ..model.rows import Row
from ..populate.clones import Template
from .contexts import StageContext


def twins_of(stage: StageContext) -> Iterator[tuple[str, list[str]]]:
    """Each clone that is to be judged in full, and the others that are just like it."""
    if stage.harmful or stage.held or stage.stored_rows is not stage.rows:
        return
    for template, clones in stage.copies:
        if not any(_reaches_out(template, row) for _, row in template.rows):
            groups: dict[Hashable, list[str]] = {}
            for clone in clones:
                groups.setdefault(_likeness(stage, template, clone), []).append(clone)
            yield from ((first, others) for first, *others in groups.values() if others)


def feels_its_place(row: Row) -> bool:
    """Whether the prim depends on its clone's position, as a joint to the world does."""
    return row.type_name in names.JOINT_TYPES and not all(map(row.targets, names.JOINT_ENDS))


def _reaches_out(template: Template, row: Row) -> bool:
    """Whether it is tied to something outside its clone, or is placed regardless of it."""
    ties = (target for target, column in row.relationships() if not column.startswith(("material:", names.PROTO_PATH)))
    is_tied = not all(is_under(target.partition(".")[0], template.root) for target in ties)
    return is_tied or bool(row.get(names.RESET_XFORM_STACK))


def _likeness(stage: StageContext, template: Template, clone: str) -> Hashable:
    rows, root = stage.rows, stage.prim(clone)
    inside = [clone + path for path, _ in template.rows]
    outsiders = tuple(
        (path[len(clone) :], referrer, column)
        for path in (clone, *inside)
        for referrer, column in rows.referrers(path)
        if not referrer.startswith(f"{clone}/")
    )
    above = (path for path in list(lineage(clone))[1:] if path in rows)
    notable = tuple(path for path in above if rows[path].schemas or rows.referrers(path) or stage.prim(path).is_stencil)
    values = tuple(cell.value for name, cell in root.row.cells().items() if name != names.XFORM)
    imageable = UsdGeom.Imageable(root.usd)
    looks = (imageable.ComputePurpose(), imageable.ComputeVisibility(stage.time_code), root.usd.IsInstanceProxy())
    turn_and_scale = root.world[:3, :3].tobytes()
    built = tuple(map(stage.built, (clone, *inside)))
    return root.row.layout, values, root.authored, root.is_stencil, turn_and_scale, looks, notable, outsiders, built
