"""NVIDIA's own producer, as the judge of ours."""

import re
from contextlib import contextmanager

import ovphysx
import ovstage

from omni.ovstage_physics.engine.physx import log
from omni.ovstage_physics.engine.physx.objects import Objects
from omni.ovstage_physics.engine.store.read import read_rows
from omni.ovstage_physics.populate.schemas import physics_schema_folders


def register_schemas():
    ovstage.population.register_usd_schemas([str(folder) for folder in physics_schema_folders()])


@contextmanager
def populated(file, domains=ovstage.PopulationDomain.PHYSICS):
    with ovstage.Stage("native") as stage:
        ovstage.population.open_usd(stage, str(file), ordinal=1, domains=domains)
        stage.advance_write_floor(ordinal=1).wait()
        yield stage


@contextmanager
def attached(stage, ordinal=1):
    log.silence()
    if not ovphysx.PhysX.get_cpu_mode():
        ovphysx.PhysX.set_cpu_mode(True)
    physx = ovphysx.PhysX()
    try:
        physx.wait_task(physx.attach_ovstage(stage, read_ordinal=ordinal))
        yield physx
        physx.wait_task(physx.detach_ovstage())
    finally:
        physx.destroy()


def rows(file):
    with populated(file) as stage:
        return read_rows(stage, 1)


def bodies_after(file, steps):
    with populated(file, ovstage.PopulationDomain.ALL) as stage, attached(stage) as physx:
        for _ in range(steps):
            physx.step_sync(1 / 60)
        with ovstage.PathDictionary(stage) as names:
            return Objects(physx, names).poses().to_dict()


def comparable(rows_by_path, keep=lambda path: True):
    """{path: {column: (type, value)}}, with each prototype named after its first instance, and no world matrix."""
    names = {}
    for _ in rows_by_path:  # a nested prototype is named once the one around it has been
        before = len(names)
        for path in sorted(rows_by_path, key=lambda path: _renamed(path, names)):
            target = rows_by_path[path].get("_protoPath", "")
            if target.count("/") == 1 and "__Prototype" not in _renamed(path, names) and keep(path):
                names.setdefault(target, f"/prototype of {_renamed(path, names)}")
        if len(names) == before:
            break
    return {
        _renamed(path, names): {
            name: (str(cell.type), _renamed(cell.value, names))
            for name, cell in row.cells().items()
            if name != "omni:fabric:worldMatrix"
        }
        for path, row in rows_by_path.items()
        if keep(path)
    }


def _renamed(value, names):
    if isinstance(value, tuple):
        return tuple(_renamed(item, names) for item in value)
    return (
        re.sub(r"^/__Prototype_\d+", lambda root: names.get(root[0], root[0]), value)
        if isinstance(value, str)
        else value
    )
