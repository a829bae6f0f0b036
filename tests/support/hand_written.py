"""Stages written straight into ovstage, with only the columns that a test names."""

from contextlib import closing, contextmanager

import numpy as np
from ovphysx.types import SimObjectType

from omni.ovstage_physics.contract.components import slot
from omni.ovstage_physics.engine.interface import Placement
from omni.ovstage_physics.engine.physx import runtime
from omni.ovstage_physics.engine.physx.objects import Objects
from omni.ovstage_physics.engine.physx.prim_values import read_values
from omni.ovstage_physics.engine.store.write import Store
from omni.ovstage_physics.model.cells import FLOAT, MATRIX, NAME, NAME_LIST, Cell, Origin
from omni.ovstage_physics.model.changeset import Ordinal
from omni.ovstage_physics.model.options import Device
from omni.ovstage_physics.model.rows import Row, Rows
from omni.ovstage_physics.model.units import Units
from omni.ovstage_physics.plan.writes import whole_rows

SOLID = "PhysicsRigidBodyAPI PhysicsCollisionAPI"


def cell(column_type, value):
    return Cell.of(column_type, value, Origin.AUTHORED)


def prim(type_name, apis="", columns=None, at=None):
    """A plain value gets the type that the contract gives its column."""
    cells = {"usd-prim-type": cell(NAME, type_name)} if type_name else {}
    if apis:
        cells["usd-schemas"] = cell(NAME_LIST, apis.split())
    if at is not None:
        matrix = np.eye(4)
        matrix[3, :3] = at
        cells["omni:xform"] = cell(MATRIX, matrix)
    for name, value in (columns or {}).items():
        is_cell = isinstance(value, Cell)
        cells[name] = value if is_cell else cell(slot(name, type_name, frozenset(apis.split())).column.type, value)
    return Row.of(cells)


def cube(at=(0, 0, 0), apis="", columns=None):
    return prim("Cube", f"{SOLID} {apis}", {"size": 1.0, **(columns or {})}, at)


def rows_of(prims, **units):
    """A row of None is left out."""
    rows = {"/": Units(**units).to_row(set()), **prims}
    return Rows((path, row) for path, row in rows.items() if row)


@contextmanager
def written(rows):
    store = Store()
    try:
        store.commit(Ordinal(groups=whole_rows(rows)))
        yield store
    finally:
        store.close()


class Run:
    def __init__(self, started, store):
        self.physx, self.store, self._log = started.physx, store, started.log

    def step(self, count):
        for _ in range(count):
            self.physx.step_sync(1 / 60)
        return self

    def values(self, path):
        with closing(Objects(self.physx, self.store.names)) as objects:
            return read_values(objects, path)

    def bodies(self):
        return Objects(self.physx, self.store.names).poses().to_dict()

    def articulation_pointer(self, path):
        found = Objects(self.physx, self.store.names).read(SimObjectType.ARTICULATION, ["physxPointer"])
        return found["physxPointer"][path].item()

    def log(self):
        return " ".join(line.text for line in self._log.take())


@contextmanager
def running(rows):
    started = runtime.start(Placement(Device.CPU))
    physx = started.physx
    with written(rows) as store:
        try:
            run = Run(started, store)
            physx.wait_task(physx.attach_ovstage(store.stage, read_ordinal=store.ordinal))
            yield run
        finally:
            physx.wait_task(physx.detach_ovstage())
            physx.destroy()


def real(value):
    return cell(FLOAT, value)


def scene(columns=None, apis="PhysxSceneAPI"):
    return {"/it": prim("PhysicsScene", apis, columns)}


def hinged(apis="", columns=None, root=""):
    limited = {"physics:body0": ["/a"], "physics:body1": ["/b"], "physics:lowerLimit": -9, "physics:upperLimit": 9}
    return {"/a": cube(apis=root), "/b": cube(), "/it": prim("PhysicsRevoluteJoint", apis, limited | (columns or {}))}


def joint(body0, body1, columns=None, type_name="PhysicsRevoluteJoint"):
    ends = {f"physics:body{side}": [end] for side, end in enumerate((body0, body1)) if end}
    return prim(type_name, "", ends | (columns or {}))


def chain(apis="", **changed):
    """Bodies a, b and c in a row, with the joints ab and bc. Keywords add prims, or take their place."""
    bodies = {"/a": cube(apis=apis), "/b": cube((1, 0, 0)), "/c": cube((2, 0, 0))}
    joints = {"/ab": joint("/a", "/b"), "/bc": joint("/b", "/c")}
    return bodies | joints | {f"/{name.replace('_', '/')}": row for name, row in changed.items()}
