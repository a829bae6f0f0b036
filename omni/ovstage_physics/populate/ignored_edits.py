"""Edits that are meant for physics but cannot reach it."""

from collections.abc import Iterator

from ..contract.components import READ_BY_NAME, is_never_read
from ..contract.scene import foreign_apis
from ..model import names
from ..model.edits import Edit, Route
from .kinds import kind_of
from .notices import Notices
from .population import Population
from .schemas import catalog


def ignored_edits(notices: Notices, population: Population) -> Iterator[Edit]:
    for usd_path, edited in notices.edited.items():
        path = population.prototypes.row_path(usd_path)
        for name in sorted(edited):
            if names.is_physics_property(name, with_mujoco=True) and (reason := _why_not(population, path, name)):
                yield Edit(path, (name,), Route.IGNORED, reason)


def _why_not(population: Population, path: str, name: str) -> str | None:
    prim = population.prim(path)
    if prim is None or not prim.HasProperty(name) or not (usd_property := prim.GetProperty(name)).IsAuthored():
        return None
    row, declaring = population.rows.get(path), catalog().declaring(name)
    if not declaring:
        return f"ovphysx has no setting called {name}"
    if row and row.type_name == names.SCENE and (foreign := foreign_apis(row)):
        return f"ovphysx passes over a scene that has {foreign[0]} but no PhysxSceneAPI"
    if name.startswith("newton:") and is_never_read(name):
        return f"ovphysx never reads {name}"
    if name not in kind_of(prim).properties and not (name in READ_BY_NAME and row and row.has(name)):
        return f"{name} is read only on a prim that has {' or '.join(declaring[:3])}"
    if row is None or not kind_of(prim).is_physics:
        return None if row and row.has(name) else "the prim is not a body, collider, joint, material or scene"
    if not row.has(name) and hasattr(usd_property, "HasAuthoredValue") and usd_property.HasAuthoredValue():
        return f"its value is not a {kind_of(prim).properties[name].usd_type}"
    return None
